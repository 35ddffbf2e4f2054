// What is refused before the hours of answering begin.
import { resolve } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { groupBy, invalidArgument } from "@surgkit/base/internal";
import { readQuestions, type Question, type ReadQuestionsOptions } from "@surgkit/datasets";
import { counted, listed } from "../listing.js";
import type { Answerer } from "./answerer.js";

export async function loadQuestions(
  source: string | readonly Question[],
  options: ReadQuestionsOptions,
  name = typeof source === "string" ? source : "The question set",
): Promise<readonly Question[]> {
  const questions = typeof source === "string" ? await readQuestions(source, options) : source;
  if (questions.length === 0) throw invalidArgument(`${name} holds no questions.`);
  const repeated = [...groupBy(questions, ({ id }) => id)].filter(([, same]) => same.length > 1).map(([id]) => id);
  if (repeated.length > 0) throw invalidArgument(`Questions share the id ${listed(repeated)}. Give each its own.`);
  return questions;
}

export function checkOutput(out: string, source: unknown): void {
  if (!/\.jsonl$/i.test(out)) throw invalidArgument(`Answers are written as JSON Lines. End ${out} in .jsonl.`);
  if (typeof source === "string" && resolve(source) === resolve(out)) {
    throw invalidArgument(`${out} is the question set itself. Write the answers to another file.`);
  }
}

export type Exposure = "trained" | "validated" | undefined;

/** How the model has met a question: by its operation's name, by the path that stands in for one, or by its files. */
export function exposures(
  { trainedOn, validatedOn }: Answerer,
  videos: ReadonlyMap<string, { recognised: Exposure }>,
): (question: Question) => Exposure {
  const names = { trained: new Set(trainedOn), validated: new Set(validatedOn) };
  return ({ video, operation = video }) =>
    (["trained", "validated"] as const).find(
      (side) => names[side].has(operation) || names[side].has(video) || videos.get(video)!.recognised === side,
    );
}

/** The operations of test questions that the model was `trained` on. Unless `allowed`, there must be none. */
export function seenOperations(trained: readonly Question[], allowed = false): string[] {
  const seen = [...new Set(trained.map(({ operation, video }) => operation ?? video))].sort();
  if (seen.length === 0 || allowed) return seen;
  throw new SurgkitError(
    "DATA_LEAK",
    `The model was trained on ${counted(seen.length, "operation")} of this question set (${listed(seen)}), so its ` +
      "scores would be too high. Test on other operations, or insist with --allow-seen.",
  );
}
