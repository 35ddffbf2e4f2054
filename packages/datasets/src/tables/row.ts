import { badData, getOrInsert, some, type Origin } from "@surgkit/base/internal";
import { isFilled, nameKey, quoted } from "./cells.js";
import { marksOf, readNumber, type DecimalMark } from "./numbers.js";

/** A column's name, matched ignoring case, spaces and punctuation, or its index from 0. */
export type Column = string | number;

const SPREADSHEET_ERROR = /^#(?:N\/A|NV|NAME\?|(?:REF|VALUE|DIV\/0|NUM|NULL|SPILL|CALC|WERT|BEZUG)!|#{2,})$/;
const DIGITS = /^\d{1,15}$/;

/** What the rows of one table share. */
export class TableSchema {
  readonly #indices = new Map<string, number | undefined>();

  constructor(
    readonly header: Origin,
    readonly columns: readonly string[],
    /** `stated` by the user. `likely` settles a number that both marks could read, such as 1.234. */
    readonly decimal: { stated?: DecimalMark; likely: (index: number) => DecimalMark | undefined },
  ) {}

  indexOf(column: Column): number | undefined {
    if (typeof column === "number") return column;
    return getOrInsert(this.#indices, column, () => this.#find(column));
  }

  #find(column: string): number | undefined {
    const matching = (key: (name: string) => string): number[] =>
      this.columns.flatMap((name, i) => (key(name) === key(column) ? i : []));
    const exact = matching(String);
    const found = exact.length > 0 ? exact : matching(nameKey);
    if (found.length < 2) return found[0];
    const problem = `Columns ${found.map((i) => i + 1).join(" and ")} are both named ${quoted(column)}.`;
    throw badData(this.header, problem, "Rename or delete one of them.");
  }
}

/** One row of a table. A cell that is not what was asked for throws, with its file and line. */
export class Row {
  readonly origin: Origin & { line: number };
  readonly #schema: TableSchema;

  constructor(
    schema: TableSchema,
    /** Trimmed. A row that was saved short has fewer than the table has columns. */
    readonly cells: string[],
    line: number,
  ) {
    this.#schema = schema;
    this.origin = { file: schema.header.file, line };
  }

  /** Undefined if the cell is blank, or the table has no such column. */
  optional(column: Column): string | undefined {
    const index = this.#schema.indexOf(column);
    const text = index === undefined ? undefined : this.cells[index];
    if (!text) return undefined;
    if (text.startsWith("#") && SPREADSHEET_ERROR.test(text)) {
      throw this.error(column, "is a spreadsheet's error", "Open the table, correct that cell, and save it again.");
    }
    return text;
  }

  text(column: Column): string {
    const text = this.optional(column);
    if (text !== undefined) return text;
    const { header, columns } = this.#schema;
    if (this.#schema.indexOf(column) === undefined) {
      const problem = `The header has no column ${quoted(String(column))}. It has ${some(columns.map(quoted), 20)}.`;
      throw badData(header, problem, "Add the column, or correct its name.");
    }
    const lone = columns.length > 1 && this.cells.filter(isFilled).length === 1;
    const remedy = lone ? "Fill it in, or delete the row if it is a note." : "Fill it in, or delete the row.";
    throw badData(this.origin, `The cell in column ${this.#name(column)} is blank.`, remedy);
  }

  number(column: Column): number {
    const text = this.text(column);
    if (DIGITS.test(text)) return Number(text);
    const { stated, likely } = this.#schema.decimal;
    const [point, comma] = [stated === "," ? undefined : readNumber(text, "."), readNumber(text, ",")];
    const value = stated === "." ? point : (point ?? comma);
    if (value === undefined) {
      const which = stated && marksOf(text).length > 0 ? ` with "${stated}" as its decimal mark` : "";
      throw this.error(column, `is not a number${which}`, "Write the number alone, with no unit or remark.");
    }
    if (stated || comma === undefined || comma === value) return value;
    const mark = likely(this.#schema.indexOf(column)!);
    if (mark) return mark === "." ? value : comma;
    const remedy = 'Write it with another number of decimals or none, or set "decimal" to "." or "," in a mapping.';
    throw this.error(column, `could be ${value} or ${comma}`, remedy);
  }

  integer(column: Column): number {
    const value = this.number(column);
    if (Number.isSafeInteger(value)) return value;
    throw this.error(column, "is not a whole number", "Correct it.");
  }

  /** An error about one cell. `problem` continues a sentence that quotes it. */
  error(column: Column, problem: string, remedy: string): Error {
    const text = this.cells[this.#schema.indexOf(column) ?? -1] ?? "";
    return badData(this.origin, `${quoted(text)} in column ${this.#name(column)} ${problem}.`, remedy);
  }

  #name(column: Column): string {
    const index = this.#schema.indexOf(column) ?? -1;
    const name = this.#schema.columns[index];
    return name ? quoted(name) : typeof column === "number" ? String(column + 1) : quoted(column);
  }
}
