// A table that was copied from a chat or a README, with the Markdown fence around it.
import { badData } from "@surgkit/base/internal";
import { isFilled, type RawRow } from "./cells.js";

const isFence = ({ cells }: RawRow): boolean =>
  /^(`{3,}|~{3,}) ?\w{0,20}$/.test(cells[0]!) && !cells.slice(1).some(isFilled);

/** The line of the fence that opens the table. A fence that follows wider rows is one that closes it. */
export function openingFence(head: readonly RawRow[]): number | undefined {
  const at = head.findIndex(isFence);
  if (at < 0) return undefined;
  const isClosed = head.slice(at + 1).some(isFence);
  const width = (i: number): number => head[i]?.cells.length ?? 0;
  return isClosed || width(at + 1) > width(at - 1) ? head[at]!.line : undefined;
}

/** Makes a test of whether each row, in order, is inside the fences. Text outside them is prose. */
export function fenceFilter(file: string, opening = 0): (row: RawRow) => boolean {
  let [isInside, width] = [true, 0];
  return (row) => {
    if (row.line <= opening) return false;
    if (isFence(row)) isInside = !isInside;
    else if (isInside) return (width = row.cells.length) > 0;
    else if (width > 1 && row.cells.length === width) {
      const problem = "This looks like a row, but is outside the Markdown fence of its table.";
      throw badData({ file, line: row.line }, problem, "Delete it, or delete the lines of backticks.");
    }
    return false;
  };
}
