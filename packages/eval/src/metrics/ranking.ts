import { scoreRanking, type Ranking } from "@surgkit/base/internal";
import { mean } from "../statistics/summary.js";
import { checkRows, checkScores, classIndex, type ScoredRow } from "./classes.js";

/** The area under the ROC curve, from 0 to 100, with a tie worth half. Null unless both outcomes occur. */
export function rocAuc(truth: readonly boolean[], scores: ArrayLike<number>): number | null {
  checkScores(scores, truth.length, "rocAuc");
  const ranking: Ranking = { positives: [], negatives: [] };
  truth.forEach((positive, i) => (positive ? ranking.positives : ranking.negatives).push(scores[i]!));
  return scoreRanking(ranking).auc;
}

/** From 0 to 100. A class with no positives has no score, and is left out of the means. */
export interface RankingScores {
  meanAveragePrecision: number | null;
  meanAuc: number | null;
  classes: { name: string; support: number; averagePrecision: number | null; auc: number | null }[];
}

/**
 * Average precision (not interpolated, as scikit-learn's) and ROC AUC of each class, over all rows together. With the
 * three criteria of the Critical View of Safety as `classes`, this is the CVS mAP. Equal scores cross a threshold
 * together.
 */
export function scoreRankings(rows: readonly ScoredRow[], classes: readonly string[]): RankingScores {
  checkRows(rows, classes);
  const indexOf = classIndex(classes);
  const rankings = classes.map((): Ranking => ({ positives: [], negatives: [] }));
  const truth = new Uint8Array(classes.length);
  for (const { labels, scores } of rows) {
    truth.fill(0);
    for (const label of labels) truth[indexOf(label)] = 1;
    rankings.forEach((ranking, i) => (truth[i] ? ranking.positives : ranking.negatives).push(scores[i]!));
  }
  const scored = rankings.map((ranking, i) => ({
    name: classes[i]!,
    support: ranking.positives.length,
    ...scoreRanking(ranking),
  }));
  return {
    meanAveragePrecision: mean(scored.map((score) => score.averagePrecision)),
    meanAuc: mean(scored.map((score) => score.auc)),
    classes: scored,
  };
}
