import { checkInteger, invalidArgument, randomUniform } from "@surgkit/base/internal";
import { byOperation, groupScorer, type Scores, type Statistic } from "./statistic.js";
import { mapValues, quantile } from "./summary.js";

export interface ResampleOptions {
  /** 1,000 by default. */
  resamples?: number;
  /** 0.95 by default. */
  confidence?: number;
  /** 0 by default. */
  seed?: number;
}

export interface Interval {
  low: number;
  high: number;
}

export interface BootstrapResult<Name extends string> {
  /** Each score on all the rows. Its interval is null with one operation, or if most resamples leave it undefined. */
  scores: Record<Name, { value: number | null; interval: Interval | null }>;
  /** How many were resampled. */
  operations: number;
  /** Names the variant. */
  method: string;
  warnings: string[];
}

/** Below this, a 95% percentile interval of a mean covers the truth less than about 93% of the time. */
const FEW_OPERATIONS = 20;

export function withDefaults(options: ResampleOptions): Required<ResampleOptions> {
  const { resamples = 1000, confidence = 0.95, seed = 0 } = options;
  checkInteger("resamples", resamples, 100, 1_000_000);
  checkInteger("seed", seed, 0);
  if (!(confidence > 0 && confidence < 1))
    throw invalidArgument(`confidence must lie between 0 and 1, such as 0.95, not ${confidence}.`);
  return { resamples, confidence, seed };
}

function sizeWarnings(operations: number): string[] {
  if (operations < 2) return ["There are no intervals: all the rows come from one operation."];
  if (operations >= FEW_OPERATIONS) return [];
  return [
    `Intervals rest on only ${operations} operations. With fewer than ${FEW_OPERATIONS} they tend to be too narrow.`,
  ];
}

/** Percentile intervals of whatever `score` makes of a draw of operations. */
export function resample<Name extends string>(
  operations: number,
  score: (chosen: readonly number[]) => Scores<Name>,
  { resamples, confidence, seed }: Required<ResampleOptions>,
): BootstrapResult<Name> {
  if (operations === 0) throw invalidArgument("There are no rows to resample.");
  const draws = Array.from({ length: operations < 2 ? 0 : resamples }, (_, step) => {
    const uniform = randomUniform({ seed, purpose: "bootstrap", step }, operations);
    return score(Array.from(uniform, (u) => Math.floor(u * operations)));
  });
  const warnings = sizeWarnings(operations);
  const scores = mapValues(score([...Array(operations).keys()]), (value, name) => {
    if (value === null || draws.length === 0) return { value, interval: null };
    const defined = Float64Array.from(draws, (draw) => draw[name] ?? NaN)
      .filter(Number.isFinite)
      .sort();
    const lost = resamples - defined.length;
    const usable = lost <= resamples / 2;
    if (lost > 0) {
      const effect = usable ? "its interval leaves them out" : "it has no interval";
      warnings.push(`${name} is undefined in ${lost} of ${resamples} resamples, so ${effect}.`);
    }
    const tail = (1 - confidence) / 2;
    return { value, interval: usable ? { low: quantile(defined, tail), high: quantile(defined, 1 - tail) } : null };
  });
  const method = `${+(100 * confidence).toFixed(4)}% percentile bootstrap over operations, ${resamples} resamples, seed ${seed}`;
  return { scores, operations, method, warnings };
}

/**
 * Confidence intervals that resample whole operations, since the questions about one operation are not independent.
 * The same rows and seed give the same intervals, in whatever order the rows come.
 */
export function bootstrap<Row extends { operation: string }, Name extends string>(
  rows: readonly Row[],
  statistic: Statistic<NoInfer<Row>, Name>,
  options: ResampleOptions = {},
): BootstrapResult<Name> {
  const groups = byOperation(rows).map(([, group]) => group);
  return resample(groups.length, groupScorer(groups, statistic), withDefaults(options));
}
