import { invalidArgument } from "@surgkit/base/internal";
import { sumTallies, type AdditiveStatistic } from "../../statistics/statistic.js";
import { BLEU_COUNTS, cocoBleu, sacreBleu } from "./bleu.js";

/** `bleu` and `sacreBleu` pool their counts over the answers. The others are means over answers. */
export type OverlapMetric = "bleu" | "meteor" | "rougeL" | "cider" | "answerBleu" | "sacreBleu";

/** One answer's scores, times 100. */
export interface AnswerOverlap {
  meteor: number;
  rougeL: number;
  cider: number;
  answerBleu: number;
  /** What the two corpus BLEUs add up. Its layout is not promised. */
  counts: number[];
}

function tally({ meteor, rougeL, cider, answerBleu, counts }: AnswerOverlap): number[] {
  return [1, meteor, rougeL, cider, answerBleu, ...counts];
}

function score(sums: Float64Array): Record<OverlapMetric, number> {
  const mean = (column: number): number => sums[column]! / sums[0]!;
  const counts = sums.subarray(-2 * BLEU_COUNTS);
  return {
    bleu: cocoBleu(counts),
    meteor: mean(1),
    rougeL: mean(2),
    cider: mean(3),
    answerBleu: mean(4),
    sacreBleu: sacreBleu(counts.subarray(BLEU_COUNTS)),
  };
}

/**
 * The scores of any subset of the answers from `scoreOverlap`, without reading their text again.
 * CIDEr keeps the document frequencies of the whole set, so subsets are comparable and average to the whole.
 */
export function poolOverlap(answers: readonly AnswerOverlap[]): Record<OverlapMetric, number> {
  if (answers.length === 0) throw invalidArgument("There are no answers to score.");
  return score(sumTallies(answers.map(tally)));
}

/** {@link poolOverlap} for `bootstrap` and `comparePaired`, on rows of `{ operation, overlap }`. */
export const overlapStatistic: AdditiveStatistic<{ overlap: AnswerOverlap }, OverlapMetric> = {
  tally: (row) => tally(row.overlap),
  score,
};
