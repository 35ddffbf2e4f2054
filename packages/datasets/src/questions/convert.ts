// From a file of questions to a file of LLaVA's, and back.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { distinct, invalidArgument } from "@surgkit/base/internal";
import type { WarningOptions } from "../tables/columns.js";
import { exportLlava, importLlava, type LlavaExportOptions } from "./llava.js";
import { readQuestions, writeQuestions } from "./question-file.js";

/** Writes the questions in `file` to `out`, as `exportLlava` does, and counts them. */
export async function convertToLlava(
  file: string,
  { out, onWarning, ...options }: { out: string } & LlavaExportOptions & WarningOptions,
): Promise<{ questions: number }> {
  if (resolve(out) === resolve(file)) throw invalidArgument(`${out} is the file to export. Choose another name.`);
  const questions = await readQuestions(file, { onWarning });
  await exportLlava(out, questions, options);
  return { questions: questions.length };
}

/** Writes what `importLlava` reads from `file` to `out`, a new `.jsonl` file. It counts the pairs, and the videos not found. */
export async function convertFromLlava(
  file: string,
  { out, videos, onWarning }: { out: string; videos?: string } & WarningOptions,
): Promise<{ questions: number; absentVideos: number }> {
  if (existsSync(out) || !out.endsWith(".jsonl"))
    throw invalidArgument(`${out} must be a new file that ends in .jsonl. Choose another name.`);
  const questions = await importLlava(file, { videos, onWarning });
  await writeQuestions(out, questions);
  const absent = distinct(questions.map(({ video }) => video)).filter((video) => !existsSync(video));
  if (absent.length > 0) onWarning?.(`${absent.length} videos are absent, such as ${absent[0]!}. Check --videos.`);
  return { questions: questions.length, absentVideos: absent.length };
}
