// The times of a question's span, which are read as a table of findings reads them.
import { badData, type Origin } from "@surgkit/base/internal";
import { OTHER_UNIT, readElapsed, type TimeCells, type TimeUnit } from "../hospital/table/elapsed.js";
import { quoted } from "../tables/cells.js";
import type { Row } from "../tables/table.js";

const REMEDY = "Write seconds or H:MM:SS, from the start of the video.";

/** Questions have no mapping, so only a column's name can give another unit than seconds. */
const UNITS: [RegExp, TimeUnit["times"]][] = [
  [/[([]\s*(ms|msec|milliseconds)\s*[)\]]/i, "milliseconds"],
  [/[([]\s*(min|mins|minutes)\s*[)\]]/i, "minutes"],
  [/[([]\s*hh?:mm\s*[)\]]/i, "hh:mm"],
];

/** Seconds, from the value under `name`. `row` is given for a table, whose numbers may have a decimal comma. */
export function readSpanTime(end: "from" | "to", name: string, value: unknown, origin: Origin, row?: Row): unknown {
  if (typeof value !== "string" && typeof value !== "number") return value;
  const stated = UNITS.find(([pattern]) => pattern.test(name))?.[1];
  const text = String(value).trim();
  const error = (_: unknown, problem: string): Error =>
    badData(origin, `${quoted(text)} under ${quoted(name)} ${problem}.`, REMEDY);
  const isClock = text.includes(":");
  if (!stated && !isClock && OTHER_UNIT.test(name)) throw error(name, "may not be in seconds");
  const number = (): number => {
    const read = row ? row.number(name) : Number(text);
    if (Number.isNaN(read)) throw error(name, "is not a number");
    return read;
  };
  const cells: TimeCells = { text: () => text, number, error };
  // An end such as 0.00104167 in a table is a spreadsheet's fraction of a day, which `readElapsed` refuses if no unit is given.
  const bare = row && end === "to" ? undefined : "seconds";
  const seconds = readElapsed(cells, name, { times: stated ?? (isClock ? "mm:ss" : bare) });
  // So that 1:00.1 and 60.1 are the same double.
  return isClock ? Number(seconds.toFixed(9)) : seconds;
}
