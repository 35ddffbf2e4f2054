import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { invalidArgument } from "@surgkit/base/internal";
import { z } from "zod";
import { checked } from "../../files/bad-data.js";
import { withJournal, type Journal } from "../../files/journal.js";
import { byCodeUnit } from "../../files/paths.js";
import { questionSchema } from "../../question.js";

const STAMP = { format: "surgkit-review", version: 1 };

const rating = z.int().min(1).max(5).optional();
const text = z.string().trim().min(1);

/** SurgTEMP 3.2.1's four dimensions. */
const ratingsSchema = z.strictObject({ accuracy: rating, clarity: rating, language: rating, consistency: rating });
export const DIMENSIONS = ratingsSchema.keyof().options;
export type Dimension = (typeof DIMENSIONS)[number];

const givenSchema = z.object({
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
  verdict: z.enum(["accept", "edit", "reject"]).optional(),
  /** With the verdict `edit`: what the question or the answer should be. */
  edit: z.object({ question: text.optional(), reference: text.optional() }).optional(),
  comment: text.optional(),
  /** An answer that was written without seeing the pair's own. A review that has one has nothing else. */
  golden: text.optional(),
});

const reviewSchema = z
  .object({ reviewer: text, ...givenSchema.shape })
  .refine(
    ({ verdict, edit }) => (verdict === "edit") === Boolean(edit?.question ?? edit?.reference),
    'a correction goes with the verdict "edit", and with no other',
  )
  .refine(
    ({ golden, verdict, ratings }) => !golden || !(verdict ?? ratings),
    "a golden answer is saved apart from ratings and verdicts",
  );

/** One reviewer's word on one pair. */
export type Review = z.infer<typeof reviewSchema>;

const reviewsFolder = (folder: string): string => join(folder, "reviews");

/** The digest keeps apart names that a file system would not. */
function fileOf(folder: string, reviewer: string): string {
  const slug = reviewer
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 40);
  return join(
    reviewsFolder(folder),
    `${slug}.${createHash("sha256").update(reviewer).digest("hex").slice(0, 8)}.jsonl`,
  );
}

const withFile = <T>(file: string, task: TaskOptions, work: (journal: Journal<Review>) => T): Promise<T> =>
  withJournal(file, { stamp: STAMP, schema: reviewSchema, signal: task.signal }, (journal) =>
    Promise.resolve(work(journal)),
  );

/**
 * Adds reviews to the reviewer's own file in a set's folder. They are on disk when this resolves.
 * A later review of a pair takes the place of that reviewer's earlier one.
 */
export async function saveReviews(
  folder: string,
  reviewer: string,
  reviews: readonly Omit<Review, "reviewer">[],
  task: TaskOptions = {},
): Promise<void> {
  const name = reviewer.normalize().trim();
  if (!name) throw invalidArgument("Give the reviewer's name.");
  const file = fileOf(folder, name);
  const valid = reviews.map((review) => checked(reviewSchema, { ...review, reviewer: name }, { file }));
  await withFile(file, task, (journal) => valid.forEach((review) => journal.append(review)));
}

/** Each reviewer's latest review of each pair, and latest golden answer to it, in the order of their names. */
export async function readReviews(folder: string, task: TaskOptions = {}): Promise<Review[]> {
  const home = reviewsFolder(folder);
  const names = existsSync(home) ? (await readdir(home)).filter((name) => /^[^.].*\.jsonl$/.test(name)) : [];
  const latest = new Map<string, Review>();
  for (const name of names.sort(byCodeUnit)) {
    for (const review of await withFile(join(home, name), task, ({ entries }) => entries)) {
      latest.set(JSON.stringify([review.reviewer, review.pair.id, review.golden !== undefined]), review);
    }
  }
  return [...latest].sort(([a], [b]) => byCodeUnit(a, b)).map(([, review]) => review);
}
