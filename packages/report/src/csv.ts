// CSV for spreadsheets. A cell that one would run as a formula gets an apostrophe, and the file gets a byte-order mark,
// without which Excel misreads accents.
import { writeAtomically } from "@surgkit/base/internal";
import { stringify } from "csv-stringify/sync";

export type CsvCell = string | number | boolean | null | undefined;

/** For results, which nothing reads back. */
export function formatCsv(rows: unknown[][]): string {
  // Spreadsheets that trim a cell would find the formula behind a leading space.
  const cast = { string: (cell: string) => cell.trim() };
  return stringify(rows, { cast, escape_formulas: true, bom: true, quoted_match: /[;\t\r]/ });
}

/** Text that already has our apostrophe gets one more, so that taking one off always restores it. */
const FORMULA = /^'*[=+\-@\t\r]/;

/** For a table that people edit and Surgkit reads back: `unescapeFormula` restores each cell. */
export function writeEditableCsv(
  file: string,
  header: readonly string[],
  rows: Iterable<readonly CsvCell[]>,
): Promise<void> {
  const cast = {
    string: (cell: string) => (FORMULA.test(cell) ? { value: `'${cell}`, quoted: true } : cell),
    boolean: String,
  };
  return writeAtomically(file, stringify([header, ...rows], { cast, bom: true, quoted_match: /^ | $|[\r\ufeff]/ }));
}

export const unescapeFormula = (cell: string): string =>
  cell.startsWith("'") && FORMULA.test(cell) ? cell.slice(1) : cell;
