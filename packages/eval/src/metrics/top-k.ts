import { checkInteger, groupBy, invalidArgument } from "@surgkit/base/internal";
import { mean } from "../statistics/summary.js";
import { checkRows, classIndex, percent, type ScoredRow } from "./classes.js";

/** From 0 to 100, and null without clips. */
export interface TopKScore {
  count: number;
  /** The share of clips whose class is among the k highest scores. */
  perClip: number | null;
  /** The mean of that share over the classes that are true at least once. */
  macro: number | null;
}

export interface TopKOptions<Row> {
  /** 1 by default. */
  k?: number;
  /** Names a clip's group, such as its category, sub-category or task in `SURGBENCH_TASKS`. All classes still compete. */
  groupBy?: (clip: Row) => string;
}

/** How many classes come before the true one. Among equal scores the later class goes first, as in scikit-learn. */
export function rankOf(scores: ArrayLike<number>, truth: number): number {
  let rank = 0;
  for (let i = 0; i < scores.length; i++) {
    if (scores[i]! > scores[truth]! || (scores[i] === scores[truth] && i > truth)) rank++;
  }
  return rank;
}

/**
 * Top-k accuracy of clips that each have one label. `groups` are in order of appearance. All classes compete in every
 * group, and among equal scores the later class wins.
 */
export function scoreTopK<Row extends ScoredRow>(
  clips: readonly Row[],
  classes: readonly string[],
  options: TopKOptions<Row> = {},
): TopKScore & { groups: (TopKScore & { name: string })[] } {
  const { k = 1, groupBy: groupOf } = options;
  checkInteger("k", k, 1);
  checkRows(clips, classes);
  const indexOf = classIndex(classes);
  const outcomes = clips.map((clip, i) => {
    if (clip.labels.length !== 1)
      throw invalidArgument(`Top-k needs one label for each clip, but row ${i + 1} has ${clip.labels.length}.`);
    const label = clip.labels[0]!;
    return { clip, label, hit: rankOf(clip.scores, indexOf(label)) < k };
  });
  const share = (rows: typeof outcomes): number | null => percent(rows.filter(({ hit }) => hit).length, rows.length);
  const score = (rows: typeof outcomes): TopKScore => ({
    count: rows.length,
    perClip: share(rows),
    macro: mean([...groupBy(rows, ({ label }) => label).values()].map(share)),
  });
  const groups = groupOf ? [...groupBy(outcomes, ({ clip }) => groupOf(clip))] : [];
  return { ...score(outcomes), groups: groups.map(([name, rows]) => ({ name, ...score(rows) })) };
}
