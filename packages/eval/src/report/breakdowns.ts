import { radarChart, type Block } from "@surgkit/report";
import { levelOf } from "../evaluate/answers/breakdowns.js";
import type { AnswerRun, Dimension } from "../evaluate/answers/types.js";
import { METRICS, nameOf } from "../evaluate/metric-names.js";
import {
  acrossRuns,
  capitalized,
  columnsOf,
  mainMetrics,
  namedColumns,
  rankedFigures,
  integer,
  titleFor,
  type Group,
} from "./cells.js";

/** As many as fit side by side on a page. */
const MOST_SIDE_BY_SIDE = 4;
const MOST_AXES = 16;

/** A row for each group and run. */
function stackedTable(title: string, heading: string, groups: readonly Group[]): Block {
  const metrics = mainMetrics(groups.flatMap(({ cards }) => cards));
  const rows = groups.flatMap(({ name, cards }) => {
    const figures = rankedFigures(cards, metrics);
    return cards.map((run, i) => [
      titleFor(name, run, cards),
      integer(run.count),
      integer(run.operations),
      ...figures[i]!,
    ]);
  });
  const sizes = namedColumns(["Questions", "Operations"]);
  return { table: { title, columns: [{ name: heading }, ...sizes, ...columnsOf(metrics)], rows } };
}

/** A row for each run and columns for each group, as in SurgTEMP's tables 7, 8 and 10. */
function sideBySideTable(title: string, groups: readonly Group[], wanted: readonly string[]): Block[] {
  const runs = groups[0]!.cards;
  const metrics = wanted.filter((metric) => metric in runs[0]!.metrics);
  if (metrics.length === 0) return [];
  const figures = groups.map(({ cards }) => rankedFigures(cards, metrics));
  const columns = groups.flatMap(({ name, cards }) =>
    metrics.map((metric) => ({ group: `${name} (${cards[0]!.count})`, name: METRICS[metric]![2] })),
  );
  const rows = runs.map(({ name }, run) => [name, ...figures.flatMap((ofGroup) => ofGroup[run]!)]);
  return [{ table: { title, columns: [{ name: "Run" }, ...columns], rows } }];
}

const bySubset = (subsets: readonly Group[]): Block[] => [
  ...sideBySideTable("By subset: the judge", subsets, ["correctness", "relevance", "linguisticQuality"]),
  ...sideBySideTable("By subset: overlap", subsets, ["bleu", "meteor", "rougeL", "cider"]),
];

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

export function breakdownBlocks(runs: readonly AnswerRun[]): Block[] {
  const blocks = (Object.keys(runs[0]!.breakdowns) as Dimension[]).flatMap((dimension) => {
    const groups = acrossRuns(runs, ({ breakdowns }) => breakdowns[dimension]);
    if (groups.length < 2) return [];
    if (dimension === "subset" && runs.length > 1 && groups.length <= MOST_SIDE_BY_SIDE) return bySubset(groups);
    const table = stackedTable(`By ${dimension}`, capitalized(dimension), groups);
    return dimension === "task" ? [table, ...taskChart(runs)] : [table];
  });
  const text = "A group's interval rests on its own operations alone. With only a few, it is far too narrow.";
  return blocks.length > 0 && runs[0]!.operations !== null ? [{ text }, ...blocks] : blocks;
}

export function goldenBlocks(runs: readonly AnswerRun[]): Block[] {
  if (!runs[0]!.golden) return [];
  const { length: tasks } = runs[0]!.golden.tasks;
  const groups = acrossRuns(runs, ({ golden }) => [{ name: "All", ...golden! }, ...(tasks > 1 ? golden!.tasks : [])]);
  const title = "Golden questions by task";
  const text =
    "An expert wrote these references without seeing a generated answer. They also count in the scores above.";
  return runs.length > 1 && tasks <= MOST_SIDE_BY_SIDE
    ? [{ text }, ...sideBySideTable(title, groups, ["judgeMean", "meteor", "rougeL"])]
    : [{ text }, stackedTable(title, "Task", groups)];
}
