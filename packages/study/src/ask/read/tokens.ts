// Gives every word of a question a meaning, or marks it as unknown.
import { distinct } from "@surgkit/base/internal";
import type { Term } from "../query.js";
import type { Name, Names } from "./names.js";
import { NUMBER_WORDS, numeralAt, type Numeral } from "./numbers.js";
import { MEANINGS, type Split, type WordTag } from "./phrases.js";
import { isSlipOf, splitWords, type Word } from "./split.js";

export type Tag = WordTag | Numeral["tag"] | "term" | "task" | "ambiguous" | "untracked" | "unknown";

export interface Token extends Word {
  tag: Tag;
  value?: number;
  /** One for a `term` or a `task`, and several for what is `ambiguous`. */
  terms?: Term[];
  /** It was named by a loose word, or a part of its name. */
  loose?: boolean;
  /** It follows "was", "did" or the like. */
  afterAux?: boolean;
  /** The last word before it that has no token, as "any" or "different". "The" does not count. */
  lead?: string;
}

/** Tags with spaces between. A misspelt one does not compile. */
export type Tags<Text extends string> = Split<Text> extends Tag ? Text : never;

export const is = <Text extends string>(token: Token | undefined, tags: Tags<Text>): boolean =>
  token !== undefined && ` ${tags} `.includes(` ${token.tag} `);

export const has = <Text extends string>(tokens: readonly Token[], tags: Tags<Text>): boolean =>
  tokens.some((own) => is<Text>(own, tags));

export const isPlural = (token: Token | undefined): boolean => token?.text.endsWith("s") ?? false;

export const termOf = ({ terms }: Token): Term => terms![0]!;

/** A class that the question did not spell out, in the place of another token. */
export const termToken = (term: Term, place: Word = { text: "", from: 0, to: 0 }): Token => ({
  ...place,
  text: "",
  tag: term.task === undefined ? "operation" : "term",
  terms: [term],
});

const GRAMMAR_WORDS = new Set([...[...MEANINGS.keys()].flatMap((phrase) => phrase.split(" ")), ...NUMBER_WORDS]);
const TAG_QUESTION = /,\s*(right|correct|yes|no|(was|were|is|did)(n['’]?t)? (it|they|there|we))\W*$/i;
const LONGEST_PHRASE = 8;
/** Real words that are one slip from a known one. */
const NO_SLIPS = new Set("form stared staring insight expect precise trail loose".split(" "));

function corrected(word: string, names: Names): string {
  const isKnown = GRAMMAR_WORDS.has(word) || names.words.has(word);
  if (isKnown || names.words.has(word.replace(/s$/, "")) || NO_SLIPS.has(word) || /\d/.test(word)) return word;
  const alike = (words: Set<string>): string[] => [...words].filter((own) => own[0] === word[0]);
  const own = alike(names.words);
  const near = [...alike(GRAMMAR_WORDS), ...own, ...own.map((one) => `${one}s`)].filter((one) => isSlipOf(word, one));
  const meanings = near.map((one) => MEANINGS.get(one)?.join() ?? one.replace(/s$/, ""));
  return distinct(meanings).length === 1 ? near[0]! : word;
}

function named(all: readonly Name[], task?: string): Pick<Token, "tag" | "terms" | "loose"> {
  const names = task === undefined ? all : all.filter((own) => own.task === task);
  const distance = Math.min(...names.map((own) => own.distance));
  const nearest = names.filter((own) => own.distance === distance && own.task !== undefined);
  const terms = [...new Map(nearest.map((own) => [JSON.stringify([own.task, own.label]), own])).values()].map(
    ({ task: own, label }): Term => ({ task: own, ...(label !== undefined && { label }) }),
  );
  if (terms.length !== 1) return { tag: terms.length === 0 ? "untracked" : "ambiguous", terms };
  return { tag: terms[0]!.label === undefined ? "task" : "term", terms, loose: distance > 1 };
}

/** A class beside its task's name, as in "the clipping phase" or "the phase of clipping", is one term. */
function nameAt(
  words: readonly string[],
  names: Names,
): (Pick<Token, "tag" | "terms" | "loose"> & { length: number }) | undefined {
  const first = names.match(words);
  if (!first) return undefined;
  const alone = named(first.names);
  const glue =
    /^(of the|of|called|named)\b/.exec(words.slice(first.length, first.length + 2).join(" "))?.[0].split(" ").length ??
    0;
  const second = alone.tag === "task" && glue === 0 ? undefined : names.match(words.slice(first.length + glue));
  if (second) {
    const [task, classes] =
      alone.tag === "task" ? [alone, second] : [glue === 0 ? named(second.names) : undefined, first];
    const own = classes.names.filter(({ label }) => label !== undefined);
    const both = task?.tag === "task" ? named(own, task.terms![0]!.task) : undefined;
    if (both?.terms?.length) return { ...both, loose: false, length: first.length + glue + second.length };
  }
  return { ...alone, length: first.length };
}

function phraseAt(words: readonly string[]): { tags: readonly Tag[]; length: number } | undefined {
  for (let length = Math.min(words.length, LONGEST_PHRASE); length > 0; length--) {
    const tags = MEANINGS.get(words.slice(0, length).join(" "));
    if (tags) return { tags, length };
  }
  return undefined;
}

/** How many words spell the operation's own name, as "video 1" does that of `video01`. */
function ownNameAt(words: readonly string[], operation: string): number {
  const bare = (word: string): string => word.replace(/^0+(?=\d)/, "");
  const own = splitWords(operation).map(({ text }) => bare(text));
  const isNumbered = own.length === 2 && /^\d+$/.test(own[1]!) && MEANINGS.get(words[0]!)?.[0] === "operation";
  const isSame = own.every((word, i) => bare(words[i] ?? "") === word || (isNumbered && i === 0));
  return isSame && own.length > 1 ? own.length : 0;
}

/** A class that is named like a common word needs its task's name beside it, or a place where that word would say nothing. */
function winsTie(tags: readonly Tag[], before: readonly string[], next: string | undefined): boolean {
  const lead = before.findLast((word) => word !== "the");
  const isIdle = /^(filler|occur|use|see|appear|total|whole)$/.test(tags.join());
  const isPlaced = lead === "during" || lead === "in";
  return (isPlaced && (next === undefined || MEANINGS.get(next)?.[0] === "aux")) || (isIdle && before.at(-1) === "the");
}

/** The longest reading wins. */
function readAt(
  texts: readonly string[],
  at: number,
  names: Names,
  operation: string,
): { tokens: Partial<Token>[]; length: number } {
  const words = texts.slice(at, at + 24);
  const [phrase, numeral, name] = [phraseAt(words), numeralAt(words), nameAt(words, names)];
  const isName =
    name?.tag === "term" &&
    phrase?.length === name.length &&
    winsTie(phrase.tags, texts.slice(0, at), words[name.length]);
  const options = [
    { length: ownNameAt(words, operation), tokens: [{ tag: "operation" as const }] },
    phrase && { length: isName ? 0 : phrase.length, tokens: phrase.tags.map((tag) => ({ tag })) },
    numeral && {
      length: numeral.length,
      tokens: [
        numeral.tag === "ordinal" && numeral.value === 1
          ? { tag: "first" as const }
          : { tag: numeral.tag, value: numeral.value },
      ],
    },
    name && { length: name.length, tokens: [{ tag: name.tag, terms: name.terms, loose: name.loose }] },
    { length: 1, tokens: [{ tag: "unknown" as const }] },
  ];
  return options.filter((own) => own !== undefined).reduce((best, own) => (own.length > best.length ? own : best));
}

/** One token for each word or phrase, also for "the" and "please". */
export function tokenize(question: string, names: Names, operation: string): Token[] {
  const words = splitWords(question.replace(TAG_QUESTION, ""));
  const texts = words.map(({ text }) => corrected(text, names));
  const tokens: Token[] = [];
  for (let at = 0; at < words.length;) {
    const { tokens: found, length } = readAt(texts, at, names, operation);
    const word = { ...words[at]!, text: texts.slice(at, at + length).join(" "), to: words[at + length - 1]!.to };
    tokens.push(...found.map((own) => ({ ...word, ...own }) as Token));
    at += length;
  }
  return tokens;
}
