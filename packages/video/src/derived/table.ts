// A table in the store: the size of a row as four bytes, and then its rows. A row of zeros is absent.
// Rows are blanked in place, so that two purges at once cannot undo each other.
import { open, readFile } from "node:fs/promises";
import { isAbsent } from "@surgkit/base/internal";
import { z } from "zod";
import { overlap, subtract, united, type Range } from "../ranges.js";
import { footageOf, type Origin } from "./origin.js";

export const TABLE_HEADER_BYTES = 4;

/** A marker's text: each row that shows some of its pictures, with the start and end of each run of them. */
const rowsSchema = z.array(z.tuple([z.int().nonnegative(), z.array(z.tuple([z.int(), z.int()]))]));

export function describeRows(rows: readonly (readonly Origin[])[], marker: { id: string; pictures: Range }): string {
  const listed = rows.flatMap((origins, row) => {
    const pictures = united(origins.flatMap((origin) => (footageOf(origin) === marker.id ? origin.pictures : [])));
    return overlap(pictures, [marker.pictures]) ? [[row, pictures.map(({ start, end }) => [start, end])]] : [];
  });
  return JSON.stringify(listed);
}

export interface Blanked {
  /** Whether any of the marker's rows shows those pictures. */
  isHit: boolean;
  /** How many rows were there, and are now blank. */
  rows: number;
  holdsRows: boolean;
  /** The markers that take its place: one for each run of its pictures that is left, with its text. */
  rest: { pictures: Range; text: string }[];
}

/** Blanks the rows that show `gone`. Undefined unless the marker is a table's and whole: the entry must then go. */
export async function blankRows(
  table: string,
  marker: { file: string; pictures: Range },
  gone: readonly Range[],
): Promise<Blanked | undefined> {
  const listed = await readFile(marker.file, "utf8")
    .then((text) => rowsSchema.parse(JSON.parse(text)))
    .catch(() => undefined);
  if (!listed) return undefined;
  const rowsShowing = (pictures: readonly Range[]): typeof listed =>
    listed.filter(([, runs]) =>
      overlap(
        runs.map(([start, end]) => ({ start, end })),
        pictures,
      ),
    );
  const shown = rowsShowing(gone);
  const rest = subtract(marker.pictures, gone).flatMap((pictures) => {
    const own = rowsShowing([pictures]);
    return own.length > 0 ? { pictures, text: JSON.stringify(own) } : [];
  });
  const result = { isHit: shown.length > 0, rows: 0, holdsRows: true, rest };
  if (!result.isHit) return result;
  const file = await open(table, "r+").catch((error: unknown) => {
    if (!isAbsent(error)) throw error;
  });
  if (!file) return undefined;
  try {
    const bytes = await file.readFile();
    const size = bytes.length > TABLE_HEADER_BYTES ? bytes.readUInt32LE() : 0;
    if (size === 0 || (bytes.length - TABLE_HEADER_BYTES) % size !== 0) return undefined;
    for (const [row] of shown) {
      const start = TABLE_HEADER_BYTES + row * size;
      const values = bytes.subarray(start, start + size);
      if (!values.some(Boolean)) continue;
      await file.write(values.fill(0), 0, size, start);
      result.rows++;
    }
    if (result.rows > 0) await file.sync();
    return { ...result, holdsRows: bytes.subarray(TABLE_HEADER_BYTES).some(Boolean) };
  } finally {
    await file.close();
  }
}
