import { splitWords } from "./whitespace.js";

/** In this order, so `&amp;lt;` ends as `<`. */
const MARKUP = Object.entries({ "<skipped>": "", "-\n": "", "&quot;": '"', "&amp;": "&", "&lt;": "<", "&gt;": ">" });

/** The tokens of mteval-v13a, sacreBLEU's default: case and punctuation stay, and numbers keep their points and commas. */
export function mtevalTokens(text: string): string[] {
  const plain = MARKUP.reduce((rest, [markup, meaning]) => rest.replaceAll(markup, meaning), text.trimEnd());
  return splitWords(
    ` ${plain} `
      .replace(/[!-&(-+/:-@[-`{-~]/g, " $& ")
      .replace(/(\D)([.,])/g, "$1 $2 ")
      .replace(/([.,])(\D)/g, " $1 $2")
      .replace(/(\d)-/g, "$1 - "),
  );
}
