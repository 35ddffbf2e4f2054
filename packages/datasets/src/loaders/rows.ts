// Reading the cells that public label files are made of.
import { badData, readLines } from "@surgkit/base/internal";
import { TableSchema, Row } from "../tables/row.js";
import { openTable } from "../tables/table.js";
import { simplify } from "./names.js";

/** The rows of a file whose cells are parted by any run of spaces or tabs. */
export async function* wordRows(file: string): AsyncGenerator<Row, void> {
  const schema = new TableSchema({ file }, [], { stated: ".", likely: () => "." });
  for await (const { text, line } of readLines(file)) yield new Row(schema, text.split(/\s+/), line);
}

/** The rows of a table that has these columns. None, if there is no such file. */
export async function tableRows(file: string | undefined, columns: string[]): Promise<AsyncIterable<Row> | Row[]> {
  return file ? (await openTable(file, { columns })).rows : [];
}

/** Visits the rows of a table of numbers. Rows above them that hold no number are a header, and the last is returned. */
export async function eachNumberRow(file: string | undefined, visit: (row: Row) => unknown): Promise<string[]> {
  if (file === undefined) return [];
  let header: string[] = [];
  let started = false;
  for await (const row of (await openTable(file, { header: false })).rows) {
    started ||= row.cells.some((cell) => /^[\d.]+$/.test(cell));
    if (started) visit(row);
    else header = row.cells;
  }
  return header;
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

/** Reads a cell that names one of `names`, in any letter case, and gives the source's spelling. */
export function namedClass(names: readonly string[]): (row: Row, column: string | number) => string {
  const spellings = new Map(
    names.flatMap((name) => [
      [name, name],
      [simplify(name), name],
    ]),
  );
  return (row, column) => {
    const text = row.text(column);
    const name = spellings.get(text) ?? spellings.get(simplify(text));
    if (name !== undefined) return name;
    throw row.error(column, `is not one of ${names.join(", ")}`, "Correct it.");
  };
}

/** Refuses a row whose cells would be taken for their neighbours'. */
export function checkWidth({ cells, origin }: Row, width: number): void {
  const filled = cells.findLastIndex((cell) => cell !== "") + 1;
  if (filled !== width)
    throw badData(origin, `The row has ${filled} cells, not ${width}.`, "Correct it, or copy the file again.");
}

/** The numbers from column `first` to the last, by name. */
export function scoresAt(row: Row, names: readonly string[], first = 0): Record<string, number> {
  checkWidth(row, first + names.length);
  return Object.fromEntries(names.map((name, i) => [name, row.number(first + i)]));
}

export function flagAt(row: Row, column: string | number): boolean {
  const text = row.text(column);
  if (text === "0" || text === "1") return text === "1";
  if (/^(0(\.0*)?|false|no)$/i.test(text)) return false;
  if (/^(1(\.0*)?|true|yes)$/i.test(text)) return true;
  throw row.error(column, "is neither 0 nor 1", "Correct it.");
}

/** The classes that are flagged in the columns after the first. */
export const presentIn = (row: Row, names: readonly string[]): string[] => names.filter((_, i) => flagAt(row, i + 1));
