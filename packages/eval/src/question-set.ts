// Loads the questions and the codebook, for both predicting and scoring.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { groupBy, invalidArgument } from "@surgkit/base/internal";
import {
  readCodebook,
  readQuestions,
  type Codebook,
  type Question,
  type ReadQuestionsOptions,
} from "@surgkit/datasets";
import { quoteList } from "./phrases.js";

export async function loadQuestions(
  source: string | readonly Question[],
  options: ReadQuestionsOptions,
  name = typeof source === "string" ? source : "The question set",
): Promise<readonly Question[]> {
  const questions = typeof source === "string" ? await readQuestions(source, options) : source;
  if (questions.length === 0) throw invalidArgument(`${name} holds no questions.`);
  const repeated = [...groupBy(questions, ({ id }) => id)].filter(([, same]) => same.length > 1).map(([id]) => id);
  if (repeated.length > 0) throw invalidArgument(`Questions share the id ${quoteList(repeated)}. Give each its own.`);
  return questions;
}

/** The codebook that is given, or else the one that a question set keeps beside its files. */
export async function findCodebook(
  given: Codebook | string | undefined,
  beside: unknown,
): Promise<Codebook | undefined> {
  if (given !== undefined) return typeof given === "string" ? readCodebook(given) : given;
  const file = typeof beside === "string" ? join(dirname(beside), "codebook.json") : undefined;
  return file && existsSync(file) ? readCodebook(file) : undefined;
}
