import { writeAtomically } from "@surgkit/base/internal";
import Papa from "papaparse";

export type CsvCell = string | number | boolean | null | undefined;

/** A spreadsheet runs text that starts like this. Text that already has our apostrophe gets one more. */
const FORMULA = /^'*[=+\-@\t\r]/;

/** Takes off the apostrophe that `formatCsv` put before a formula. */
export const restoreText = (cell: string): string =>
  cell.startsWith("'") && FORMULA.test(cell) ? cell.slice(1) : cell;

/** Text that a spreadsheet would run as a formula gets an apostrophe, which `openTable` takes off again. */
export function formatCsv(header: readonly string[], rows: Iterable<readonly CsvCell[]>): string {
  return `${Papa.unparse([header, ...rows], { escapeFormulae: FORMULA, newline: "\n" })}\n`;
}

/** With a byte-order mark, without which Excel misreads accents. */
export const writeCsv = (file: string, header: readonly string[], rows: Iterable<readonly CsvCell[]>): Promise<void> =>
  writeAtomically(file, `\ufeff${formatCsv(header, rows)}`);
