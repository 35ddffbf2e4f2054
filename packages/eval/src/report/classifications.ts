import type { Block, Figure } from "@surgkit/report";
import type { ClassificationEvaluation, TaskScores } from "../evaluate/classifications/types.js";
import { counted } from "../listing.js";
import type { TripletComponent } from "../metrics/triplets.js";
import type { Spread } from "../statistics/summary.js";
import { confusionTable, differenceTables, scoreTable, titled, whole, type Section } from "./cells.js";

/** One task's scores, under the name of their run. */
type Runs = readonly TaskScores[];

const DIMENSIONS: Record<string, string> = { subCategory: "sub-category" };
const named = (names: readonly string[], group?: string): { name: string; group?: string }[] =>
  names.map((name) => ({ name, group }));

function topKTables(runs: Runs): Block[] {
  return Object.entries(runs[0]!.breakdowns).flatMap(([dimension, groups]) => {
    if (groups.length < 2) return [];
    const columns = runs.flatMap(({ name }) => named(["Top-1", "Top-3", "Macro top-1", "Macro top-3"], name));
    const rows = groups.map(({ name, top1: { count } }, i) => [
      name,
      whole(count),
      ...runs.flatMap(({ breakdowns }) => {
        const { top1, top3 } = breakdowns[dimension]![i]!;
        return [top1.perClip, top3.perClip, top1.macro, top3.macro].map((value) => ({ value }));
      }),
    ]);
    const note = "All classes compete in every group. Macro counts each class once, and the others each clip.";
    return {
      table: {
        title: `By ${DIMENSIONS[dimension] ?? dimension}`,
        note,
        columns: [...named(["Group", "Clips"]), ...columns],
        rows,
      },
    };
  });
}

function timelineTables(runs: Runs): Block[] {
  const timelines = runs.flatMap(({ name, timeline }) => (timeline ? { name, ...timeline } : []));
  if (!timelines[0]) return [];
  const keys = ["accuracy", "precision", "recall", "jaccard"] as const;
  const headings = ["Accuracy", "Precision", "Recall", "Jaccard"];
  const both = ({ mean, sd }: Spread): Figure[] => [{ value: mean }, { value: sd }];
  const spreadColumns = (names: string[]): ReturnType<typeof named> =>
    names.flatMap((name) => named(["Mean", "SD"], name));
  const overall = {
    title: "As a timeline",
    note: `${timelines[0].variant}. Mean and SD are over ${counted(timelines[0].operations.length, "operation")}.`,
    columns: [{ name: "Run" }, ...spreadColumns(headings)],
    rows: timelines.map((timeline) => [timeline.name, ...keys.flatMap((key) => both(timeline[key]))]),
  };
  const details = timelines.flatMap((timeline) => [
    {
      title: titled("Timeline by phase", timeline, runs),
      narrow: true,
      columns: [...named(["Phase", "Operations"]), ...spreadColumns(headings.slice(1))],
      rows: timeline.phases.map(({ name, operations, precision, recall, jaccard }) => [
        name,
        whole(operations),
        ...[precision, recall, jaccard].flatMap(both),
      ]),
    },
    {
      title: titled("Timeline by operation", timeline, runs),
      narrow: true,
      columns: named(["Operation", "Seconds", ...headings]),
      rows: timeline.operations.map((own) => [
        own.operation,
        whole(own.seconds),
        ...keys.map((key) => ({ value: own[key] })),
      ]),
    },
  ]);
  return [overall, ...details].map((table) => ({ table }));
}

function tripletTable(runs: Runs): Block[] {
  if (!runs[0]!.triplets) return [];
  const components = Object.keys(runs[0]!.triplets) as TripletComponent[];
  const headings = components.map((component) => component.toUpperCase());
  const columns = [
    { name: "Run" },
    ...named(headings, "Mean over operations"),
    ...named(headings, "All frames pooled"),
  ];
  const rows = runs.map(({ name, triplets }) => [
    name,
    ...(["perVideo", "global"] as const).flatMap((kind) =>
      components.map((component) => ({ value: triplets![component][kind] })),
    ),
  ]);
  const note = "As ivtmetrics defines it, for instrument (I), verb (V), target (T) and their combinations.";
  return [{ table: { title: "Triplet average precision", note, columns, rows } }];
}

function classTables(run: TaskScores, runs: Runs): Block[] {
  const { classes, confusion } = run;
  const columns = named(["Class", "Rows", ...(confusion ? ["Precision", "Recall", "F1"] : []), "AP", "AUC"]);
  const rows = classes.map(({ name, support, precision, recall, f1, averagePrecision, auc }) => [
    name,
    whole(support),
    ...[...(confusion ? [precision, recall, f1] : []), averagePrecision, auc].map((value = null) => ({ value })),
  ]);
  const matrix = {
    title: titled("Confusion, in rows", run, runs),
    classes: classes.map(({ name }) => name),
    unanswered: "missing",
  };
  return [
    { table: { title: titled("By class", run, runs), columns, rows } },
    ...(confusion ? confusionTable(matrix, confusion) : []),
  ];
}

export function classificationSections({ runs: all }: ClassificationEvaluation): Section[] {
  return all[0]!.tasks.map(({ name: title, count, operations }, i) => {
    const runs = all.map(({ name, tasks }) => ({ ...tasks[i]!, name }));
    const note = `${counted(count, "row")}${operations === null ? "" : ` from ${counted(operations, "operation")}`}.`;
    return {
      title,
      blocks: [
        scoreTable({ title: "Pooled over all rows", note }, runs),
        ...differenceTables(runs),
        ...timelineTables(runs),
        ...tripletTable(runs),
        ...topKTables(runs),
        ...runs.flatMap((run) => classTables(run, runs)),
      ],
    };
  });
}
