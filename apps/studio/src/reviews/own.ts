// A pair as one reviewer has it.
import { idKey } from "@surgkit/base/internal";
import type { PairStanding, PairState, Review } from "@surgkit/datasets";
import { digest } from "../digest.js";
import type { Mark, Own, Wording } from "./schemas.js";

export const versionOf = ({ question, reference }: Wording): string => digest(JSON.stringify([question, reference]));

export const isLeftOut = (state: PairState): boolean => state === "rejected" || state === "disputed";

export const isBy = (reviewer: string): ((review: Review) => boolean) => {
  const key = idKey(reviewer);
  return (review) => idKey(review.reviewer) === key;
};

export type ReviewKind = "rating" | "golden" | "settlement";
const kindOf = ({ golden, settles }: Review): ReviewKind => (golden ? "golden" : settles ? "settlement" : "rating");

export const latestOf = ({ reviews }: PairStanding, reviewer: string, kind: ReviewKind): Review | undefined =>
  reviews.findLast((review) => kindOf(review) === kind && isBy(reviewer)(review));

/** A verdict still stands once it has been applied. One on other words is not a verdict on these. */
const isAbout = ({ pair, edit }: Review, shown: Wording): boolean =>
  [pair, { question: edit?.question ?? pair.question, reference: edit?.reference ?? pair.reference }].some(
    (own) => own.question === shown.question && own.reference === shown.reference,
  );

export function ownOf(standing: PairStanding, reviewer: string, kind: ReviewKind): Own | undefined {
  const review = latestOf(standing, reviewer, kind);
  if (!review) return undefined;
  const { ratings, verdict, edit, comment, golden, times } = review;
  return { ratings, comment, golden, times, ...(isAbout(review, standing.stored) && { verdict, edit }) };
}

export const othersHaveJudged = ({ verdicts }: PairStanding, reviewer: string): boolean =>
  verdicts.some(({ review }) => !isBy(reviewer)(review));

/** Others' verdicts are kept from a reviewer until they have given their own, or have asked for them. */
export const mayKnow = (standing: PairStanding, reviewer: string, told: ReadonlySet<string>): boolean =>
  told.has(standing.built.id) || standing.verdicts.some(({ review }) => isBy(reviewer)(review));

/** That a pair is disputed favours no verdict, and one that has left the set must not pass for live. */
export function stateFor(standing: PairStanding, reviewer: string, told: ReadonlySet<string>): Mark["state"] {
  const { state, storedState, verdicts } = standing;
  const isPlain = verdicts.length === 0 || state === "disputed" || isLeftOut(storedState);
  return isPlain || mayKnow(standing, reviewer, told) ? state : "hidden";
}
