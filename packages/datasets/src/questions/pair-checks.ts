// What any pair must pass, whoever worded it.
import type { Finding } from "../records/codebook.js";
import type { Question } from "../records/question.js";

export type Pair = Pick<Question, "question" | "reference">;

/** A label, with the finding that it names. */
export interface ResolvedLabel {
  finding: Finding;
  values: readonly string[];
}

export function resolveLabel(label: Question["label"], findings: readonly Finding[]): ResolvedLabel | undefined {
  const finding = label && findings.find(({ name }) => name === label.finding);
  return finding && { finding, values: label.values };
}

/** Words alone, with a space at each end, so that `includes` matches whole words. */
const wordsOf = (text: string): string =>
  ` ${text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim()} `;

export const meansAbsent = (value: string): boolean => /^(absent|no|none|nil|0|false|not .+)$/i.test(value);

export const isYesOrNo = ({ scale, multiple }: Finding): boolean =>
  !multiple && scale.length === 2 && meansAbsent(scale[0]!);

function valuesIn(text: string, { scale, synonyms = {} }: Finding): string[] {
  // Here "clip" is the video, not the verb.
  const words = wordsOf(text).replace(/ (this|the|video) clip (?!appli)/g, " video ");
  const spellings = (value: string): string[] => [value, ...(Object.hasOwn(synonyms, value) ? synonyms[value]! : [])];
  return scale.filter((value) => spellings(value).some((spelling) => words.includes(wordsOf(spelling))));
}

const PRESUMES = /^ (why|how come|given|since|now that) | (explain|say|describe) why (?!or why not)/;

/** Whether the question holds its answer, names the right class and no wrong one, or takes a yes or no for granted. */
export function givesAway({ question, reference }: Pair, resolved?: ResolvedLabel): boolean {
  const [asked, answer] = [wordsOf(question), wordsOf(reference)];
  if (resolved && isYesOrNo(resolved.finding)) return PRESUMES.test(asked);
  const named = resolved ? valuesIn(question, resolved.finding) : [];
  if (resolved && named.length > 0) return named.every((value) => resolved.values.includes(value));
  return answer.trim() !== "" && asked.includes(answer) && !asked.includes(" or ");
}

/** Whether an answer plainly states its label: a leading yes or no, or else every class by name. */
export function statesLabel(reference: string, { finding, values }: ResolvedLabel): boolean {
  if (isYesOrNo(finding)) return wordsOf(reference).startsWith(values[0] === finding.scale[0] ? " no " : " yes ");
  const named = valuesIn(reference, finding);
  if (!values.every((value) => named.includes(value))) return false;
  return finding.name !== "instrument" || named.length === values.length;
}
