import { groupBy } from "@surgkit/base/internal";
import { mapValues } from "./summary.js";

/** Named scores. Null stands for a score that the rows leave undefined. */
export type Scores<Name extends string = string> = Record<Name, number | null>;

/** Scores that depend only on sums over rows. Each operation is summed once, so resampling costs nothing per row. */
export interface AdditiveStatistic<Row, Name extends string> {
  /** The same number of values for every row. */
  tally(row: Row): ArrayLike<number>;
  score(sums: Float64Array): Scores<Name>;
}

/** Turns rows into scores. In a resample, a row may occur several times. */
export type Statistic<Row, Name extends string> = ((rows: Row[]) => Scores<Name>) | AdditiveStatistic<Row, Name>;

export function sumTallies(tallies: readonly ArrayLike<number>[], width = tallies[0]?.length ?? 0): Float64Array {
  const sums = new Float64Array(width);
  for (const tally of tallies) for (let i = 0; i < width; i++) sums[i]! += tally[i]!;
  return sums;
}

/** Sorted by operation, so that the order of a file's rows does not change a seeded result. */
export function byOperation<Row extends { operation: string }>(rows: readonly Row[]): [string, Row[]][] {
  return [...groupBy(rows, (row) => row.operation)].sort(([a], [b]) => (a < b ? -1 : 1));
}

/** Returns a function that scores any choice of `groups`, given by their positions. */
export function groupScorer<Row, Name extends string>(
  groups: readonly (readonly Row[])[],
  statistic: Statistic<Row, Name>,
): (chosen: readonly number[]) => Scores<Name> {
  // NaN compares false with everything, which would read as a p of 0.
  const defined = (scores: Scores<Name>): Scores<Name> =>
    mapValues(scores, (value) => (Number.isFinite(value) ? value : null));
  if (typeof statistic === "function") {
    return (chosen) => {
      // flatMap takes ten times as long.
      const rows: Row[] = [];
      for (const group of chosen) for (const row of groups[group]!) rows.push(row);
      return defined(statistic(rows));
    };
  }
  const sums = groups.map((rows) => sumTallies(rows.map((row) => statistic.tally(row))));
  return (chosen) => defined(statistic.score(sumTallies(chosen.map((group) => sums[group]!))));
}
