// Statistics that assume no distribution, for values as skewed as the lengths of operations.
import { mean, sum } from "@surgkit/base/internal";
import type { Interval } from "./bootstrap.js";
import { ties } from "./summary.js";

/** The exact 95% interval of a median, between two of the values. Fewer than six have none. */
export function medianInterval(sorted: ArrayLike<number>): Interval | null {
  const { length } = sorted;
  // The chance that exactly `below` values lie under the true median, as a logarithm, since 2 ** -2000 is no double.
  let [below, logChance, tail] = [0, -length * Math.LN2, 0];
  while ((tail += Math.exp(logChance)) <= 0.025) logChance += Math.log((length - below) / ++below);
  return below === 0 ? null : { low: sorted[below - 1]!, high: sorted[length - below]! };
}

/** Equal values share their mean rank, and the ranks sum to 0. */
export function centredRanks(values: readonly number[]): number[] {
  const ranks = new Array<number>(values.length);
  let above = 0;
  for (const group of ties(values)) {
    for (const place of group) ranks[place] = (values.length - group.length) / 2 - above;
    above += group.length;
  }
  return ranks;
}

/**
 * How many standard deviations from chance `ranks` rise with `scores`. It is Mann and Whitney's test where those are 0
 * and 1, and Spearman's where they are ranks too, both in the normal approximation.
 */
export function rankZ(ranks: readonly number[], scores: readonly number[]): number {
  const centre = mean(scores);
  const variance =
    (sum(ranks.map((rank) => rank ** 2)) * sum(scores.map((own) => (own - centre) ** 2))) / (ranks.length - 1);
  return variance > 0 ? sum(ranks.map((rank, i) => rank * scores[i]!)) / Math.sqrt(variance) : 0;
}

/**
 * The value that Student's distribution exceeds with this `chance`, which is at most a half. It is within 0.001 for the
 * normal distribution, and comes out low under about 5 degrees of freedom.
 */
export function criticalValue(chance: number, freedom = Infinity): number {
  // Abramowitz and Stegun, 26.2.23 and 26.7.5.
  const t = Math.sqrt(-2 * Math.log(chance));
  const z =
    t - (2.515517 + 0.802853 * t + 0.010328 * t ** 2) / (1 + 1.432788 * t + 0.189269 * t ** 2 + 0.001308 * t ** 3);
  const terms = [
    (z ** 3 + z) / 4,
    (5 * z ** 5 + 16 * z ** 3 + 3 * z) / 96,
    (3 * z ** 7 + 19 * z ** 5 + 17 * z ** 3 - 15 * z) / 384,
  ];
  return z + sum(terms.map((term, i) => term / freedom ** (i + 1)));
}
