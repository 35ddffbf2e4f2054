// A timeline's CSV as a spreadsheet saves it again: with any separator, decimal commas, and rows above the header.
import { badData, type Origin } from "@surgkit/base/internal";
import { unescapeFormula } from "@surgkit/report/internal";
import Papa from "papaparse";

const SEPARATORS = [",", ";", "\t", "|"];
/** A blank, or the end of a Markdown fence around the table. */
const NOTHING = /^\s*(```+\s*)?$/;
const HEAD_CHARACTERS = 100_000;
const HEAD_ROWS = 50;

const keyOf = (name: string): string => name.toLowerCase().replace(/[\s_]/g, "");

export interface SheetRow {
  origin: Origin;
  /** Blank where the sheet has no such column. */
  cell(column: string | number): string;
}

export interface Sheet {
  /** As the header spells them. */
  columns: string[];
  has(column: string): boolean;
  separator: string;
  hasDecimalCommas: boolean;
  rows: SheetRow[];
}

const cleaned = (cell: string): string => unescapeFormula(cell.normalize().replaceAll("\u00a0", " ").trim());

type HeaderTest = (has: (column: string) => boolean) => boolean;

const passes = (isHeader: HeaderTest, cells: readonly string[]): boolean =>
  isHeader((column) => cells.some((cell) => keyOf(cell) === keyOf(column)));

const parse = (text: string, delimiter: string, preview = 0): Papa.ParseResult<string[]> =>
  Papa.parse<string[]>(text.replace(/\r\n?/g, "\n"), { delimiter, newline: "\n", preview });

/** The one under which a row near the top is a header, if any is. */
export const findSeparator = (text: string, isHeader: HeaderTest): string | undefined =>
  SEPARATORS.find((one) =>
    parse(text.slice(0, HEAD_CHARACTERS), one, HEAD_ROWS).data.some((cells) => passes(isHeader, cells)),
  );

export function parseSheet(text: string, file: string, isHeader: HeaderTest): Sheet | undefined {
  const separator = findSeparator(text, isHeader);
  if (separator === undefined) return undefined;

  const { data, errors } = parse(text, separator);
  if (errors[0]) {
    const origin = { file, line: (errors[0].row ?? 0) + 1 };
    throw badData(
      origin,
      "A quoted cell does not end where it should.",
      "Open it in a spreadsheet, and save it as CSV.",
    );
  }
  const top = data.findIndex((cells) => passes(isHeader, cells));
  const columns = data[top]!.map(cleaned);
  const places = new Map(columns.map((name, i) => [keyOf(name), i] as const).reverse());
  const rows = data.flatMap((cells, i): SheetRow[] => {
    const origin = { file, line: i + 1 };
    // Tables that were joined end to end repeat their header.
    if (i <= top || cells.every((cell) => NOTHING.test(cell)) || cells.join() === data[top]!.join()) return [];
    if (cells.slice(columns.length).some((cell) => cell.trim())) {
      const problem = `The row has ${cells.length} cells, and the header has ${columns.length}.`;
      throw badData(origin, problem, `Put quotes around any cell that holds ${JSON.stringify(separator)}.`);
    }
    const cell = (column: string | number): string =>
      cleaned(cells[typeof column === "number" ? column : (places.get(keyOf(column)) ?? -1)] ?? "");
    return [{ origin, cell }];
  });
  const hasDecimalCommas = data.some((cells) => cells.some((cell) => /^\d+,\d+$/.test(cell)));
  return { hasDecimalCommas, columns, has: (column) => places.has(keyOf(column)), separator, rows };
}
