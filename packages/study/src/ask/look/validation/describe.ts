// What a record keeps of each kind of question, so that a later question and its reply can be told to be like those tested.
import { groupBy } from "@surgkit/base/internal";
import type { Codebook } from "@surgkit/datasets";
import type { AnswerRow } from "@surgkit/eval";
import { findingOf, yesOrNo } from "./grade.js";
import type { StoredKind } from "./record.js";
import { judgeKinds, LEAST_ACCURACY, wouldAnswer, type GradedRow, type KindResult } from "./rule.js";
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

/** One kind may be asked of single frames and of minutes, and being right about the first says nothing of the second. */
function longestTrusted(pairs: readonly Pair[], result: KindResult): number {
  const lengthOf = ({ row: { span, duration = 0 } }: Pair): number => (span ? span.to - span.from : duration);
  const sure = pairs.filter(({ graded }) => wouldAnswer([result], graded)).sort((a, b) => lengthOf(a) - lengthOf(b));
  let [surplus, best, longest] = [0, -Infinity, 0];
  for (const [length, own] of groupBy(sure, lengthOf)) {
    surplus += own.filter(({ graded }) => graded.right).length - LEAST_ACCURACY * own.length;
    if (surplus > best - 1e-9) [best, longest] = [surplus, length];
  }
  // A few long ones that went well prove little.
  return sure.length === 0 ? 0 : Math.min(longest, lengthOf(sure[Math.floor(0.9 * (sure.length - 1))]!));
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
    const frames = pairs.flatMap(({ row }) => row.frames?.length ?? []);
    return {
      ...result,
      kind: findingOf(pairs[0]!.row, codebook) ? result.kind : wordings[0]!,
      wordings,
      words: recurring(pairs, gradedWords, String).sort(),
      seconds: longestTrusted(pairs, result),
      fewestFrames: frames.length > 0 ? frames.reduce((a, b) => Math.min(a, b)) : undefined,
    };
  });
}
