import { groupBy } from "@surgkit/base/internal";
import type { Question } from "../../records/question.js";
import { disputedAmong } from "./outcome.js";
import { DIMENSIONS, textOf, type Dimension, type Review } from "./review-file.js";

export interface ReviewProgress {
  pairs: number;
  /** Pairs that somebody has rated or given a verdict. */
  reviewed: number;
  /** The ids of the pairs that stay out of the set until their reviewers agree, or somebody settles them. */
  disputed: string[];
  test: { pairs: number; verified: number };
  reviewers: { name: string; accepted: number; edited: number; rejected: number; golden: number }[];
  /** Mean ratings, from 1 to 5. */
  tasks: ({ task: string; reviews: number } & Partial<Record<Dimension, number>>)[];
  /** Of two reviewers' independent verdicts on the same text. Cohen's kappa is absent where both gave one verdict throughout. */
  agreement: { reviewers: [string, string]; pairs: number; agreed: number; kappa?: number }[];
}

function meanRatings(reviews: readonly Review[]): Partial<Record<Dimension, number>> {
  const means = DIMENSIONS.flatMap((dimension) => {
    const given = reviews.flatMap(({ ratings }) => ratings?.[dimension] ?? []);
    return given.length > 0 ? [[dimension, given.reduce((a, b) => a + b) / given.length] as const] : [];
  });
  return Object.fromEntries(means);
}

function agreementOf(first: readonly Review[], second: readonly Review[]): ReviewProgress["agreement"] {
  const key = ({ pair }: Review): string => pair.id + textOf(pair);
  const verdictOf = ({ unaided, verdict }: Review): Review["unaided"] => (unaided === undefined ? verdict : unaided);
  const theirs = new Map(second.map((review) => [key(review), verdictOf(review)]));
  const both = first.flatMap((review) =>
    verdictOf(review) && theirs.get(key(review)) ? [[verdictOf(review), theirs.get(key(review))]] : [],
  );
  if (both.length === 0) return [];
  const share = (side: number, verdict: string): number =>
    both.filter((verdicts) => verdicts[side] === verdict).length / both.length;
  const chance = ["accept", "edit", "reject"].reduce((sum, verdict) => sum + share(0, verdict) * share(1, verdict), 0);
  const agreed = both.filter(([a, b]) => a === b).length;
  const kappa = chance < 1 ? (agreed / both.length - chance) / (1 - chance) : undefined;
  return [{ reviewers: [first[0]!.reviewer, second[0]!.reviewer], pairs: both.length, agreed, kappa }];
}

/** How far the review of a set has come, and how well its reviewers agree. */
export function reviewProgress(questions: readonly Question[], reviews: readonly Review[]): ReviewProgress {
  const ids = new Set(questions.map(({ id }) => id));
  const current = reviews.filter(({ pair, settles }) => ids.has(pair.id) && !settles);
  const judged = current.filter(({ golden }) => !golden);
  const test = questions.filter(({ part }) => part === "test");
  const byReviewer = [...groupBy(judged, ({ reviewer }) => reviewer).values()];
  return {
    pairs: questions.length,
    reviewed: new Set(judged.map(({ pair }) => pair.id)).size,
    disputed: disputedAmong(questions, reviews).map(({ id }) => id),
    test: { pairs: test.length, verified: test.filter(({ verified }) => verified).length },
    reviewers: [...groupBy(current, ({ reviewer }) => reviewer)].map(([name, own]) => {
      const count = (verdict: string): number => own.filter((review) => review.verdict === verdict).length;
      const golden = own.filter((review) => review.golden).length;
      return { name, accepted: count("accept"), edited: count("edit"), rejected: count("reject"), golden };
    }),
    tasks: [...groupBy(judged, ({ pair }) => pair.task ?? "")].map(([task, own]) => ({
      task,
      reviews: own.length,
      ...meanRatings(own),
    })),
    agreement: byReviewer.flatMap((first, i) =>
      byReviewer.slice(i + 1).flatMap((second) => agreementOf(first, second)),
    ),
  };
}
