import type { Codebook, Finding } from "@surgkit/datasets";
import { clausesOf, stemsOf, type Clause } from "./clauses.js";

/** Words that stand for a meaning. Where two terms overlap, the longer is the one meant. */
type Lexicon<Meaning> = { stems: string[]; meaning: Meaning }[];

function lexicon<Meaning>(entries: (readonly [terms: readonly string[], meaning: Meaning])[]): Lexicon<Meaning> {
  return entries
    .flatMap(([terms, meaning]) => terms.map((term) => ({ stems: stemsOf(term), meaning })))
    .filter(({ stems }) => stems.length > 0)
    .sort((a, b) => b.stems.length - a.stems.length);
}

function mentions<Meaning>(clause: Clause, terms: Lexicon<Meaning>): { meaning: Meaning; denied: boolean }[] {
  const found: { meaning: Meaning; denied: boolean }[] = [];
  for (let at = 0; at < clause.stems.length; at++) {
    const term = terms.find(({ stems }) => stems.every((stem, i) => clause.stems[at + i] === stem));
    if (!term) continue;
    found.push({ meaning: term.meaning, denied: clause.denies(at, at + term.stems.length) });
    at += term.stems.length - 1;
  }
  return found;
}

const termsOf = ({ synonyms = {} }: Finding, value: string): string[] => [
  value,
  ...(Object.hasOwn(synonyms, value) ? synonyms[value]! : []),
];

/** What an answer may call it: "cystic plate" as well as "cystic plate criterion". */
const subjectsOf = ({ name, title = name }: Finding): string[] => [name, title, title.replace(/ criterion$/i, "")];

/** Present or not, as against a choice between two things. */
export const isYesOrNo = ({ scale, multiple }: Finding): boolean =>
  !multiple && scale.length === 2 && /^(?:no|not|none|absent|false|0|unmet|negative)(?![\p{L}\d])/iu.test(scale[0]!);

/** Returns the values that an answer gives, or null if it commits itself to none. */
export type Reader = (answer: string, question?: string) => string[] | null;

const MET = ["achieved", "met", "satisfied", "fulfilled", "obtained"];
const UNMET = [
  "unmet",
  "unachieved",
  "partial",
  "partially achieved",
  "partly achieved",
  "partially met",
  "partly met",
];
const SEEN = ["present", "it is visible", "it is seen", "it is used"];
const UNSEEN = ["absent", "it is not", "there is none"];
/** A "yes" to such a question is a "no" to the finding. */
const NEGATIVE_QUESTION = /\b(?:absent|absence|unmet|free (?:of|from)|without|missing|lack\w*)\b/i;

const agreed = <T>(votes: readonly T[]): T | undefined => (new Set(votes).size === 1 ? votes[0] : undefined);

function yesOrNoReader(finding: Finding, { findings }: Codebook): Reader {
  const [absent, present] = finding.scale as [string, string];
  const isCriterion = finding.kind === "cvs";
  const stated = (value: string): string[] => termsOf(finding, value).filter((term) => !/^(?:yes|no|0|1)$/i.test(term));
  const verdicts = lexicon([
    [[...stated(present), ...(isCriterion ? MET : SEEN)], true],
    [[...stated(absent), ...(isCriterion ? UNMET : UNSEEN)], false],
  ]);
  const others = findings.filter(({ name }) => name !== finding.name).flatMap(subjectsOf);
  const subjects = lexicon([
    [subjectsOf(finding), true],
    [others, false],
  ]);

  function vote(clause: Clause, subject: { denied: boolean } | undefined): boolean | undefined {
    const said = agreed(mentions(clause, verdicts).map(({ meaning, denied }) => meaning !== denied));
    // To name a criterion is not to say that it was met, whereas to name bleeding is to report it.
    if (isCriterion) return said ?? (subject && clause.negative ? false : undefined);
    return subject ? !subject.denied && said !== false : said;
  }

  return (answer, question = "") => {
    const clauses = clausesOf(answer);
    const [first] = clauses;
    const reply =
      first?.stems[0] === "yes" && !first.doubtful ? true : first?.stems.join() === "no" ? false : undefined;
    if (reply !== undefined) return [reply !== NEGATIVE_QUESTION.test(question) ? present : absent];
    const [named, unnamed]: [boolean[], boolean[]] = [[], []];
    for (const clause of clauses.filter(({ doubtful }) => !doubtful)) {
      const about = mentions(clause, subjects);
      const own = about.find(({ meaning }) => meaning);
      const said = own || about.length === 0 ? vote(clause, own) : undefined;
      if (said !== undefined) (own ? named : unnamed).push(said);
    }
    const verdict = agreed(named.length > 0 ? named : unnamed);
    return verdict === undefined ? null : [verdict ? present : absent];
  };
}

function choiceReader(finding: Finding, { findings }: Codebook): Reader {
  // The "clip" of "clip applier" is no action, so other findings' longer terms take their words away.
  const foreign = findings.flatMap((other) =>
    other.multiple ? other.scale.flatMap((value) => termsOf(other, value)) : [],
  );
  const values = lexicon<string | null>([
    ...finding.scale.map((value) => [termsOf(finding, value), value] as const),
    [foreign, null],
  ]);
  const nothing = lexicon([[[...subjectsOf(finding), "tool", "any", "none", "nothing"], true]]);
  return (answer) => {
    const clauses = clausesOf(answer).filter(({ doubtful }) => !doubtful);
    const found = clauses.flatMap((clause) => mentions(clause, values)).filter(({ meaning }) => meaning !== null);
    const affirmed = new Set(found.filter(({ denied }) => !denied).map(({ meaning }) => meaning));
    const chosen = finding.scale.filter((value) => affirmed.has(value));
    if (!finding.multiple) return chosen.length === 1 ? chosen : null;
    const saysNone =
      found.length > 0 ||
      clauses.some((clause) =>
        clause.negative ? mentions(clause, nothing).length > 0 : clause.stems.includes("idle"),
      );
    return chosen.length > 0 || saysNone ? chosen : null;
  };
}

/** Reads English answers about one finding, by the words of its scale and their synonyms. */
export const ruleReader = (finding: Finding, codebook: Codebook): Reader =>
  isYesOrNo(finding) ? yesOrNoReader(finding, codebook) : choiceReader(finding, codebook);

/** Returns a function that finds the one finding that a question names. */
export function subjectFinder(findings: readonly Finding[]): (question: string) => Finding | undefined {
  const subjects = lexicon(findings.map((finding) => [subjectsOf(finding), finding]));
  return (question) =>
    agreed(
      clausesOf(question.replaceAll("?", ".")).flatMap((clause) =>
        mentions(clause, subjects).map(({ meaning }) => meaning),
      ),
    );
}
