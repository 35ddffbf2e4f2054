import type { Block, Figure, ReportDocument, Table } from "@surgkit/report";
import type { ClassificationEvaluation, TaskScores } from "../evaluate/classifications/types.js";
import { isOfTimeline } from "../evaluate/metric-names.js";
import type { TripletComponent } from "../metrics/triplets.js";
import { plural } from "../phrases.js";
import type { Spread } from "../statistics/summary.js";
import {
  acrossRuns,
  mainMetrics,
  capitalized,
  confusionTable,
  describeSize,
  differenceTables,
  namedColumns,
  scoreTable,
  titleFor,
  integer,
} from "./cells.js";

/** One task's scores, under the name of their run. */
type Runs = readonly TaskScores[];

const DIMENSIONS: Record<string, string> = { subCategory: "sub-category" };

function topKTables(runs: Runs): Block[] {
  return Object.entries(runs[0]!.breakdowns).flatMap(([dimension, groups]) => {
    if (groups.length < 2) return [];
    const columns = runs.flatMap(({ name }) => namedColumns(["Top-1", "Top-3", "Macro top-1", "Macro top-3"], name));
    const rows = groups.map(({ name, top1: { count } }, i) => [
      name,
      integer(count),
      ...runs.flatMap(({ breakdowns }) => {
        const { top1, top3 } = breakdowns[dimension]![i]!;
        return [top1.perClip, top3.perClip, top1.macro, top3.macro].map((value) => ({ value }));
      }),
    ]);
    const note = "All classes compete in every group. Macro counts each class once, and the others each clip.";
    const title = `By ${DIMENSIONS[dimension] ?? dimension}`;
    return { table: { title, note, columns: [...namedColumns(["Group", "Clips"]), ...columns], rows } };
  });
}

function timelineTables(runs: Runs): Block[] {
  const timelines = runs.flatMap(({ name, timeline }) => (timeline ? { name, ...timeline } : []));
  if (!timelines[0]) return [];
  const keys = ["accuracy", "precision", "recall", "jaccard"] as const;
  const headings = ["Accuracy", "Precision", "Recall", "Jaccard"];
  const both = ({ mean, sd }: Spread): Figure[] => [{ value: mean }, { value: sd }];
  const spreadColumns = (names: string[]): Table["columns"] =>
    names.flatMap((name) => namedColumns(["Mean", "SD"], name));
  const overall = {
    title: "As a timeline",
    note: `${timelines[0].variant}. Mean and SD are over ${plural(timelines[0].operations.length, "operation")}.`,
    columns: [{ name: "Run" }, ...spreadColumns(headings), ...namedColumns(["Predicted", "True"], "Segments")],
    rows: timelines.map(({ segments, ...timeline }) => [
      timeline.name,
      ...keys.flatMap((key) => both(timeline[key])),
      integer(segments.predicted),
      integer(segments.true),
    ]),
  };
  const details = timelines.flatMap((timeline) => [
    {
      title: titleFor("Timeline by phase", timeline, runs),
      narrow: true,
      columns: [...namedColumns(["Phase", "Operations"]), ...spreadColumns(headings.slice(1))],
      rows: timeline.phases.map(({ name, operations, precision, recall, jaccard }) => [
        name,
        integer(operations),
        ...[precision, recall, jaccard].flatMap(both),
      ]),
    },
    {
      title: titleFor("Timeline by operation", timeline, runs),
      narrow: true,
      columns: [
        ...namedColumns(["Operation", "Seconds", ...headings]),
        ...namedColumns(["Predicted", "True", "Edit"], "Segments"),
      ],
      rows: timeline.operations.map((own) => [
        own.operation,
        integer(own.seconds),
        ...keys.map((key) => ({ value: own[key] })),
        ...[own.segments.predicted, own.segments.true].map(integer),
        { value: own.editScore },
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
    ...namedColumns(headings, "Mean over operations"),
    ...namedColumns(headings, "All frames pooled"),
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
  const { classes, metrics, unit = "row" } = run;
  const [chosen, ranked] = [classes.some((own) => "f1" in own), "meanAuc" in metrics];
  const columns = namedColumns([
    "Class",
    `${capitalized(unit)}s`,
    ...(chosen ? ["Precision", "Recall", "F1"] : []),
    ...(ranked ? ["AP", "AUC"] : []),
  ]);
  const rows = classes.map(({ name, support, precision, recall, f1, averagePrecision, auc }) => [
    name,
    integer(support),
    ...[...(chosen ? [precision, recall, f1] : []), ...(ranked ? [averagePrecision, auc] : [])].map((value = null) => ({
      value,
    })),
  ]);
  return [
    { table: { title: titleFor("By class", run, runs), columns, rows } },
    ...confusionTable(titleFor(`Confusion, in ${unit}s`, run, runs), run, "missing"),
  ];
}

export function classificationSections(evaluation: ClassificationEvaluation): ReportDocument["sections"] {
  return acrossRuns(evaluation.runs, ({ tasks }) => tasks).map(({ name: title, cards: runs }) => {
    const { count, operations, unit = "row" } = runs[0]!;
    const note = `${describeSize(count, unit, operations)}.`;
    const [timed, pooled] = [true, false].map((is) =>
      mainMetrics(runs).filter((metric) => isOfTimeline(metric) === is),
    ) as [string[], string[]];
    return {
      title,
      blocks: [
        ...(timed.length > 0
          ? [
              scoreTable({ title: "Over whole operations" }, runs, timed),
              ...differenceTables(runs, timed, " over whole operations"),
            ]
          : []),
        scoreTable({ title: `Pooled over all ${unit}s`, note }, runs, pooled),
        ...differenceTables(runs, pooled),
        ...timelineTables(runs),
        ...tripletTable(runs),
        ...topKTables(runs),
        ...runs.flatMap((run) => classTables(run, runs)),
      ],
    };
  });
}
