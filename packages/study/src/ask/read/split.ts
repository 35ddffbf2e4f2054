// Cuts a question, or a class's name, into words.
import { SPELLINGS } from "./synonyms.js";

export interface Word {
  text: string;
  /** Its place in the question. */
  from: number;
  to: number;
  afterComma?: boolean;
  /** Of the "not" in "wasn't". */
  contracted?: boolean;
}

const WORD =
  /\d+(?::\d\d){1,2}(?:\.\d+)?|\d+(?:st|nd|rd|th)\b|\d*\.?\d+|(?:\p{Lu}?[\p{Ll}\p{M}]+|[\p{Lu}\p{Lo}\p{Lm}\p{M}]+(?!\p{Ll}))(?:['’]\p{L}+)?|\S/gu;
const CONTRACTION = /^(is|was|were|are|did|does|do|has|have|had)n'?t$/;

export function splitWords(text: string): Word[] {
  const words: Word[] = [];
  let afterComma = false;
  for (const { 0: written, index: from } of text.matchAll(WORD)) {
    const word = written.normalize("NFKC").toLowerCase().replace("’", "'").replace(/[–—]/, "-");
    const [place, last] = [{ from, to: from + written.length }, words.at(-1)];
    // A hyphen joins words, and is a range or a sign before a number.
    if (/^[?!.,;:'"“”‘()_¿。？]$/.test(word) || (word === "-" && !/^\s*\d/.test(text.slice(place.to)))) {
      afterComma ||= /[,;:?]/.test(word);
      continue;
    }
    const [, stem = word, ending] = /^(.+)'(s|d|re|ve|m)$/.exec(word) ?? [];
    const verb = CONTRACTION.exec(word)?.[1];
    const joined = last && SPELLINGS.get(`${last.text} ${stem}`);
    if (joined) Object.assign(last, { text: joined, to: place.to });
    else words.push({ text: verb ?? SPELLINGS.get(stem) ?? stem, ...place, afterComma });
    if (verb) words.push({ text: "not", ...place, contracted: true });
    else if (ending === "d" && stem === "i") words.push({ text: "would", ...place });
    afterComma = false;
  }
  return words;
}

/** Whether one slip of the fingers, or a like-sounding letter, makes `typed` of `word`. Another consonant makes another word. */
export function isSlipOf(typed: string, word: string): boolean {
  if (typed[0] !== word[0] || Math.abs(typed.length - word.length) > 1) return false;
  let at = 0;
  while (at < word.length && typed[at] === word[at]) at++;
  const [a, b] = [typed.slice(at), word.slice(at)];
  const isSwap = a.length > 1 && a[0] === b[1] && a[1] === b[0] && a.slice(2) === b.slice(2);
  const undoubled = (own: string): string => own.replace(/(.)\1+/g, "$1");
  if (word.length >= 4 && (isSwap || undoubled(typed) === undoubled(word))) return true;
  // A short word is too near others, and another ending is another word.
  if (word.length < 6 || typed.startsWith(word)) return false;
  const isAlike = ["aeiouy", "cksz"].some((letters) => letters.includes(a[0]!) && letters.includes(b[0]!));
  return a.slice(1) === b || a === b.slice(1) || (isAlike && a.slice(1) === b.slice(1));
}
