// Why a question was not computed, and what would let it be.
import { distinct, some } from "@surgkit/base/internal";
import { list } from "@surgkit/datasets/internal";
import { termInWords } from "./compute/phrases.js";
import type { Context } from "./read/context.js";
import { MOST_READ, type Parsed } from "./read/read-question.js";
import { splitWords } from "./read/split.js";
import { is, type Tag } from "./read/tokens.js";
import type { Subject } from "./subject.js";
import { pluralOf, spoken } from "./words.js";

const MOST_QUOTED = 60;

/** Each run of words with the tag, as it was typed. */
function quoted(question: string, { tokens }: Parsed, tag: Tag): string[] {
  const runs: { from: number; to: number }[] = [];
  for (const [at, { tag: own, from, to }] of tokens.entries()) {
    if (own !== tag) continue;
    if (tag === "unknown" && tokens[at - 1]?.tag === tag) runs.at(-1)!.to = to;
    else runs.push({ from, to });
  }
  return distinct(runs.map(({ from, to }) => `"${question.slice(from, Math.min(to, from + MOST_QUOTED))}"`)).slice(
    0,
    4,
  );
}

/** The column that shares a word with what was not understood. */
function columnIn(question: string, { tokens }: Parsed, columns: readonly string[]): string | undefined {
  const wordsOf = (text: string): string[] => splitWords(text).map((word) => word.text.replace(/s$/, ""));
  const words = tokens.flatMap((own) =>
    is(own, "untracked unknown") ? wordsOf(question.slice(own.from, own.to)) : [],
  );
  return columns.find((name) => wordsOf(name).some((word) => word.length > 2 && words.includes(word)));
}

export function whyUncomputed(
  question: string,
  parsed: Parsed,
  { operation, tasks, unread }: Subject,
  context?: Context,
): string {
  const own = Object.keys(operation.tasks);
  if (own.length === 0)
    return "No labels or timeline say what happens in this recording. With either, Surgkit computes when, how long, how often and in what order.";
  if (question.length > MOST_READ) return `Only a question of up to ${MOST_READ} characters is computed. Shorten it.`;
  const [untracked, unknown, ambiguous] = (["untracked", "unknown", "ambiguous"] as const).map((tag) =>
    quoted(question, parsed, tag),
  ) as [string[], string[], string[]];
  const column = untracked.length + unknown.length > 0 ? columnIn(question, parsed, unread) : undefined;
  if (column !== undefined)
    return `A table has a column ${JSON.stringify(column)}, but it is not read as labels. To have this computed, give as the labels a mapping that lists that column under "labels", or that names a codebook with that finding.`;
  const tracked = list(own.slice(0, 4).map((task) => `${pluralOf(task)} (${some(tasks[task]!.classes.map(spoken))})`));
  if (untracked.length > 0)
    return `The labels do not track ${list(untracked, "or")}, so they cannot say that it was absent either. They track ${tracked}. Label it to have this computed.`;
  if (unknown.length > 0)
    return `The labels say only when ${list(own.map(pluralOf))} occur, and ${list(unknown)} could not be put in those terms. Reword the question, label what it asks about, or add your word for a class to the codebook.`;
  if (ambiguous.length > 0) {
    const choices = parsed.tokens.find(({ tag }) => tag === "ambiguous")!.terms!.map(termInWords);
    return `${ambiguous[0]!} could mean ${list(choices, "or")}. Ask again with one of those.`;
  }
  if (parsed.isElliptical || parsed.rest.some(({ tag }) => tag === "it" || tag === "then"))
    return context?.tokens
      ? "It follows on from a question that could not be computed."
      : "It is not clear what this refers to. Ask the whole question.";
  return "The question was not understood as a whole. Ask one thing at a time, such as when, how long, how often or in what order.";
}
