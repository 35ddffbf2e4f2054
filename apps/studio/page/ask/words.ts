// A study's answers name remedies for someone at a terminal. These are the studio's.
import { plainText } from "../../src/board/plain.js";

const REMEDIES: [RegExp, string][] = [
  // Its tag says so.
  [/^This is not established\. /, ""],
  [
    /No labels or timeline say what happens in this recording\. With either,/,
    "Nobody has labelled this operation, and no model has predicted it. Label it, or train a model. Then",
  ],
  [/To have this computed, give as the labels a mapping.*?with that finding\./, "Label it here to have this computed."],
  [
    /, label what it asks about, or add your word for a class to the codebook\./,
    " in the classes' own names, or label what it asks about.",
  ],
  [/ An adapter from "surgkit train".*?tested it\./, " Watch the footage to check them."],
  [/ Test it on questions like this one with "surgkit validate"\./, " Watch the footage to check them."],
  [/Give labels or a timeline that cover the span\./, "Label that span first."],
  [/cut off at the limit of \d+ tokens/, "cut off, since it was too long"],
  [/ If that was cut off, allow it more tokens\./, " Ask for less at a time."],
];

export const inStudioWords = (text: string): string =>
  plainText(REMEDIES.reduce((said, [pattern, remedy]) => said.replace(pattern, remedy), text));
