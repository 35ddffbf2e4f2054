import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { byCodeUnit, checked, distinct, fileError, FileFormat, groupBy, idKey } from "@surgkit/base/internal";
import { z } from "zod";
import { questionSchema } from "../../records/question.js";
import type { Pair } from "../pair-checks.js";
import { appendEntries, readFinished, reviewerFile, reviewerName, reviewsFolder } from "./reviewer-journal.js";

const rating = z.int().min(1).max(5).optional();
const text = z.string().trim().min(1);

/** SurgTEMP 3.2.1's four dimensions. */
const ratingsSchema = z.strictObject({ accuracy: rating, clarity: rating, language: rating, consistency: rating });
export const DIMENSIONS = ratingsSchema.keyof().options;
export type Dimension = (typeof DIMENSIONS)[number];

const verdictSchema = z.enum(["accept", "edit", "reject"]);

const fieldsSchema = z.object({
  reviewer: text,
  /** The pair as the reviewer had it. A `Question` fits. */
  pair: questionSchema.pick({
    id: true,
    task: true,
    part: true,
    question: true,
    reference: true,
    label: true,
    provenance: true,
  }),
  /** From 1, unusable, to 5, faultless: clinical accuracy, question clarity, language quality, annotation consistency. */
  ratings: ratingsSchema.optional(),
  verdict: verdictSchema.optional(),
  /** With the verdict `edit`: what the question or the answer should be. */
  edit: z.object({ question: text.optional(), reference: text.optional() }).optional(),
  comment: text.optional(),
  /** An answer that was written without seeing the pair's own. A review that has one has nothing else. */
  golden: text.optional(),
  /** Makes this the settlement of a dispute: its verdict takes the place of those with these `verdictKey`s. */
  settles: z.array(z.string()).min(1).optional(),
  /** Present if the verdict was given after seeing others': the one before that, if any. Agreement goes by it. */
  unaided: verdictSchema.nullable().optional(),
  /** When each part was last changed in the studio, in milliseconds since 1970, so that a late save undoes nothing. */
  times: z.record(z.string(), z.number()).optional(),
});

const reviewSchema = fieldsSchema
  .refine(
    ({ verdict, edit }) => (verdict === "edit") === Boolean(edit?.question ?? edit?.reference),
    'a correction goes with the verdict "edit", and with no other',
  )
  .refine(
    ({ golden, verdict, ratings }) => !golden || !(verdict ?? ratings),
    "a golden answer is saved apart from ratings and verdicts",
  )
  .refine(({ settles, verdict }) => !settles || verdict, "a settlement has a verdict");

/** One reviewer's word on one pair. */
export type Review = z.infer<typeof reviewSchema>;

const format = new FileFormat({ name: "surgkit-review", version: 1, schema: reviewSchema, handWritten: true });

/** Every row of every reviewer's file, those that a later one replaced included. */
export async function readReviewHistory(folder: string, task: TaskOptions = {}): Promise<Review[]> {
  const home = reviewsFolder(folder);
  if (!existsSync(home)) return [];
  // Not `namesIn`, which would take a file in the folder's place for no reviews.
  const listed = await readdir(home).catch((error: unknown) => {
    throw fileError(error, "read", home);
  });
  const names = listed.filter((name) => /^[^.].*\.jsonl$/.test(name));
  const files: (readonly Review[])[] = [];
  for (const name of names.sort(byCodeUnit)) files.push(await readFinished(join(home, name), format, task));
  return files.flat();
}

/** The spellings under which a reviewer has reviews in a set. Only an older set, or one that was merged, has several. */
export async function knownSpellings(folder: string, reviewer: string, task: TaskOptions): Promise<string[]> {
  const names = distinct((await readReviewHistory(folder, task)).map((review) => review.reviewer));
  return names.filter((name) => idKey(name) === idKey(reviewer));
}

/**
 * Adds reviews to the reviewer's own file in a set's folder. They are on disk when this resolves.
 * A later review of a pair takes the place of that reviewer's earlier one, unless it is of their own correction.
 * Names that differ only in letter case, spacing or punctuation are one reviewer's.
 */
export async function saveReviews(
  folder: string,
  reviewer: string,
  reviews: readonly Omit<Review, "reviewer">[],
  task: TaskOptions = {},
): Promise<void> {
  const known = await knownSpellings(folder, reviewerName(reviewer), task);
  // Rows have no time, so only a row under each spelling can take the place of all the earlier ones.
  for (const name of known.length > 0 ? known : [reviewerName(reviewer)]) {
    const file = reviewerFile(folder, name, "jsonl");
    const valid = reviews.map((review) => checked(reviewSchema, { ...review, reviewer: name }, { file }));
    await appendEntries(file, format, valid, task);
  }
}

export const textOf = ({ question, reference }: Pair): string => JSON.stringify([question, reference]);

/** The text that a review leaves the pair with. */
export const endorsedText = ({ pair, edit }: Review): Pair => ({
  question: edit?.question ?? pair.question,
  reference: edit?.reference ?? pair.reference,
});

/** One reviewer's reviews of a pair that still count after `review`. An applied correction still counts against the old text. */
function followedBy(earlier: readonly Review[], review: Review): Review[] {
  if (review.settles || !earlier.some(({ edit }) => edit)) return [review];
  const [shown, endorsed] = [textOf(review.pair), textOf(endorsedText(review))];
  const at = earlier.findLastIndex((old) => textOf(old.pair) !== shown && textOf(endorsedText(old)) === shown);
  const applied = earlier.slice(0, at + 1);
  if (at >= 0 && endorsed === shown && review.verdict !== "reject") {
    return applied.with(at, { ...applied[at]!, ratings: review.ratings, comment: review.comment, times: review.times });
  }
  // Going back to an old text withdraws its correction, and those after it.
  const undone = applied.findIndex(({ pair }) => textOf(pair) === endorsed);
  return [...(undone < 0 ? applied : applied.slice(0, undone)), review];
}

/**
 * Each reviewer's latest review of each pair, golden answer to it and settlement of it, in the order of their names.
 * Where they have since rejected or corrected their own correction, that correction comes first.
 * A reviewer's name comes back in one spelling. `reviewer` keeps that person's reviews alone.
 */
export async function readReviews(
  folder: string,
  options: TaskOptions & { reviewer?: string } = {},
): Promise<Review[]> {
  const standing = new Map<string, Review[]>();
  for (const review of await readReviewHistory(folder, options)) {
    const key = JSON.stringify([review.reviewer, review.pair.id, review.golden !== undefined, !review.settles]);
    const earlier = standing.get(key) ?? [];
    const times = review.times ?? earlier.at(-1)?.times;
    standing.set(key, followedBy(earlier, times ? { ...review, times } : review));
  }
  const sorted = [...standing].sort(([a], [b]) => byCodeUnit(a, b)).flatMap(([, reviews]) => reviews);
  return [...groupBy(sorted, ({ reviewer }) => idKey(reviewer))]
    .filter(([key]) => options.reviewer === undefined || key === idKey(options.reviewer))
    .flatMap(([, own]) => {
      const renamed = own.map((review) => ({ ...review, reviewer: own[0]!.reviewer }));
      return [...new Map(renamed.map((review) => [JSON.stringify(review), review])).values()];
    });
}
