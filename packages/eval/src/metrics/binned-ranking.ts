// Average precision and AUC from counts, so that a million scores can be resampled without sorting them each time.
import { distinct } from "@surgkit/base/internal";
import { countBelow } from "@surgkit/video/internal";
import type { AdditiveStatistic } from "../statistics/statistic.js";
import { mean } from "../statistics/summary.js";
import { percent, type ScoredRow } from "./classes.js";

/** With no more positives than this in a class, each is a threshold, and the scores are exact. */
const THRESHOLDS = 128;
/** One for the scores that equal each threshold, and one for those on either side of it. */
const BINS = 2 * THRESHOLDS + 1;

/** Precision is averaged over the positives, so each bin gets an equal share of them. */
function thresholdsOf(rows: readonly ScoredRow[], name: string, place: number): Float64Array {
  const scores = Float64Array.from(
    rows.filter(({ labels }) => labels.includes(name)),
    ({ scores }) => scores[place]!,
  ).sort();
  const count = Math.min(THRESHOLDS, scores.length);
  return Float64Array.from(
    distinct(Array.from({ length: count }, (_, i) => scores[Math.floor((i * scores.length) / count)]!)),
  );
}

/** Takes groups of rows, such as operations. `all` are the rows of every group that it will be given. */
export function binnedRanking(
  all: readonly ScoredRow[],
  classes: readonly string[],
): AdditiveStatistic<{ rows: readonly ScoredRow[] }, "meanAveragePrecision" | "meanAuc"> {
  const thresholds = classes.map((name, place) => thresholdsOf(all, name, place));
  return {
    tally({ rows }) {
      const counts = new Float64Array(2 * BINS * classes.length);
      for (const { labels, scores } of rows) {
        for (let place = 0; place < classes.length; place++) {
          const [own, score] = [thresholds[place]!, scores[place]!];
          const below = countBelow(own, score);
          counts[2 * (place * BINS + 2 * below + +(own[below] === score)) + +labels.includes(classes[place]!)]!++;
        }
      }
      return counts;
    },
    score(counts) {
      const scored = classes.map((_, place) => {
        let [positives, negatives, precisions, losses] = [0, 0, 0, 0];
        for (let at = 2 * (place * BINS + BINS - 1); at >= 2 * place * BINS; at -= 2) {
          const [wrong, right] = [counts[at]!, counts[at + 1]!];
          losses += right * (negatives + wrong / 2);
          positives += right;
          negatives += wrong;
          if (right > 0) precisions += (right * positives) / (positives + negatives);
        }
        const pairs = positives * negatives;
        return { averagePrecision: percent(precisions, positives), auc: percent(pairs - losses, pairs) };
      });
      return {
        meanAveragePrecision: mean(scored.map((own) => own.averagePrecision)),
        meanAuc: mean(scored.map(({ auc }) => auc)),
      };
    },
  };
}
