import type { Statistic } from "../../statistics/statistic.js";
import type { Scorer } from "../scorecard.js";
import type { TaskScores } from "./types.js";

/** Some of a task's metrics. */
export type Part = Pick<TaskScores, "metrics" | "intervals" | "differences">;

/** `first` are the first run's rows, unless `rows` are. */
export function partOf<Row extends { operation: string }>(
  scorer: Scorer,
  rows: readonly Row[],
  first: readonly Row[] | undefined,
  statistic: Statistic<NoInfer<Row>, string>,
): Part {
  const { metrics, intervals } = scorer.score(rows, statistic, "whole");
  return { metrics, intervals, differences: first ? scorer.compare(rows, first, statistic) : null };
}

export function joinParts(parts: readonly Part[]): Part {
  const merged = <T extends object>(objects: (T | null)[]): T => Object.assign({}, ...objects) as T;
  const differences = parts.map((part) => part.differences);
  return {
    metrics: merged(parts.map((part) => part.metrics)),
    intervals: merged(parts.map((part) => part.intervals)),
    differences: differences.some(Boolean) ? merged(differences) : null,
  };
}
