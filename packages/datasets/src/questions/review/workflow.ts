// Each step of a review, from a set's folder and in one call.
import type { TaskOptions } from "@surgkit/base";
import { invalidArgument } from "@surgkit/base/internal";
import type { Part } from "../../records/record.js";
import type { WarningOptions } from "../../tables/columns.js";
import { readQuestionSet } from "../folder.js";
import { applyReviews, type AppliedReviews } from "./apply.js";
import { reviewProgress, type ReviewProgress } from "./progress.js";
import { readReviews } from "./review-file.js";
import { sampleQuestions, type SampleOptions } from "./sample.js";
import { importReviewSheet, writeReviewSheet } from "./sheet.js";

export interface ReviewSheetOptions extends SampleOptions, TaskOptions, WarningOptions {
  /** A new `.xlsx` or `.csv` file. */
  out: string;
  /** Draws from this side alone. */
  part?: Part;
  /** Asks for answers to the test side's assessment questions, and hides ours. */
  golden?: boolean;
  /** Draws every disputed pair, with what each reviewer said, in place of a sample. */
  disputed?: boolean;
}

/** Draws a stratified sample of a set into a sheet to fill in. It has `rows` pairs, `of` those that could be drawn. */
export async function drawReviewSheet(
  folder: string,
  options: ReviewSheetOptions,
): Promise<{ rows: number; of: number }> {
  const { out, golden, disputed, part = golden ? "test" : undefined, onWarning } = options;
  const questions = await readQuestionSet(folder, { rejected: disputed, onWarning });
  const onSide = questions.filter((question) => !part || question.part === part);
  const where = part ? ` in ${part}` : "";
  if (disputed) {
    const reviews = await readReviews(folder, options);
    const ids = new Set(reviewProgress(questions, reviews).disputed);
    const rows = onSide.filter(({ id }) => ids.has(id));
    if (rows.length === 0) throw invalidArgument(`${folder} has no disputed pairs${where} to draw.`);
    await writeReviewSheet(out, rows, { reviews });
    return { rows: rows.length, of: rows.length };
  }
  const pool = onSide.filter(({ level }) => !golden || level === "assessment");
  if (pool.length === 0)
    throw invalidArgument(`${folder} has no ${golden ? "assessment " : ""}questions${where}. Check the set.`);
  const sample = sampleQuestions(pool, options);
  await writeReviewSheet(out, sample, { golden });
  return { rows: sample.length, of: pool.length };
}

/** Saves a filled sheet as one reviewer's, and applies all the set's reviews. */
export async function applyReviewSheet(
  folder: string,
  sheet: string,
  options: { reviewer: string } & TaskOptions & WarningOptions,
): Promise<{ saved: number; blank: number } & AppliedReviews> {
  const { signal, onProgress } = options;
  const counts = await importReviewSheet(folder, sheet, options);
  return { ...counts, ...(await applyReviews(folder, { signal, onProgress })) };
}

/** `reviewProgress` of a set's folder, with the pairs that reviews have taken out. */
export async function readReviewProgress(
  folder: string,
  { onWarning, ...task }: TaskOptions & WarningOptions = {},
): Promise<ReviewProgress> {
  return reviewProgress(await readQuestionSet(folder, { rejected: true, onWarning }), await readReviews(folder, task));
}
