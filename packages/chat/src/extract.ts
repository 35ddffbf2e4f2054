import { isDeepStrictEqual } from "node:util";
import { tryParseJson } from "@surgkit/base/internal";
import type { ZodType } from "zod";

/** `reason` is a whole sentence, fit for the model and for the user. */
export type ParseResult<T> = { value: T } | { reason: string };

const MAX_CANDIDATES = 100;

/** The end of the object or array that opens at `start`, if it closes. */
function endOfValue(text: string, start: number): number | undefined {
  let [depth, inString] = [0, false];
  for (let at = start; at < text.length; at++) {
    const character = text[at]!;
    if (character === '"') inString = !inString;
    else if (inString) at += Number(character === "\\");
    else if ("{[".includes(character)) depth++;
    else if ("}]".includes(character) && --depth === 0) return at + 1;
  }
  return undefined;
}

/** The outermost objects and arrays amid fences and prose. The parts of an unfinished one are not among them. */
function embeddedValues(text: string): unknown[] {
  const values: unknown[] = [];
  const opening = /\{\s*["}]|\[\s*[[\]{"\d-]/g;
  for (let match; values.length <= MAX_CANDIDATES && (match = opening.exec(text));) {
    const end = endOfValue(text, match.index);
    if (end === undefined) break;
    values.push(tryParseJson(text.slice(match.index, end)));
    opening.lastIndex = end;
  }
  return values.length > MAX_CANDIDATES ? [] : values.filter((value) => value !== undefined);
}

export function extractJson<T>(text: string, schema: ZodType<T>): ParseResult<T> {
  const whole = tryParseJson(text.replace(/^```\w*|```$/g, ""));
  const results = (whole === undefined ? embeddedValues(text) : [whole]).map((value) => schema.safeParse(value));
  const [first, ...others] = results.filter((result) => result.success);
  // A model may repeat JSON that it was shown, so there is no telling which of two is its answer.
  if (others.some(({ data }) => !isDeepStrictEqual(data, first!.data))) {
    return { reason: "The reply holds several different JSON answers." };
  }
  if (first) return { value: first.data };
  const issues = results.at(-1)?.error?.issues;
  if (!issues) return { reason: "The reply holds no complete JSON value." };
  const problems = issues.slice(0, 5).map(({ path, message }) => [path.join("."), message].filter(Boolean).join(": "));
  return { reason: `The reply's JSON is not as required (${problems.join("; ").slice(0, 1000)}).` };
}
