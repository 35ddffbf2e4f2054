// Validation graded a reply's verdict alone, so whatever a reply adds to that is no better than a guess.
import type { Codebook } from "@surgkit/datasets";
import { list, plainName } from "@surgkit/datasets/internal";
import { isYesOrNo, ruleReader } from "@surgkit/eval/internal";
import { yesOrNo } from "./grade.js";
import type { StoredKind } from "./record.js";
import { wordsOf } from "./wording.js";

interface Claim {
  /** The reply itself, unless it says more. */
  text: string;
  value: boolean | string | string[] | null;
  saysMore: boolean;
}

/** With these, a verdict makes a sentence and claims nothing further. */
const PLAIN = wordsOf(`yes no not none the a an and of in it this there is are was were has been can be does do
  seen see i visible view appear appears shows present absent evidence achieved met video operation`);

/** The part of a reply that is like what was graded, if any is. */
export function claimOf(reply: string, question: string, kind: StoredKind, codebook: Codebook): Claim | undefined {
  const usesOnly = (...known: string[]): boolean => {
    const [allowed, words] = [new Set([question, ...known].flatMap(wordsOf)), wordsOf(reply)];
    return words.length > 0 && words.every((word) => allowed.has(word));
  };
  const whole = reply.trim().replace(/(?<![.!?])$/, ".");
  const claim = (value: Claim["value"], verdict: string, terms: string[]): Claim =>
    usesOnly(...PLAIN, ...terms) ? { text: whole, value, saysMore: false } : { text: verdict, value, saysMore: true };

  const finding = codebook.findings.find(({ name }) => name === kind.kind);
  if (finding) {
    const values = ruleReader(finding, codebook)(reply, question);
    if (!values) return undefined;
    const { name, title = plainName(name), scale, multiple, synonyms = {} } = finding;
    const value = multiple ? values : isYesOrNo(finding) ? values[0] === scale[1] : values[0]!;
    const named = values.map(plainName);
    return claim(value, `For ${title}, the model says: ${named.length > 0 ? list(named) : "none"}.`, [
      title,
      ...named,
      ...values,
      ...Object.entries(synonyms).flatMap(([own, others]) => (values.includes(own) ? others : [])),
    ]);
  }
  const isYes = kind.words.includes("yes") ? yesOrNo(reply) : undefined;
  if (isYes !== undefined) return claim(isYes, isYes ? "Yes." : "No.", []);
  const isLikeThem = yesOrNo(reply) === undefined && wordsOf(reply).some((word) => kind.words.includes(word));
  return isLikeThem && usesOnly(...kind.words) ? { text: whole, value: null, saysMore: false } : undefined;
}
