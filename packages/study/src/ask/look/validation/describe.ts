// What a record keeps of each kind of question, so that a later question and its reply can be told to be like those tested.
import { groupBy } from "@surgkit/base/internal";
import type { Codebook } from "@surgkit/datasets";
import type { AnswerRow } from "@surgkit/eval";
import { findingOf, yesOrNo } from "./grade.js";
import type { StoredKind } from "./record.js";
import { judgeKinds, type GradedRow } from "./rule.js";
import { gistOf, wordsOf } from "./wording.js";

type Pair = { row: AnswerRow; graded: GradedRow };

/** One for each key that came up in two operations. What belongs to a single one may name it, and says nothing of others. */
function recurring(
  pairs: readonly Pair[],
  textsOf: (row: AnswerRow) => string[],
  keyOf: (text: string) => string,
): string[] {
  const uses = pairs.flatMap(({ row, graded }) => textsOf(row).map((text) => ({ text, operation: graded.operation })));
  return [...groupBy(uses, ({ text }) => keyOf(text)).values()]
    .filter((same) => same.some(({ operation }) => operation !== same[0]!.operation))
    .sort((a, b) => b.length - a.length)
    .map((same) => same[0]!.text);
}

/** `graded` follows `rows`. A kind that was never asked alike of two operations is left out. */
export function describeKinds(
  rows: readonly AnswerRow[],
  graded: readonly GradedRow[],
  codebook: Codebook,
): StoredKind[] {
  const byKind = groupBy(
    rows.map((row, i) => ({ row, graded: graded[i]! })),
    (pair) => pair.graded.kind,
  );
  return judgeKinds(graded).flatMap((result) => {
    const pairs = byKind.get(result.kind)!;
    const wordings = recurring(pairs, ({ question }) => [question!], gistOf);
    if (wordings.length === 0) return [];
    const gradedWords = (row: AnswerRow): string[] =>
      findingOf(row, codebook)
        ? []
        : [row.reference!]
            .flat()
            .flatMap((text) => wordsOf(text).slice(0, yesOrNo(text) === undefined ? undefined : 1));
    const lengths = pairs.map(({ row: { span, duration = 0 } }) => (span ? span.to - span.from : duration));
    const frames = pairs.flatMap(({ row }) => row.frames?.length ?? []);
    return {
      ...result,
      wordings,
      words: recurring(pairs, gradedWords, String).sort(),
      seconds: lengths.sort((a, b) => a - b)[Math.floor(0.9 * (lengths.length - 1))]!,
      fewestFrames: frames.length > 0 ? frames.reduce((a, b) => Math.min(a, b)) : undefined,
    };
  });
}
