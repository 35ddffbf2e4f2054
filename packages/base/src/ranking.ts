// Average precision and ROC AUC, which both scoring and cross-validation need.

/** One class's scores, split by whether it is true. */
export interface Ranking {
  positives: number[];
  negatives: number[];
}

/** Both measures, from 0 to 100, in one pass down the thresholds. Equal scores cross a threshold together. */
export function scoreRanking(ranking: Ranking): { averagePrecision: number | null; auc: number | null } {
  const positives = Float64Array.from(ranking.positives).sort();
  const negatives = Float64Array.from(ranking.negatives).sort();
  let precisions = 0;
  let wins = 0;
  // How many negatives lie below the threshold, and how many at or below it.
  let below = 0;
  let reached = 0;
  for (let from = 0, to = 1; from < positives.length; from = to++) {
    const threshold = positives[from]!;
    while (to < positives.length && positives[to] === threshold) to++;
    while (below < negatives.length && negatives[below]! < threshold) below++;
    while (reached < negatives.length && negatives[reached]! <= threshold) reached++;
    const right = positives.length - from;
    precisions += ((to - from) * right) / (right + negatives.length - below);
    wins += ((to - from) * (below + reached)) / 2;
  }
  const pairs = positives.length * negatives.length;
  return {
    averagePrecision: positives.length > 0 ? (100 * precisions) / positives.length : null,
    auc: pairs > 0 ? (100 * wins) / pairs : null,
  };
}
