// Where marks go in a lane.
import type { Mark } from "../../src/labels/schemas.js";
import type { Span } from "../../src/schemas.js";
import { NEAR } from "./marks.js";

const FEWEST_PIXELS = 3;

/** As few rows as will keep marks that overlap apart. */
export function rowsOf(marks: readonly Mark[]): Mark[][] {
  const rows: Mark[][] = [];
  for (const mark of marks) {
    const row = rows.find((own) => own.at(-1)!.to <= mark.from + NEAR);
    if (row) row.push(mark);
    else rows.push([mark]);
  }
  return rows;
}

/** Those in sight. Neighbours that are too thin to see become one, which looks like the longest of them. */
export function inSight<Item extends Span>(row: readonly Item[], shown: Span & { pixels: number }): Item[] {
  const least = (FEWEST_PIXELS * (shown.to - shown.from)) / shown.pixels;
  const drawn: Item[] = [];
  let longest = 0;
  for (const item of row) {
    if (item.to <= shown.from) continue;
    if (item.from >= shown.to) break;
    const last = drawn.at(-1);
    const length = item.to - item.from;
    if (last && length < least && last.to - last.from < least && item.from - last.from < least) {
      drawn[drawn.length - 1] = { ...(length > longest ? item : last), from: last.from, to: item.to };
      longest = Math.max(longest, length);
    } else {
      drawn.push(item);
      longest = length;
    }
  }
  return drawn;
}
