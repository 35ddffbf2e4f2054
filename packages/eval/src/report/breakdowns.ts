import { radarChart, type Block } from "@surgkit/report";
import { levelOf } from "../evaluate/answers/breakdowns.js";
import type { AnswerRun, Dimension } from "../evaluate/answers/types.js";
import { METRICS, nameOf } from "../evaluate/metric-names.js";
import type { NamedScorecard } from "../evaluate/scorecard.js";
import { capitalized, columnsOf, mainMetrics, namedColumns, rankedFigures, integer, type Section } from "./cells.js";

type Groups = (run: AnswerRun) => readonly NamedScorecard[];

/** As many as fit side by side on a page. */
const MOST_SIDE_BY_SIDE = 4;
const MOST_AXES = 16;

/** A row for each group and run. */
function stackedTable(title: string, heading: string, runs: readonly AnswerRun[], groupsOf: Groups): Block {
  const metrics = mainMetrics(runs.flatMap((run) => groupsOf(run).map((group) => group.metrics)));
  const several = runs.length > 1;
  const rows = groupsOf(runs[0]!).flatMap(({ name, count, operations }, group) =>
    rankedFigures(
      runs.map((run) => groupsOf(run)[group]!),
      metrics,
    ).map((figures, i) => [
      several ? `${name}: ${runs[i]!.name}` : name,
      integer(count),
      integer(operations),
      ...figures,
    ]),
  );
  const sizes = namedColumns(["Questions", "Operations"]);
  return { table: { title, columns: [{ name: heading }, ...sizes, ...columnsOf(metrics)], rows } };
}

/** A row for each run and columns for each group, as in SurgTEMP's tables 7, 8 and 10. */
function sideBySideTable(
  title: string,
  runs: readonly AnswerRun[],
  groupsOf: Groups,
  wanted: readonly string[],
): Block[] {
  const metrics = wanted.filter((metric) => metric in runs[0]!.metrics);
  const groups = groupsOf(runs[0]!);
  if (metrics.length === 0) return [];
  const figures = groups.map((_, group) =>
    rankedFigures(
      runs.map((run) => groupsOf(run)[group]!),
      metrics,
    ),
  );
  const columns = groups.flatMap(({ name, count }) =>
    metrics.map((metric) => ({ group: `${name} (${count})`, name: METRICS[metric]![2] })),
  );
  const rows = runs.map(({ name }, run) => [name, ...figures.flatMap((ofGroup) => ofGroup[run]!)]);
  return [{ table: { title, columns: [{ name: "Run" }, ...columns], rows } }];
}

function bySubset(runs: readonly AnswerRun[]): Block[] {
  const groupsOf: Groups = ({ breakdowns }) => breakdowns.subset;
  return [
    ...sideBySideTable("By subset: the judge", runs, groupsOf, ["correctness", "relevance", "linguisticQuality"]),
    ...sideBySideTable("By subset: overlap", runs, groupsOf, ["bleu", "meteor", "rougeL", "cider"]),
  ];
}

/** SurgTEMP's figure 7. */
function taskChart(runs: readonly AnswerRun[]): Block[] {
  const tasks = runs[0]!.breakdowns.task;
  if (tasks.length < 3 || tasks.length > MOST_AXES) return [];
  const metric = typeof runs[0]!.metrics.judgeMean === "number" ? "judgeMean" : "rougeL";
  const levels = new Map(runs[0]!.answers.map((answer) => [answer.task, levelOf(answer)]));
  const axes = tasks.map(({ name }) => ({ name, group: levels.get(name) }));
  const series = runs.map(({ name, breakdowns }) => ({
    name,
    values: breakdowns.task.map(({ metrics }) => metrics[metric] ?? null),
  }));
  return [{ chart: radarChart({ title: `${nameOf(metric)} by task`, axes, series }) }];
}

export function breakdownSection(runs: readonly AnswerRun[]): Section {
  const dimensions = Object.entries(runs[0]!.breakdowns) as [Dimension, NamedScorecard[]][];
  const blocks = dimensions.flatMap(([dimension, { length }]) => {
    if (length < 2) return [];
    if (dimension === "subset" && runs.length > 1 && length <= MOST_SIDE_BY_SIDE) return bySubset(runs);
    const table = stackedTable(
      `By ${dimension}`,
      capitalized(dimension),
      runs,
      ({ breakdowns }) => breakdowns[dimension],
    );
    return dimension === "task" ? [table, ...taskChart(runs)] : [table];
  });
  const caution = {
    text: "A group's interval rests on its own operations alone. With only a few, it is far too narrow.",
  };
  return {
    title: "Breakdowns",
    blocks: blocks.length > 0 && runs[0]!.operations !== null ? [caution, ...blocks] : blocks,
  };
}

export function goldenSection(runs: readonly AnswerRun[]): Section {
  const title = "The golden set";
  if (!runs[0]!.golden) return { title, blocks: [] };
  const groupsOf: Groups = ({ golden }) => [
    { name: "All", ...golden! },
    ...(golden!.tasks.length > 1 ? golden!.tasks : []),
  ];
  const fits = runs.length > 1 && runs[0]!.golden.tasks.length <= MOST_SIDE_BY_SIDE;
  const heading = "Golden questions by task";
  return {
    title,
    blocks: [
      {
        text: "An expert wrote these references without seeing a generated answer. They also count in the scores above.",
      },
      ...(fits
        ? sideBySideTable(heading, runs, groupsOf, ["judgeMean", "meteor", "rougeL"])
        : [stackedTable(heading, "Task", runs, groupsOf)]),
    ],
  };
}
