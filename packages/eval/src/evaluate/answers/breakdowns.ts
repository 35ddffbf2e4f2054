import { byCodeUnit, groupBy } from "@surgkit/base/internal";
import { UNSTATED } from "../../phrases.js";
import type { Scores } from "../../statistics/statistic.js";
import { mapValues, mean } from "../../statistics/summary.js";
import type { NamedScorecard, Scorecard } from "../scorecard.js";
import type { GradedAnswer } from "./grade.js";
import type { TestItem } from "./test-set.js";
import type { AnswerRun, Dimension } from "./types.js";

/** Each band ends before its number of seconds. */
const DURATIONS = [
  [10, "under 10 s"],
  [60, "10 s to 1 min"],
  [300, "1 to 5 min"],
  [1800, "5 to 30 min"],
  [Infinity, "30 min or more"],
] as const;

/** SurgTEMP's tasks by level, in the order of its figure 7. */
const TASKS = {
  perception: ["TP", "AP", "ASP"],
  assessment: ["CVSA", "DFA", "SPA", "AEA"],
  reasoning: ["SSD", "ARR", "CA", "IP"],
};

export const levelOf = ({ level, task = "" }: Pick<TestItem, "level" | "task">): string | undefined =>
  level ?? Object.entries(TASKS).find(([, tasks]) => tasks.includes(task))?.[0];

function durationOf({ span, duration }: TestItem): string | undefined {
  const seconds = span ? span.to - span.from : duration;
  return seconds === undefined ? undefined : DURATIONS.find(([end]) => seconds < end)![1];
}

const DIMENSIONS: Record<Dimension, { of: (item: TestItem) => string | undefined; order: readonly string[] }> = {
  subset: { of: ({ subset }) => subset, order: [] },
  level: { of: levelOf, order: Object.keys(TASKS) },
  task: { of: ({ task }) => task, order: Object.values(TASKS).flat() },
  duration: { of: durationOf, order: DURATIONS.map(([, name]) => name) },
  fold: { of: ({ fold }) => fold, order: [] },
};

/** Rows that do not say form a last group, so that the groups add up to the whole. */
export function groupByDimension(
  graded: readonly GradedAnswer[],
  dimension: Dimension,
): [name: string, rows: GradedAnswer[]][] {
  const { of, order } = DIMENSIONS[dimension];
  const groups = [...groupBy(graded, ({ item }) => of(item) ?? UNSTATED)];
  const rank = (name: string): number =>
    order.includes(name) ? order.indexOf(name) : order.length + Number(name === UNSTATED);
  if (groups.length === 1 && groups[0]![0] === UNSTATED) return [];
  const sorted = groups.sort(([a], [b]) => rank(a) - rank(b) || byCodeUnit(a, b));
  if (dimension !== "task") return sorted;
  // A task of the user's own joins the others of its level.
  const levelRank = ([name, rows]: (typeof groups)[number]): number => {
    const level = DIMENSIONS.level.order.indexOf(levelOf(rows[0]!.item) ?? "");
    return level < 0 || name === UNSTATED ? DIMENSIONS.level.order.length : level;
  };
  return sorted.sort((a, b) => levelRank(a) - levelRank(b));
}

function meanOf(subsets: readonly Scorecard[]): Scores | null {
  if (subsets.length < 2) return null;
  return mapValues(subsets[0]!.metrics, (_, name) => mean(subsets.map(({ metrics }) => metrics[name] ?? null)));
}

export function breakDown(
  graded: readonly GradedAnswer[],
  score: (rows: readonly GradedAnswer[]) => Scorecard,
): Pick<AnswerRun, "breakdowns" | "meanOfSubsets" | "golden"> {
  const by = (rows: readonly GradedAnswer[], dimension: Dimension): NamedScorecard[] =>
    groupByDimension(rows, dimension).map(([name, own]) => ({ name, ...score(own) }));
  const breakdowns = mapValues(DIMENSIONS, (_, dimension) => by(graded, dimension));
  const golden = graded.filter(({ item }) => item.golden);
  return {
    meanOfSubsets: meanOf(breakdowns.subset),
    breakdowns,
    golden: golden.length > 0 ? { ...score(golden), tasks: by(golden, "task") } : null,
  };
}
