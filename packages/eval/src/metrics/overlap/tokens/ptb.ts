import { memoize } from "../memoize.js";
import { RULES, SPACE } from "./ptb-rules.js";
import { LEADING_ABBREVIATION, NUMBERING_ABBREVIATION, TRAILING_ABBREVIATION } from "./ptb-words.js";

/** The COCO scorer means to drop brackets too, but looks for them in upper case after lowering them. */
const DROPPED = new Set(["", "''", "'", "``", "`", ".", "?", "!", ",", ":", "-", "--", "...", ";"]);

/** Most of any text: a word that no rule can lengthen or split, with any punctuation that is dropped after it. */
const PLAIN_WORD = new RegExp(
  String.raw`(?!(?:cannot|gonna|gotta|wanna|lemme|gimme)\b)([a-z]+)(?:[,;:]?|(\.)(?! \.)) ${SPACE}*`,
  "iy",
);
const ABBREVIATION = new RegExp(
  `^(?:[A-Za-z]|${LEADING_ABBREVIATION}|${TRAILING_ABBREVIATION}|${NUMBERING_ABBREVIATION})$`,
);

/** Several rules read to the end of a word before they fail, so an endless word would take quadratic time. */
const LONGEST_WORD = /[^ ]{300}(?=[^ ])/g;

const rulesFor = memoize((character) => RULES.filter(({ first }) => first.test(character)));

/** Adds the token that starts at `start`, if one does, and returns where to read on. */
function readToken(text: string, start: number, tokens: string[]): number {
  let longest = 0;
  let token = "";
  let spelling = "";
  for (const { pattern, spell } of rulesFor(text[start]!)) {
    pattern.lastIndex = start;
    if (!pattern.test(text) || pattern.lastIndex <= longest) continue;
    longest = pattern.lastIndex;
    pattern.lastIndex = start;
    token = pattern.exec(text)![1]!;
    spelling = spell(token);
  }
  if (!DROPPED.has(spelling)) tokens.push(spelling.toLowerCase());
  return start + (token.length || 1);
}

/**
 * The COCO caption scorer's tokens: Stanford's PTB tokens in lower case, less most punctuation.
 * A token such as "1 1/2" holds a no-break space.
 */
export function ptbTokens(raw: string): string[] {
  const text = `${raw
    .trimEnd()
    .replace(/[\n-\r\x85\u2028\u2029]/g, " ")
    .replace(LONGEST_WORD, "$& ")} `;
  const tokens: string[] = [];
  for (let at = 0; at < text.length;) {
    PLAIN_WORD.lastIndex = at;
    const match = PLAIN_WORD.exec(text);
    if (match && !(match[2] && ABBREVIATION.test(match[1]!))) {
      tokens.push(match[1]!.toLowerCase());
      at = PLAIN_WORD.lastIndex;
    } else at = readToken(text, at, tokens);
  }
  return tokens;
}
