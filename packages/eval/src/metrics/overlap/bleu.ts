import { ORDERS, type NgramCounts } from "./ngrams.js";

/** BLEU's counts are the prediction's length, the closest reference's length, each order's matches and each order's total. */
export const BLEU_COUNTS = 2 + 2 * ORDERS;
const MATCHES = 2;
const TOTALS = MATCHES + ORDERS;

export function bleuCounts(prediction: NgramCounts, references: readonly NgramCounts[]): number[] {
  const { length } = prediction.tokens;
  const counts = Array<number>(BLEU_COUNTS).fill(0);
  counts[0] = length;
  counts[1] = references
    .map(({ tokens }) => tokens.length)
    .sort((a, b) => Math.abs(a - length) - Math.abs(b - length) || a - b)[0]!;
  for (const place of prediction.firsts) {
    const id = prediction.ids[place]!;
    let allowed = 0;
    for (const reference of references) allowed = Math.max(allowed, reference.counts[id]!);
    counts[MATCHES + (place % ORDERS)]! += Math.min(allowed, prediction.counts[id]!);
  }
  for (let order = 0; order < ORDERS; order++) counts[TOTALS + order] = Math.max(0, length - order);
  return counts;
}

/** The COCO scorer's BLEU-4, whose tiny constants stand in for smoothing. */
export function cocoBleu(counts: ArrayLike<number>): number {
  const share = (part: number, whole: number): number => (counts[part]! + 1e-15) / (counts[whole]! + 1e-9);
  let product = 1;
  for (let order = 0; order < ORDERS; order++) product *= share(MATCHES + order, TOTALS + order);
  return 100 * product ** (1 / ORDERS) * Math.exp(Math.min(0, 1 - 1 / share(0, 1)));
}

/** sacreBLEU's default, in which the j-th order without a match gets 1 / 2^j of one. */
export function sacreBleu(counts: ArrayLike<number>): number {
  if (counts[MATCHES] === 0 || counts[TOTALS + ORDERS - 1] === 0) return 0;
  let product = 1;
  let smoothed = 1;
  for (let order = 0; order < ORDERS; order++)
    product *= (counts[MATCHES + order]! || (smoothed /= 2)) / counts[TOTALS + order]!;
  return 100 * product ** (1 / ORDERS) * Math.exp(Math.min(0, 1 - counts[1]! / counts[0]!));
}
