import type { TaskOptions } from "@surgkit/base";
import { distinct, groupBy, some, withLock } from "@surgkit/base/internal";
import type { Finding } from "../../records/codebook.js";
import { describeDoubts } from "../../records/ids.js";
import type { Question } from "../../records/question.js";
import {
  journalFile,
  partsIn,
  readFindings,
  readLeftOut,
  readQuestionSet,
  writeSet,
  type ReviewedPairs,
} from "../folder.js";
import { givesAway, resolveLabel, statesLabel } from "../pair-checks.js";
import { restoreAsBuilt, saveAsBuilt } from "./as-built.js";
import { currentReviews, isEdited, outcomeOf } from "./outcome.js";
import { endorsedText, readReviews, textOf, type Review } from "./review-file.js";

/** A person's answer outranks the dataset's label, which is dropped unless the answer plainly states it. */
function withAnswer(question: Question, reference: string, findings: readonly Finding[]): Question {
  const resolved = resolveLabel(question.label, findings);
  const holds = resolved && statesLabel(reference, resolved);
  return { ...question, reference, ...(resolved && !holds && { label: undefined, support: undefined }) };
}

/** The pair with the text that `review` leaves it with. */
function reworded(built: Question, review: Review, findings: readonly Finding[]): Question {
  const text = endorsedText(review);
  const edited = review.edit !== undefined || isEdited(review.pair);
  if (edited && textOf(text) === textOf(built)) return built;
  const { dataset, licence, segment, template } = built.provenance ?? { writer: "imported" };
  const seen = review.pair.provenance ?? { writer: "imported" };
  const provenance = { ...{ writer: seen.writer, dataset, licence, segment, template }, ...seen };
  delete (provenance as Record<string, unknown>).reviewers;
  return {
    ...(edited ? withAnswer(built, text.reference, findings) : built),
    ...text,
    provenance: { ...provenance, ...(edited && { edited }) },
  };
}

function verified(built: Question, reviews: readonly Review[], findings: readonly Finding[]): Question {
  const pair = reworded(built, reviews.find(({ edit }) => edit) ?? reviews[0]!, findings);
  const reviewers = distinct(reviews.map(({ reviewer }) => reviewer));
  return { ...pair, verified: true, provenance: { writer: "imported", ...pair.provenance, reviewers } };
}

/** Where a correction was rejected, that is the text to look at again. */
function rejected(built: Question, reviews: readonly Review[], findings: readonly Finding[]): Question {
  const ofCorrection = reviews.find(({ pair }) => isEdited(pair));
  return { ...(ofCorrection ? reworded(built, ofCorrection, findings) : built), verified: undefined };
}

/** It keeps the words that the dispute is about, so that a sheet shows those whatever a later build wrote. */
export function inDispute(built: Question, reviews: readonly Review[], findings: readonly Finding[]): Question {
  const first = reviews.find(({ edit, pair }) => edit && !isEdited(pair));
  return { ...(first ? reworded(built, { ...first, edit: undefined }, findings) : built), verified: undefined };
}

function goldenPairs(built: Question, answers: readonly Review[], findings: readonly Finding[]): Question[] {
  const { dataset, licence } = built.provenance ?? {};
  // One reviewer has two answers where they once went by two spellings.
  return [...groupBy(answers, ({ reviewer }) => reviewer)].flatMap(([reviewer, own]) =>
    own.map(({ pair, golden }, i): Question => ({
      ...withAnswer(built, golden!, findings),
      id: `${built.id}/golden/${reviewer}${i > 0 ? `/${i + 1}` : ""}`,
      question: pair.question,
      verified: true,
      golden: true,
      provenance: { writer: "expert", dataset, licence, reviewers: [reviewer] },
    })),
  );
}

/** The pair that is kept may be an LLM's new try, and the answer one to the question that was rejected. */
const answersRejected = ({ pair }: Review, kept: Question, reviews: readonly Review[]): boolean =>
  pair.question !== kept.question &&
  reviews.some((review) => review.verdict === "reject" && review.pair.question === pair.question);

/**
 * Applies reviews to pairs as they were built. A version that was accepted or corrected is kept, however the pair has
 * been worded since.
 */
export function resolveReviews(
  questions: readonly Question[],
  reviews: readonly Review[],
  findings: readonly Finding[],
): ReviewedPairs & { warnings: string[] } {
  const byId = groupBy(reviews, ({ pair }) => pair.id);
  const reviewed: ReviewedPairs = { kept: [], rejected: [], disputed: [], golden: [] };
  const [revealing, unanswered]: [string[], string[]] = [[], []];
  let used = 0;
  for (const built of questions) {
    const own = currentReviews(built, byId.get(built.id) ?? []);
    used += own.length;
    const outcome = outcomeOf(built, own);
    let kept: Question | undefined;
    if (outcome.state === "rejected") reviewed.rejected.push(rejected(built, outcome.reviews, findings));
    else if (outcome.state === "disputed") reviewed.disputed.push(inDispute(built, own, findings));
    else reviewed.kept.push((kept = outcome.state === "verified" ? verified(built, outcome.reviews, findings) : built));
    if (outcome.state === "verified" && givesAway(kept!, resolveLabel(kept!.label, findings))) revealing.push(built.id);

    const given = built.part === "test" ? own.filter(({ golden }) => golden) : [];
    const answers = given.filter((answer) => kept && !answersRejected(answer, kept, own));
    if (answers.length < given.length) unanswered.push(built.id);
    reviewed.golden.push(...goldenPairs(built, answers, findings));
  }
  const disputed = reviewed.disputed.map(({ id }) => id);
  const warnings = [
    used < reviews.length &&
      `${reviews.length - used} reviews are of pairs that have left the set or changed their labels, and were not applied.`,
    disputed.length > 0 &&
      `These pairs are disputed, and stay out of the set until their reviewers agree: ${some(disputed)}. ` +
        'Settle them in the studio, or draw them with "surgkit data qa sample --disputed".',
    unanswered.length > 0 && `Golden answers to rejected or disputed pairs are left out: ${some(unanswered, 3)}.`,
    revealing.length > 0 && `As reviewed, these questions may give their answers away: ${some(revealing, 3)}.`,
    ...describeDoubts(
      "reviewers",
      reviews.map(({ reviewer }) => reviewer),
    ),
  ].filter((text) => text !== false);
  return { ...reviewed, warnings };
}

export interface AppliedReviews {
  verified: number;
  rejected: number;
  disputed: number;
  golden: number;
  warnings: string[];
}

/**
 * Rewrites a set's files by its saved reviews. Rejected pairs go to `rejected.jsonl`, disputed ones to `disputed.jsonl`,
 * and golden ones to `golden.jsonl`. The result is the same however often reviews were applied before.
 */
export async function applyReviews(folder: string, task: TaskOptions = {}): Promise<AppliedReviews> {
  partsIn(folder);
  const findings = await readFindings(folder);
  return withLock(journalFile(folder), task, async () => {
    const warnings: string[] = [];
    const onWarning = (text: string): number => warnings.push(`${text} The file is rewritten as it was read.`);
    const reviews = await readReviews(folder, task);
    const [kept, leftOut] = [
      await readQuestionSet(folder, { onWarning, check: false }),
      await readLeftOut(folder, { onWarning }),
    ];
    const { built, restored } = await restoreAsBuilt(folder, { kept, leftOut }, task);
    const reviewed = resolveReviews(built, reviews, findings);
    await saveAsBuilt(folder, built, reviews, restored);
    await writeSet(folder, reviewed, leftOut);
    return {
      verified: reviewed.kept.filter((pair) => pair.verified).length,
      rejected: reviewed.rejected.length,
      disputed: reviewed.disputed.length,
      golden: reviewed.golden.length,
      warnings: [...warnings, ...reviewed.warnings],
    };
  });
}
