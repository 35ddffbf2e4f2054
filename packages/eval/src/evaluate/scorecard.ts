import { bootstrap, type Interval, type ResampleOptions } from "../statistics/bootstrap.js";
import { comparePaired, subtractScores } from "../statistics/paired.js";
import { groupScorer, type Scores, type Statistic } from "../statistics/statistic.js";
import { mapValues } from "../statistics/summary.js";

/** The scores of some rows, pooled. They run from 0 to 100, except `cider`, and are null where they are undefined. */
export interface Scorecard {
  count: number;
  /** Null unless every row of the evaluation names its operation. */
  operations: number | null;
  metrics: Scores;
  /** For each metric that has one. */
  intervals: Record<string, Interval>;
}

export type NamedScorecard = Scorecard & { name: string };

/** For each metric, one side less the other, on the same rows. */
export type Differences = Record<string, { difference: number | null; interval: Interval | null; p: number | null }>;

type Row = { operation: string };

/** Scores rows, with intervals if their operations are known. */
export class Scorer {
  /** How the intervals were made, once there are any. */
  method: string | null = null;

  /** Without `resampling`, there are no intervals or p-values. */
  constructor(
    readonly resampling: ResampleOptions | undefined,
    readonly warnings: Set<string>,
  ) {}

  /** A part's warnings would repeat the whole's, and its table shows how few its operations are. */
  score<R extends Row>(
    rows: readonly R[],
    statistic: Statistic<NoInfer<R>, string>,
    of: "whole" | "part" = "part",
  ): Scorecard {
    const count = rows.length;
    if (!this.resampling) return { count, operations: null, metrics: scoreOnce(rows, statistic), intervals: {} };
    const { scores, operations, method, warnings } = bootstrap(rows, statistic, this.resampling);
    if (operations > 1) this.method = method;
    if (of === "whole") this.warn(warnings);
    const intervals = Object.entries(scores).flatMap(([name, { interval }]) =>
      interval ? [[name, interval] as const] : [],
    );
    return {
      count,
      operations,
      metrics: mapValues(scores, ({ value }) => value),
      intervals: Object.fromEntries(intervals),
    };
  }

  /** Any rare class is absent from some resamples, which the method states once for all metrics. */
  private warn(warnings: readonly string[]): void {
    for (const warning of warnings) if (!warning.includes("is undefined in")) this.warnings.add(warning);
  }

  /** `first` less `second`. */
  compare<R extends Row>(
    first: readonly R[],
    second: readonly R[],
    statistic: Statistic<NoInfer<R>, string>,
  ): Differences {
    if (this.resampling) {
      const { scores, warnings } = comparePaired(first, second, statistic, this.resampling);
      this.warn(warnings);
      return mapValues(scores, ({ difference, interval, p }) => ({ difference, interval, p }));
    }
    const differences = subtractScores(scoreOnce(first, statistic), scoreOnce(second, statistic));
    return mapValues(differences, (difference) => ({ difference, interval: null, p: null }));
  }
}

export const scoreOnce = <R>(rows: readonly R[], statistic: Statistic<NoInfer<R>, string>): Scores =>
  groupScorer([rows], statistic)([0]);

export function scorerFor(
  rows: readonly { operation?: string }[],
  options: ResampleOptions,
  warnings: Set<string>,
): Scorer {
  const unnamed = rows.filter(({ operation }) => operation === undefined).length;
  if (unnamed > 0) {
    const which = unnamed === rows.length ? "the rows name" : `${unnamed} of the ${rows.length} rows name`;
    warnings.add(`There are no intervals, since ${which} no operation. Give each row an "operation".`);
  }
  return new Scorer(unnamed > 0 ? undefined : options, warnings);
}
