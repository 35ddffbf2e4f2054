// Reading the tables that annotation tools export.
import { badData, hasCode } from "@surgkit/base/internal";
import type { Column, Row } from "../tables/row.js";
import { openTable } from "../tables/table.js";

const MAX_ROWS = 2e6;

/** These tools never group digits, so a comma is a decimal mark that a spreadsheet put there. */
export function secondsIn(text: string | undefined): number | undefined {
  const [, hours = "0", minutes = "0", seconds] =
    /^(?:(\d{1,4}):([0-5]\d):)?(-?\d{1,12}(?:[.,]\d*)?(?:e[+-]?0?\d)?)$/i.exec(text ?? "") ?? [];
  return seconds === undefined
    ? undefined
    : 3600 * Number(hours) + 60 * Number(minutes) + Number(seconds.replace(",", "."));
}

export function secondsAt(row: Row, column: Column): number {
  const seconds = secondsIn(row.text(column));
  if (seconds !== undefined) return seconds;
  throw row.error(column, "is not a time", "Write seconds, or H:MM:SS.");
}

/** At most `most` rows. */
export async function collect(rows: AsyncIterable<Row>, most = Infinity): Promise<Row[]> {
  const found: Row[] = [];
  for await (const row of rows) {
    if (found.push(row) >= most) break;
    if (found.length > MAX_ROWS) throw badData(row.origin, "The table has over 2 million rows.", "Divide it.");
  }
  return found;
}

/** The first rows of a file, header and all. None, if it is no table. */
export async function peek(file: string): Promise<Row[]> {
  try {
    return await collect((await openTable(file, { header: false })).rows, 200);
  } catch (error) {
    if (hasCode(error, "BAD_DATA", "UNSUPPORTED_FORMAT")) return [];
    throw error;
  }
}
