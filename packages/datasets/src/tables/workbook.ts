import { readFile, stat } from "node:fs/promises";
import { text as readAll } from "node:stream/consumers";
import { SurgkitError } from "@surgkit/base";
import { badData, fileError, messageOf, systemCode } from "@surgkit/base/internal";
import type { CellValue, Sheet } from "hucre";
import { parseCellRef, readXlsx } from "hucre/xlsx";
import yauzl from "yauzl";
import { HEAD_ROWS, isFilled, tidy, type Grid, type RawRow } from "./cells.js";
import type { DecimalMark } from "./numbers.js";

const MAX_BYTES = 100e6;
const MAX_CELLS = 5e6;
const MAX_ENTRIES = 10_000;
const DAY = 86_400_000;

function tooLarge(file: string, problem: string): SurgkitError {
  return badData({ file }, problem, "Delete unused rows, columns and sheets, or save the table as CSV in UTF-8.");
}

/** The cells from A1 to the furthest that a sheet mentions, all of which the reader would hold. */
function spannedCells(xml: string): number {
  let [rows, columns] = [0, 0];
  for (const [, name] of xml.matchAll(/\sr\s*=\s*["']([a-z]+\d+)/gi)) {
    const { row, col } = parseCellRef(name!);
    [rows, columns] = [Math.max(rows, row + 1), Math.max(columns, col + 1)];
  }
  return rows * columns;
}

/** A small file can unpack to gigabytes. yauzl stops at an entry that is larger than it claims to be. */
async function checkSize(file: string, bytes: Buffer): Promise<void> {
  const zip = await yauzl.fromBufferPromise(bytes);
  if (zip.entryCount > MAX_ENTRIES) throw tooLarge(file, `It has over ${MAX_ENTRIES} parts.`);
  let [unpacked, cells] = [0, 0];
  for await (const entry of zip.eachEntry()) {
    unpacked += entry.uncompressedSize;
    if (unpacked > MAX_BYTES) throw tooLarge(file, "It unpacks to over 100 MB.");
    cells += spannedCells(await readAll(await zip.openReadStreamPromise(entry)));
    if (cells > MAX_CELLS) throw tooLarge(file, "Its sheets span over 5 million cells.");
  }
}

/** A spreadsheet keeps a time as a date in the first days of its calendar, which begins in 1900 or 1904. */
function formatDate(date: Date): string {
  if (Number.isNaN(date.getTime())) return "#NUM!";
  const [day, time] = date
    .toISOString()
    .replace(/(\.000)?Z$/, "")
    .split("T") as [string, string];
  const year = date.getUTCFullYear();
  if (year > 1904) return time === "00:00:00" ? day : `${day} ${time}`;
  const days = Math.floor((date.getTime() - (year === 1904 ? Date.UTC(1904, 0) : Date.UTC(1899, 11, 31))) / DAY);
  return days === 0 ? time : `${24 * days + date.getUTCHours()}${time.slice(2)}`;
}

function formatCell(value: CellValue, decimal: DecimalMark): string {
  if (value instanceof Date) return formatDate(value);
  // Spreadsheets show 15 digits, which hides the error in 0.1 + 0.2.
  if (typeof value === "number") return String(Number(value.toPrecision(15))).replace(".", decimal);
  return value === null ? "" : tidy(String(value)).replace(/\r\n?/g, "\n").trim();
}

/** Gives a merged cell's value to all that it covers. A title or note across the table stays one cell. */
function fillMerged(file: string, grid: string[][], merges: Sheet["merges"] = []): void {
  let filled = 0;
  for (const { startRow, startCol, endRow, endCol } of merges) {
    const value = grid[startRow]?.[startCol];
    if (!value || (endCol > startCol && grid[startRow]!.filter(isFilled).length === 1)) continue;
    for (const cells of grid.slice(startRow, endRow + 1)) {
      filled += cells.fill(value, startCol, endCol + 1).length;
    }
    if (filled > 20 * MAX_CELLS) throw tooLarge(file, "It has too many merged cells.");
  }
}

function rowsOf(file: string, sheet: Sheet, decimal: DecimalMark): RawRow[] {
  const grid = sheet.rows.map((values) => values.map((value) => formatCell(value, decimal)));
  for (const [place, { formula, value }] of sheet.cells ?? []) {
    // A program that writes a formula may leave its result out, which must not pass for a blank.
    const [row, column] = place.split(",").map(Number) as [number, number];
    if (formula !== undefined && value === null) grid[row]![column] = "#CALC!";
  }
  fillMerged(file, grid, sheet.merges);
  return grid.map((cells, i) => ({ cells, line: i + 1 })).filter(({ cells }) => cells.some(isFilled));
}

/** The sheets of an .xlsx file, with each cell as text. */
export async function workbookGrids(file: string, decimal: DecimalMark): Promise<(Grid & { hidden: boolean })[]> {
  try {
    if ((await stat(file)).size > MAX_BYTES) throw tooLarge(file, "It is over 100 MB.");
    const bytes = await readFile(file);
    await checkSize(file, bytes);
    return (await readXlsx(bytes)).sheets.map((sheet) => {
      const rows = rowsOf(file, sheet, decimal);
      const hidden = Boolean(sheet.hidden) || Boolean(sheet.veryHidden);
      return { sheet: sheet.name, hidden, head: rows.slice(0, HEAD_ROWS), pages: () => [rows] };
    });
  } catch (error) {
    if (error instanceof SurgkitError || systemCode(error)) throw fileError(error, "read", file);
    const problem = `It is damaged, locked with a password, or not an .xlsx workbook (${messageOf(error)}).`;
    throw badData({ file }, problem, "Open it in a spreadsheet, and save it as .xlsx with no password.", error);
  }
}
