import { badData } from "@surgkit/base/internal";
import { commonest, isFilled, quoted, type Grid, type RawRow } from "./cells.js";
import { marksOf } from "./numbers.js";

const TOTAL = /^(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|totale|合计|总计):?$/i;

function isTotal(cells: readonly string[], first: number): boolean {
  const isFigure = (cell: string): boolean => !cell || marksOf(cell).length > 0 || /^[\d:.,]+$|^#/.test(cell);
  return cells.length > 1 && TOTAL.test(cells[first]!) && cells.slice(first + 1).every(isFigure);
}

/** Makes a test of whether each row, in order, is data. It throws at one that could be misread as data. */
export function bodyFilter(file: string, { head, separator }: Grid, header: RawRow): (row: RawRow) => boolean {
  const names = new Set(header.cells.filter(isFilled));
  // Some programs end every row but the header with a separator.
  const usual = commonest(head.filter(({ line }) => line > header.line).map(({ cells }) => cells.length)).value;
  const width = header.cells.length;
  let previous = header.line;
  return ({ cells, line }) => {
    if (line <= header.line) return false;
    const followsBlank = line > previous + 1;
    previous = line;
    const first = cells.findIndex(isFilled);
    if (names.has(cells[first]!) && cells.every((cell) => !cell || names.has(cell))) {
      // Tables that were joined end to end repeat their header.
      if (header.cells.every((name, i) => name === (cells[i] ?? ""))) return false;
      if (cells.filter(isFilled).length === names.size) {
        const problem = "This is a second header, with the columns in another order.";
        throw badData({ file, line }, problem, "Put the rows below it in the order of the first.");
      }
    }
    if (isTotal(cells, first)) throw badData({ file, line }, "This row is a total, not data.", "Delete it.");
    if (followsBlank && names.size > 1 && cells.findLastIndex(isFilled) === first && /\D\s\D/.test(cells[first]!)) {
      const problem = `${quoted(cells[first]!)} stands alone below an empty row, like a note.`;
      throw badData({ file, line }, problem, "Delete the note, or the empty row if this is data.");
    }
    if (separator && cells.length > width && (cells.length > usual || cells.slice(width).some(isFilled))) {
      const problem = `The row has ${cells.length} cells, and the header on line ${header.line} has ${width}.`;
      throw badData({ file, line }, problem, `Put quotes around any cell that holds ${JSON.stringify(separator)}.`);
    }
    return true;
  };
}
