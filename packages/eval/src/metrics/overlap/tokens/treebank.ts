import { splitSentences, type SentenceWords } from "./sentences.js";
import { splitWords } from "./whitespace.js";

const WORD = String.raw`[\p{L}\p{N}_]`;
const OPENING_APOSTROPHE =
  /(?<![\p{L}\p{M}\p{Nd}_])'(?=[\p{L}\p{M}\p{Nd}_])(?!(?:re|ve|ll|[mtsdn])(?![\p{L}\p{M}\p{Nd}_]))/giu;
/** Two words that are written as one. */
const FUSED = /cannot|d'ye|gimme|gonna|gotta|lemme|more'n|wanna|'tis|'twas/i;
const FUSED_PARTS = new RegExp(
  `(?<!${WORD})(can(?=not)|d(?='ye)|[gl][ie]m(?=me)|go(?:n(?=na)|t(?=ta))|more(?='n)|wan(?=na\\s))(not|'ye|me|[nt]a|'n)(?!${WORD})`,
  "giu",
);

function separateQuotes(sentence: string): string {
  return sentence
    .replace(/[«“‘„]|``?/g, " $& ")
    .replace(/^"/, " `` ")
    .replace(/([ ([{<])(?:"|'')/g, "$1 `` ")
    .replace(OPENING_APOSTROPHE, "' ");
}

function separatePunctuation(sentence: string): string {
  return sentence
    .replace(/([^.])\.([\])}>"'»”’ ]*)$/, "$1 . $2 ")
    .replace(/([:,])(\P{Nd}|$)/gu, " $1 $2")
    .replace(/[:,]$|\.{2,}|[;@#$%&?!\u2012-\u2015]/g, " $& ")
    .replace(/([^'])' /g, "$1 ' ")
    .replace(/[*[\](){}<>»”’]|--/g, " $& ")
    .replace(/''|"/g, " '' ");
}

function separateClitics(sentence: string): string {
  const split = `${sentence} `
    .replace(/([^'\s])('[smdSMD]?)\s/g, "$1 $2 ")
    .replace(/([^'\s])('ll|'LL|'re|'RE|'ve|'VE|n't|N'T)\s/g, "$1 $2 ");
  return FUSED.test(split) ? split.replace(FUSED_PARTS, " $1 $2 ").replace(/(?<!\S)('t)(is|was)\b/gi, "$1 $2 ") : split;
}

/** The tokens of NLTK's `word_tokenize`, in lower case. */
export function treebankTokens(text: string, words: SentenceWords): string[] {
  const sentences = splitSentences(text, words);
  const spaced = sentences.map((sentence) => separateClitics(separatePunctuation(separateQuotes(sentence))));
  return splitWords(spaced.join("").toLowerCase());
}
