// What the reviews of one pair come to. It depends on nothing but them and the pair as built.
import { createHash } from "node:crypto";
import { byCodeUnit, distinct, groupBy, idKey } from "@surgkit/base/internal";
import { valueKey } from "../../hospital/values.js";
import type { Question } from "../../records/question.js";
import type { Pair } from "../pair-checks.js";
import { endorsedText, textOf, type Review } from "./review-file.js";

export type Outcome =
  | { state: "open" | "disputed" }
  /** `reviews` all stand by one text, or all reject the pair. */
  | { state: "verified" | "rejected"; reviews: Review[] };

export const isEdited = ({ provenance }: Review["pair"]): boolean => provenance?.edited === true;

const changes = (review: Review): boolean => textOf(endorsedText(review)) !== textOf(review.pair);

/** `text`, and every text that a chain of corrections joins to it. */
function linkedTexts(text: string, reviews: readonly Review[]): Set<string> {
  const links = reviews.filter(changes).map((review) => [textOf(review.pair), textOf(endorsedText(review))]);
  const linked = new Set([text]);
  for (const known of linked)
    for (const other of links.filter((link) => link.includes(known)).flat()) linked.add(other);
  return linked;
}

const labelKey = ({ finding, values }: NonNullable<Question["label"]>): string =>
  JSON.stringify([finding, distinct(values.map(valueKey))]);

/** A review lapses once the dataset's label has changed, and so does one of a correction that had lost that label. */
export function currentReviews({ label }: Question, reviews: readonly Review[]): Review[] {
  const lapsed = reviews.filter(({ pair }) => label && pair.label && labelKey(pair.label) !== labelKey(label));
  const stale = new Set(lapsed.flatMap(({ pair }) => [...linkedTexts(textOf(pair), reviews)]));
  return reviews.filter((review) => (review.pair.label ? !lapsed.includes(review) : !stale.has(textOf(review.pair))));
}

/** The reviews that stand by each text which nobody has corrected or rejected. */
function standingVersions(judged: readonly Review[]): Review[][] {
  const versions = groupBy(
    judged.filter(({ verdict }) => verdict !== "reject"),
    (review) => textOf(endorsedText(review)),
  );
  for (const review of judged) if (review.verdict === "reject" || changes(review)) versions.delete(textOf(review.pair));
  return [...versions].sort(([a], [b]) => byCodeUnit(a, b)).map(([, reviews]) => reviews);
}

/** Names one person's verdict on one text. Their ratings and comment may change, and it stays the same. */
export function verdictKey(review: Review): string {
  const { reviewer, pair, verdict, settles } = review;
  const parts = [idKey(reviewer), textOf(pair), verdict, textOf(endorsedText(review)), settles];
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 16);
}

/** A settlement replaces only the verdicts that its maker saw, so a later one is never overruled unheard. */
export function countingVerdicts(reviews: readonly Review[]): Review[] {
  const settled = new Set(reviews.flatMap(({ settles }) => settles ?? []));
  return reviews.filter((review) => review.verdict && (settled.size === 0 || !settled.has(verdictKey(review))));
}

/** `reviews` are the pair's current ones. */
export function outcomeOf(built: Question, reviews: readonly Review[]): Outcome {
  const judged = countingVerdicts(reviews);
  const rejections = judged.filter(({ verdict }) => verdict === "reject");
  const written = [built, ...judged.map(({ pair }) => pair)].filter((pair) => !isEdited(pair));

  /** Only an LLM's new try escapes a rejection. Another wording of a template would say the same again. */
  const against = (text: Pair): Review[] => {
    const linked = linkedTexts(textOf(text), judged);
    const isOwnTry = written.some((pair) => pair.provenance?.writer === "llm" && linked.has(textOf(pair)));
    return rejections.filter(({ pair }) => !isOwnTry || linked.has(textOf(pair)));
  };

  const versions = standingVersions(judged);
  const [corrected, rival] = versions.filter((own) => own.some(({ edit, pair }) => edit ?? isEdited(pair)));
  if (corrected) {
    const isContested = rival ?? against(endorsedText(corrected[0]!)).length > 0;
    return isContested ? { state: "disputed" } : { state: "verified", reviews: corrected };
  }
  // No correction stands. Unless it was rejected, the reviewers have each undone the other's.
  if (judged.some((review) => changes(review) && against(review.pair).length === 0)) return { state: "disputed" };

  // Wordings from different builds may each have been accepted, which is no disagreement.
  const accepted = versions.filter((own) => against(own[0]!.pair).length === 0);
  const chosen = accepted.find((own) => textOf(own[0]!.pair) === textOf(built)) ?? accepted[0];
  if (chosen) return { state: "verified", reviews: chosen };
  return against(built).length > 0 ? { state: "rejected", reviews: against(built) } : { state: "open" };
}

/** The pairs on which reviewers disagree, whether or not their reviews have been applied. */
export function disputedAmong(questions: readonly Question[], reviews: readonly Review[]): Question[] {
  const byId = groupBy(reviews, ({ pair }) => pair.id);
  return questions.filter((question) => {
    const own = byId.get(question.id);
    return own && outcomeOf(question, currentReviews(question, own)).state === "disputed";
  });
}
