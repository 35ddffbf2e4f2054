import type { Finding } from "../records/codebook.js";
import { tidy } from "../tables/cells.js";
import type { Row } from "../tables/row.js";

const plainText = (text: string): string =>
  tidy(text)
    .trim()
    .toLowerCase()
    .replace(/\s+|_|(?<=\p{L})-(?=\p{L})/gu, " ")
    .replace(/^(-?\d+)[.,]0{1,2}$/, "$1")
    .replace(/^(-?\d+),(\d{1,2})$/, "$1.$2");

/**
 * What two spellings of a value share: `Grade 1`, `grade1` and `grade 1.` do. Punctuation within it counts, and so does a
 * sign, since 1.5 is not 15 and "C+" is not "C-".
 */
export const valueKey = (text: string): string =>
  plainText(text.replace(/(?<=[^\s.,;:。])[\s.,;:。]+$/u, "").replace(/[\u2010\u2011]/g, "-")).replace(
    /(?<=\p{L})(?=\d)|(?<=\d)(?=\p{L})| +/gu,
    " ",
  );

/** The items of a cell. The first kind of separator that it holds is the only one, so items may hold a later kind. */
export function splitList(text: string, separators: readonly string[] = ["\n", "|", ";", ","]): string[] {
  const separator = separators.find((candidate) => text.includes(candidate));
  return (separator ? text.split(separator) : [text]).map((item) => item.trim()).filter(Boolean);
}

export function readYesOrNo(text: string): boolean | undefined {
  if (/^(y|yes|true|1|x|✓|✔)$/.test(valueKey(text))) return true;
  return /^(n|no|false|0)$/.test(valueKey(text)) ? false : undefined;
}

/** Each spelling of a finding's values, by its key, with the value that it stands for. */
export const spellingsOf = ({ scale, synonyms = {} }: Finding): [key: string, value: string][] => [
  ...scale.map((value): [string, string] => [valueKey(value), value]),
  ...Object.entries(synonyms).flatMap(([value, words]) =>
    words.map((word): [string, string] => [valueKey(word), value]),
  ),
];

/**
 * A name less what typing and spreadsheets change: its letter case, a number's leading zeros and grouped digits. It finds
 * the file that a cell names. Whether two ids are one person's, or one operation's, is for `idKey` to say.
 */
export const plainId = (text: string): string =>
  plainText(text.normalize("NFKC").replaceAll("\\", "/"))
    .replace(/^\d{1,3}([ ,.'’]\d{3})+$/, (grouped) => grouped.replace(/\D/g, ""))
    .replace(/^0+(?=\d+$)/, "");

/** Whether a cell says that there is no value, in words. */
export const saysUnknown = (text: string): boolean =>
  /^(n\/?a|n\.a\.|nan|null|unknown|not (assessed|applicable|available)|\?+)$/i.test(text);

/** The id in a cell, unless it is a placeholder, which would make one person of all who lack an id. */
export function personIn(row: Row, column: string | undefined): string | undefined {
  const text = column === undefined ? undefined : row.optional(column);
  if (text === undefined || saysUnknown(text) || /^[-–—]+$/.test(text)) return undefined;
  if (!/^\d[.,]\d+E\+\d+$/i.test(text)) return plainId(text);
  throw row.error(column!, "is an id that a spreadsheet has rounded", "Format the column as text, and enter it again.");
}
