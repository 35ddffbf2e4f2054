// Reading the cells that public label files are made of.
import { readLines } from "../files/json.js";
import { Layout, Row } from "../tables/row.js";
import { openTable } from "../tables/table.js";

/** The rows of a file whose cells are parted by any run of spaces or tabs. */
export async function* wordRows(file: string): AsyncGenerator<Row, void> {
  const layout = new Layout({ file }, [], { stated: ".", likely: () => "." });
  for await (const { text, line } of readLines(file)) yield new Row(layout, text.split(/\s+/), line);
}

/** Visits the rows of a table of numbers. Rows above them that hold no number are a header, however it is worded. */
export async function eachNumberRow(file: string, visit: (row: Row) => void): Promise<void> {
  let started = false;
  for await (const row of (await openTable(file, { header: false })).rows) {
    started ||= row.cells.some((cell) => /^[\d.]+$/.test(cell));
    if (started) visit(row);
  }
}

export function countAt(row: Row, column: string | number, least = 0): number {
  const value = row.integer(column);
  if (value >= least) return value;
  throw row.error(column, `is below ${least}`, `This column counts from ${least}.`);
}

/** The class whose id is in a cell, where `names` are numbered from `first`. */
export function classAt(row: Row, column: number, names: readonly string[], first = 0): string {
  const name = names[row.integer(column) - first];
  if (name !== undefined) return name;
  throw row.error(column, `is not a class from ${first} to ${first + names.length - 1}`, "Correct it.");
}

export function flagAt(row: Row, column: string | number): boolean {
  const text = row.text(column);
  if (/^(0(\.0*)?|false|no)$/i.test(text)) return false;
  if (/^(1(\.0*)?|true|yes)$/i.test(text)) return true;
  throw row.error(column, "is neither 0 nor 1", "Correct it.");
}

/** The classes that are flagged in the columns after the first. */
export const presentIn = (row: Row, names: readonly string[]): string[] => names.filter((_, i) => flagAt(row, i + 1));
