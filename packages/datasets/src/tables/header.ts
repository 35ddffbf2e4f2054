import { badData, some } from "@surgkit/base/internal";
import { commonest, isFilled, nameKey, quoted, type Grid, type RawRow } from "./cells.js";

const extent = ({ cells }: RawRow): number => cells.findLastIndex(isFilled) + 1;

/** Each column by its name, or by a list of names of which any will do. */
export type RequiredColumns = readonly (string | readonly string[])[];

function missingFrom({ cells }: RawRow, columns: RequiredColumns): string[] {
  const keys = new Set(cells.map(nameKey));
  return columns
    .map((names) => [names].flat())
    .filter((names) => !names.some((name) => keys.has(nameKey(name))))
    .map((names) => names.map(quoted).join(" or "));
}

/** The first row that has all of `columns`. With none to go by, the first that is as wide as most rows. */
export function findHeader({ head }: Grid, columns: RequiredColumns): RawRow | undefined {
  if (columns.length > 0) return head.find((row) => missingFrom(row, columns).length === 0);
  const usual = commonest(head.map(extent)).value;
  const isTitle = ({ cells }: RawRow): boolean => usual > 2 && cells.filter(isFilled).length <= usual / 2;
  const wide = head.filter((row) => extent(row) >= usual);
  return wide.find((row) => !isTitle(row)) ?? wide[0];
}

/** Describes the row that comes closest to being the header. */
export function noHeader(file: string, grids: readonly Grid[], columns: RequiredColumns): Error {
  const rows = grids.flatMap((grid) => [findHeader(grid, []) ?? [], grid.head].flat());
  const [nearest] = rows
    .map((row) => ({ ...row, missing: missingFrom(row, columns) }))
    .sort((a, b) => a.missing.length - b.missing.length);
  if (!nearest) return badData({ file }, "It holds no table.", "Check that it was saved in full.");
  const found = some(nearest.cells.filter(isFilled).map(quoted), 20);
  const problem = `The header has no column ${some(nearest.missing)}. It has ${found}.`;
  return badData({ file, line: nearest.line }, problem, "Add the column, or correct its name.");
}
