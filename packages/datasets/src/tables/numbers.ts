import { distinct } from "@surgkit/base/internal";

export type DecimalMark = "." | ",";

const MARKS = [".", ","] as const;

/** A number with one decimal mark, whose thousands may be marked by the other, a space or an apostrophe. */
const spelling = (mark: string, other: string): RegExp =>
  new RegExp(
    `^[+-]?(?:[1-9]\\d{0,2}([${other} '’])\\d{3}(?:\\1\\d{3})*|\\d+|(?=[${mark}]\\d))(?:[${mark}]\\d*)?(?:e[+-]?\\d+)?$`,
    "i",
  );
const SPELLINGS = { ".": spelling(".", ","), ",": spelling(",", ".") };

/** The value of `text` if `mark` is the decimal mark, or undefined if it is then no number. */
export function readNumber(text: string, mark: DecimalMark): number | undefined {
  const plain = text.normalize("NFKC").replace("−", "-");
  const match = SPELLINGS[mark].exec(plain);
  const value = match && Number((match[1] ? plain.replaceAll(match[1], "") : plain).replace(",", "."));
  return value !== null && Number.isFinite(value) ? value : undefined;
}

/** The decimal marks under which `text` is a number. */
export const marksOf = (text: string): DecimalMark[] => MARKS.filter((mark) => readNumber(text, mark) !== undefined);

/** The marks that cells such as `0,5` or `1234.5` prove. `1.234` proves neither. */
export function provenMarks(cells: readonly string[]): DecimalMark[] {
  return distinct(cells.map(marksOf).flatMap((marks) => (marks.length === 1 ? marks : [])));
}
