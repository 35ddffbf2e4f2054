// The scores of `scoreClassification` as sums over rows, which resample a thousand times faster.
import { percent } from "../metrics/classes.js";
import type { AdditiveStatistic } from "../statistics/statistic.js";
import { mean } from "../statistics/summary.js";

export interface Labelled {
  reference: readonly string[];
  /** Null is no answer, which is wrong about every value. */
  prediction: readonly string[] | null;
}

export type LabelMetric = "balancedAccuracy" | "f1" | "accuracy" | "answerRate";

/** Rows, answered rows and exact rows. Then for each value: true, predicted, both, and rightly left out. */
const [HEAD, PER_VALUE] = [3, 4];

/**
 * `positive` takes the F1 of the last value alone, and `multiple` balances each value against its absence.
 * With one label a row, balanced accuracy needs `leastValues` of them to occur.
 */
export function labelStatistic(
  values: readonly string[],
  shape: "single" | "positive" | "multiple",
  leastValues = 1,
): AdditiveStatistic<Labelled, LabelMetric> & { width: number } {
  const width = HEAD + PER_VALUE * values.length;
  return {
    width,
    tally({ reference, prediction }) {
      const tally = new Uint8Array(width);
      let exact = prediction !== null;
      values.forEach((value, i) => {
        const [is, said] = [reference.includes(value), prediction?.includes(value) ?? false];
        tally.set([+is, +said, +(is && said), +(!is && !said && prediction !== null)], HEAD + PER_VALUE * i);
        exact &&= is === said;
      });
      tally.set([1, +(prediction !== null), +exact]);
      return tally;
    },
    score(sums) {
      const rows = sums[0]!;
      const scores = values.map((_, i) => {
        const at = HEAD + PER_VALUE * i;
        const [support, predicted, right, rejected] = [sums[at]!, sums[at + 1]!, sums[at + 2]!, sums[at + 3]!];
        const [recall, specificity] = [percent(right, support), percent(rejected, rows - support)];
        const balanced = recall === null || specificity === null ? null : (recall + specificity) / 2;
        return { balanced: shape === "multiple" ? balanced : recall, f1: percent(2 * right, support + predicted) };
      });
      const defined = scores.map(({ balanced }) => balanced).filter((balanced) => balanced !== null);
      return {
        balancedAccuracy: shape === "multiple" || defined.length >= leastValues ? mean(defined) : null,
        f1: mean(scores.slice(shape === "positive" ? -1 : 0).map(({ f1 }) => f1)),
        accuracy: percent(sums[2]!, rows),
        answerRate: percent(sums[1]!, rows),
      };
    },
  };
}
