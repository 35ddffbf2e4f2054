// Where NLTK's English Punkt model ends sentences, which decides whether a full stop is a token of its own.
import { mapValues } from "../../../statistics/summary.js";
import { fromData } from "../data.js";

/**
 * Words in lower case, with `##number##` for any number. A full stop within one of the `pairs` ends nothing.
 * `common` words are seen without a capital. `openers` begin a sentence when they have one, and `lowerOpeners` may without.
 */
type WordList = "abbreviations" | "pairs" | "common" | "openers" | "lowerOpeners";
export type SentenceWords = Record<WordList, Set<string>>;

export const loadSentenceWords = fromData("sentence-words", (lists: Record<WordList, string[]>): SentenceWords =>
  mapValues(lists, (list) => new Set(list)),
);

const NUMBER = "##number##";
const BREAKERS = String.raw`[)";}\]*:@'({[‘’“”«»?!]`;
const RUN = String.raw`-{2,}|\.{2,}`;
/** A sentence may end at the last such mark of a word. */
const CANDIDATE = new RegExp(String.raw`[.?!](?=(${BREAKERS}|\s+\S+))`, "y");
const PIECE = new RegExp(String.raw`${RUN}|[^\s("\x60{[:;&#*@)}\],-]\S*?(?=,?(?:\s|$|${BREAKERS}|${RUN}))|\S`, "g");
/** Closing quotes and brackets stay with the sentence before them. */
const CLOSERS = /\s*["')\]}‘’“”«»]+?(?=\s|--|$)/y;

function isAbbreviation(body: string, { abbreviations }: SentenceWords): boolean {
  return body.endsWith(".") || abbreviations.has(body) || abbreviations.has(body.slice(body.lastIndexOf("-") + 1));
}

/** A piece as the lists spell it. */
function listKey(piece: string): string {
  return /^-?[.,]?\d[\d,.-]*$/.test(piece) ? NUMBER : piece;
}

function endsSentence(piece: string, next: string, words: SentenceWords): boolean {
  if (!piece.endsWith(".")) return piece === "?" || piece === "!";
  const body = piece.slice(0, -1).toLowerCase();
  const lowered = next.toLowerCase();
  const stopped = lowered.endsWith(".") && !isAbbreviation(lowered.slice(0, -1), words);
  const following = listKey(stopped ? lowered.slice(0, -1) : lowered);
  if (words.pairs.has(`${listKey(body)} ${following}`)) return false;
  const initial = /^[\p{L}_]$/u.test(body);
  const capital = /^\p{Lu}/u.test(next);
  if (isAbbreviation(body, words)) return !initial && capital && words.openers.has(following);
  if (!initial && listKey(body) !== NUMBER) return true;
  if (capital) return !initial || words.common.has(following);
  return /^\p{Ll}/u.test(next) ? words.lowerOpeners.has(following) : !/^[;:,.!?]$/.test(next);
}

/** Each word that might end a sentence: its text with what follows, and where that sentence would end. */
function* candidates(text: string): Generator<{ context: string; end: number }> {
  for (const { 0: word, index: start } of text.matchAll(/(?<!\S)[^\s.?!]*[.?!]\S*/g)) {
    const mark = [...word.matchAll(/[.?!]/g)].findLast(({ index }) => {
      CANDIDATE.lastIndex = start + index;
      return CANDIDATE.test(text);
    });
    if (!mark) continue;
    CANDIDATE.lastIndex = start + mark.index;
    yield { context: word.slice(0, mark.index + 1) + CANDIDATE.exec(text)![1]!, end: start + mark.index + 1 };
  }
}

export function splitSentences(text: string, words: SentenceWords): string[] {
  const sentences: string[] = [];
  let start = 0;
  const cut = (end: number): void => {
    const sentence = text.slice(start, end);
    sentences.push(start === 0 ? sentence.trimEnd() : sentence.trim());
    start = end;
  };
  for (const { context, end } of candidates(text)) {
    const pieces = context.match(PIECE)!;
    if (!pieces.some((piece, i) => i + 1 < pieces.length && endsSentence(piece, pieces[i + 1]!, words))) continue;
    CLOSERS.lastIndex = end;
    cut(CLOSERS.test(text) ? CLOSERS.lastIndex : end);
  }
  cut(text.length);
  return sentences;
}
