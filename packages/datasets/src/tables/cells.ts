import { countEach } from "@surgkit/base/internal";

/** A row that is not empty, before anything is known of its meaning. */
export interface RawRow {
  cells: string[];
  line: number;
}

/** One way to read a file as a grid: a sheet of a workbook, or text cut at one separator. */
export interface Grid {
  /** A sheet's name. Absent for text. */
  sheet?: string;
  /** Absent for a sheet. */
  separator?: string;
  /** The first rows, in which the header is looked for. */
  head: RawRow[];
  /** Every row, from the top, in pages. */
  pages(): AsyncIterable<RawRow[]> | Iterable<RawRow[]>;
}

export const HEAD_ROWS = 200;

/** What two spellings of a name share, whatever their letter case, spaces and punctuation. */
export const nameKey = (name: string): string =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}]/gu, "") || name;

/** Composes accents, and makes no-break spaces plain. */
export const tidy = (text: string): string =>
  text
    .normalize()
    .replace(/[\u00a0\u2007\u202f]/g, " ")
    .replaceAll("\u200b", "");

export const isFilled = (cell: string): boolean => cell !== "";

/** A user's text as a message quotes it. */
export const quoted = (text: string): string => JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);

/** The most frequent value, and how often it occurs. The greater of two wins a tie. */
export function commonest(values: readonly number[]): { value: number; count: number } {
  const [value, count] = [...countEach(values)].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0] ?? [0, 0];
  return { value, count };
}
