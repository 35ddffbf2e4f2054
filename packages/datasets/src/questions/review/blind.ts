// Whether one who has seen some answers can still write a golden answer to a pair.
import { append } from "@surgkit/base/internal";
import type { Question } from "../../records/question.js";

/** An answer, and the clip that it is about. A `Question` fits. */
export type ShownAnswer = Pick<Question, "video" | "sourceIds" | "span" | "reference" | "label">;

const wordsOf = (text: string): string =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim();

/** Equal answers about the same footage have one of these in common. A label is the answer in any wording. */
function keysOf({ video, sourceIds = [], reference, label }: ShownAnswer): string[] {
  const contents = [wordsOf(reference), ...(label ? [[label.finding, label.values.toSorted()]] : [])];
  return [video, ...sourceIds].flatMap((footage) => contents.map((content) => JSON.stringify([footage, content])));
}

const WHOLE = { from: 0, to: Infinity };

/** Returns a test of whether an answer equals one of `shown`, in its words or its label, for a clip that overlaps. */
export function answersKnownFrom(shown: Iterable<ShownAnswer>): (answer: ShownAnswer) => boolean {
  const spans = new Map<string, (typeof WHOLE)[]>();
  for (const answer of shown) for (const key of keysOf(answer)) append(spans, key, answer.span ?? WHOLE);
  return (answer) => {
    const { from, to } = answer.span ?? WHOLE;
    return keysOf(answer).some((key) => spans.get(key)?.some((span) => span.from < to && from < span.to));
  };
}
