import { isDeepStrictEqual } from "node:util";
import type { TaskOptions } from "@surgkit/base";
import { groupBy, some, withLock } from "@surgkit/base/internal";
import type { Finding } from "../../codebook.js";
import type { Question } from "../../question.js";
import { givesAway, keyOf, statesLabel, type Pair } from "../checks.js";
import { journalFile, partsIn, readFindings, readQuestionSet, writeSet, type Settled } from "../folder.js";
import { readReviews, type Review } from "./review-file.js";

export const textOf = ({ question, reference }: Pair): string => JSON.stringify([question, reference]);

const endorsed = ({ pair, edit }: Review): Pair => ({
  question: edit?.question ?? pair.question,
  reference: edit?.reference ?? pair.reference,
});

/** A person's answer outranks the dataset's label, which is dropped unless the answer plainly states it. */
function withAnswer(question: Question, reference: string, findings: readonly Finding[]): Question {
  const key = keyOf(question.label, findings);
  const holds = key && statesLabel(reference, key);
  return { ...question, reference, ...(key && !holds && { label: undefined, support: undefined }) };
}

function verified(question: Question, reviews: readonly Review[], findings: readonly Finding[]): Question {
  const review = reviews.find(({ edit }) => edit) ?? reviews[0]!;
  const { provenance = { writer: "imported" } } = review.pair;
  const { dataset, licence, segment, template } = question.provenance ?? { writer: "imported" };
  const source = { writer: provenance.writer, dataset, licence, segment, template };
  const text = endorsed(review);
  const isEdited = review.edit !== undefined || provenance.edited === true;
  return {
    ...(isEdited ? withAnswer(question, text.reference, findings) : question),
    ...text,
    verified: true,
    provenance: {
      ...source,
      ...provenance,
      ...(isEdited && { edited: true }),
      reviewers: reviews.map(({ reviewer }) => reviewer),
    },
  };
}

function goldenPair(question: Question, { reviewer, pair, golden }: Review, findings: readonly Finding[]): Question {
  const { dataset, licence } = question.provenance ?? {};
  return {
    ...withAnswer(question, golden!, findings),
    id: `${question.id}/golden/${reviewer}`,
    question: pair.question,
    verified: true,
    golden: true,
    provenance: { writer: "expert", dataset, licence, reviewers: [reviewer] },
  };
}

/** The versions of a pair that somebody stands by, and that nobody has corrected or rejected. */
function standing(reviews: readonly Review[]): Review[][] {
  const faulted = reviews.filter(
    (review) => review.verdict === "reject" || textOf(endorsed(review)) !== textOf(review.pair),
  );
  const versions = groupBy(
    reviews.filter(({ verdict }) => verdict !== "reject"),
    (review) => textOf(endorsed(review)),
  );
  for (const { pair } of faulted) versions.delete(textOf(pair));
  return [...versions.values()];
}

/** A review is of no use once the dataset's label has changed. */
const isCurrent = ({ pair }: Review, { label }: Question): boolean =>
  !pair.label || !label || isDeepStrictEqual(pair.label, label);

/** Only an LLM's new try escapes a rejection. Another wording of a template would say the same again. */
const rejects = ({ verdict, pair }: Review, question: Question): boolean =>
  verdict === "reject" && (question.provenance?.writer !== "llm" || textOf(pair) === textOf(question));

const unverified = (question: Question): Question => ({
  ...question,
  verified: undefined,
  provenance: question.provenance && { ...question.provenance, reviewers: undefined },
});

/** Applies reviews. A version that was accepted or corrected is kept, however the pair has been worded since. */
export function settle(
  questions: readonly Question[],
  reviews: readonly Review[],
  findings: readonly Finding[],
): Settled & { warnings: string[] } {
  const byId = groupBy(reviews, ({ pair }) => pair.id);
  const settled: Settled = { kept: [], rejected: [], golden: [] };
  const [disputed, revealing]: [string[], string[]] = [[], []];
  let used = 0;
  for (const question of questions) {
    const own = (byId.get(question.id) ?? []).filter((review) => isCurrent(review, question));
    used += own.length;
    const answers = question.part === "test" ? own.filter(({ golden }) => golden) : [];
    settled.golden.push(...answers.map((review) => goldenPair(question, review, findings)));
    const judged = own.filter(({ verdict }) => verdict);
    const versions = standing(judged);
    if (versions.length === 1) {
      const pair = verified(question, versions[0]!, findings);
      if (givesAway(pair, keyOf(pair.label, findings))) revealing.push(pair.id);
      settled.kept.push(pair);
    } else if (versions.length > 1) {
      disputed.push(question.id);
      settled.kept.push(unverified(question));
    } else if (judged.some((review) => rejects(review, question))) settled.rejected.push(unverified(question));
    else settled.kept.push(judged.length > 0 || question.provenance?.reviewers ? unverified(question) : question);
  }
  const warnings = [
    used < reviews.length &&
      `${reviews.length - used} reviews are of pairs that have left the set or changed their labels, and were not applied.`,
    disputed.length > 0 &&
      `Reviewers stand by different versions of ${some(disputed, 3)}. Each stays unverified until they agree.`,
    revealing.length > 0 && `As reviewed, these questions may give their answers away: ${some(revealing, 3)}.`,
  ].filter((text) => text !== false);
  return { ...settled, warnings };
}

export interface AppliedReviews {
  verified: number;
  rejected: number;
  golden: number;
  warnings: string[];
}

/** Rewrites a set's files by its saved reviews. Rejected pairs go to `rejected.jsonl`, and golden ones to `golden.jsonl`. */
export async function applyReviews(folder: string, task: TaskOptions = {}): Promise<AppliedReviews> {
  partsIn(folder);
  const findings = await readFindings(folder);
  return withLock(journalFile(folder), task, async () => {
    const settled = settle(
      await readQuestionSet(folder, { rejected: true }),
      await readReviews(folder, task),
      findings,
    );
    await writeSet(folder, settled);
    const { kept, rejected, golden, warnings } = settled;
    return {
      verified: kept.filter((pair) => pair.verified).length,
      rejected: rejected.length,
      golden: golden.length,
      warnings,
    };
  });
}
