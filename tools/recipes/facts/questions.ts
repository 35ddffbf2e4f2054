import type { Meaning, Seconds, Value, Wording } from "./truth.js";

export interface Question {
  operation: string;
  /** What was asked before it, in the same conversation. */
  earlier: string[];
  text: string;
  kind: Meaning["kind"];
  expected: Value;
}

/** Shares no factor with 40 or 80, so that neighbouring wordings go to operations far apart and all get their turn. */
const STRIDE = 37;

/** Puts a wording to each operation in which it has one plain answer, starting at the one whose turn it is. */
export function* questionsOf(
  [wording, { kind, of }]: Wording,
  turn: number,
  operations: ReadonlyMap<string, Seconds>,
): Generator<Question> {
  const names = [...operations.keys()];
  const earlier = wording.split(" | ");
  const text = earlier.pop()!;
  for (let step = 0; step < names.length; step++) {
    const operation = names[((turn + step) * STRIDE) % names.length]!;
    const expected = of(operations.get(operation)!);
    if (expected !== undefined) yield { operation, earlier, text, kind, expected };
  }
}

/** One question for each wording. */
export const oneEach = (wordings: readonly Wording[], operations: ReadonlyMap<string, Seconds>): Question[] =>
  wordings.map((wording, turn) => {
    const [question] = questionsOf(wording, turn, operations);
    if (!question) throw new Error(`No operation gives wording ${turn + 1} one plain answer.`);
    return question;
  });

/** Seconds may be off by the tolerance, and all else must be the same. */
export function isRight({ kind, expected }: Question, value: Value, tolerance = 0): boolean {
  if (kind === "unanswerable") return false;
  if (typeof expected === "number" && typeof value === "number" && kind !== "count")
    return Math.abs(value - expected) <= tolerance;
  const spell = (own: Value): string => JSON.stringify(kind === "set" && Array.isArray(own) ? own.toSorted() : own);
  return spell(value) === spell(expected);
}
