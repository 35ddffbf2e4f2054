// Whether two questions ask the same. Only words that are known to change nothing are dropped, and the rest must agree in
// order, so a word that this file does not know always makes another question.
import type { Codebook } from "@surgkit/datasets";

const SEEN = "see|seen|visible|shown?|shows|appears?|appeared|present|in view|on screen|comes? into view";
const FOOTAGE = "video|recording|footage|segment";

/** Applied in order, to lower-case words between single spaces. */
const REWRITES: [pattern: RegExp, replacement: string][] = [
  [/^(?:please )?(?:(?:can|could|would) you (?:please )?(?=list|name|tell|identify))?(?:tell me )?| please$/g, ""],
  // Only the first, since "what does the hook do" does not ask what the hook is.
  [/\b(?:do|does|did) /, ""],
  [/^what s\b/, "what is"],
  [/^(?:what|which|list|name|identify)\b(?: (?:are|is))?(?: (?:all|every|each)(?: of)?\b)?/, "which"],
  [/\b(?:surgical |laparoscopic )?(?:instruments?|tools?)\b/g, "instrument"],
  [/\b(?:current )?(?:surgical )?(?:phase|stage)\b(?: of the (?:operation|surgery|procedure)\b)?/g, "phase"],
  [new RegExp(`\\bcan (?=.*\\b(?:${SEEN})\\b)`), ""],
  // An instrument can be in view and idle, so only a list of them takes the one for the other.
  [/^(which (?:the )?instrument\b.*?) (?:(?:the surgeon|they) (?:use|using)|(?:being )?used|in use)\b/, "$1"],
  [
    new RegExp(
      `\\b(?:in |during )?(?:(?:this|the) (?:${FOOTAGE})|this clip|(?<=in )(?:this|the) (?:scene|view))\\b`,
      "g",
    ),
    "",
  ],
  [new RegExp(`\\b(?:(?:you|we|i) see|(?:be )?(?:${SEEN}))\\b`, "g"), ""],
  [/\b(?:at any (?:point|time)|ever|here|there|this|that)\b/g, ""],
  [/\b(?:is|are|was|were|the|a|an|any)\b/g, ""],
];

/** Its words, numbers and symbols, without case or ordinary punctuation. */
export const wordsOf = (text: string): string[] =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+|[^\s.,;:?!'"‘’“”()*_-]/gu) ?? [];

/** The same for ordinary rewordings of a question, such as "Which instruments appear?" and "List the tools in view". */
export function gistOf(question: string): string {
  // The patterns' word boundaries know only ASCII, so other letters are spelt out as a word's own characters.
  const plain = wordsOf(question)
    .join(" ")
    .replace(/[^ -~]/gu, (character) => `_${character.codePointAt(0)!}_`);
  const gist = REWRITES.reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), plain);
  const spaced = gist.trim().replace(/ +/g, " ") || plain;
  return spaced.replace(/_(\d+)_/g, (_, code: string) => String.fromCodePoint(Number(code)));
}

/**
 * As `gistOf`, but an instrument is the same under each of its names, as the clipper is the clip applier. Other findings'
 * synonyms are too loose for that: "clips" may stand for "clipping".
 */
export function gistWith({ findings }: Codebook): (question: string) => string {
  const names = findings
    .flatMap(({ name, synonyms = {} }) => (/^(instrument|tool)s?$/i.test(name) ? Object.entries(synonyms) : []))
    .flatMap(([value, others]) => [value, ...others].map((name) => ({ words: wordsOf(name), value })))
    .filter(({ words }) => words.length > 0)
    .sort((a, b) => b.words.length - a.words.length);
  return (question) => {
    const [words, renamed] = [wordsOf(question), [] as string[]];
    for (let at = 0; at < words.length;) {
      const name = names.find((own) => own.words.every((word, i) => words[at + i] === word));
      renamed.push(name?.value ?? words[at]!);
      at += name?.words.length ?? 1;
    }
    return gistOf(renamed.join(" "));
  };
}
