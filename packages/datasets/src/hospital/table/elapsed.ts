import type { Row } from "../../tables/row.js";
import type { Mapping } from "./mapping.js";

export type TimeCells = Pick<Row, "text" | "number" | "error">;
export type TimeUnit = Pick<Mapping, "times" | "fps">;

const FIELDS = /^(\d{1,5}):([0-5]?\d)(?::([0-5]?\d))?([.,]\d+)?$/;
const WITH_UNITS = /^(?:(\d+) ?h ?)?(?:(\d+) ?(?:m|min|') ?)?(?:(\d+(?:[.,]\d{1,2})?) ?(?:s|sec|"))?$/i;
export const OTHER_UNIT = /(?:^|[^a-z])(hours|min|mins|minutes|ms|msec|milliseconds|frames?)(?:$|[^a-z])/i;

const decimal = (text = "0"): number => Number(text.replace(",", "."));

function fromFields(row: TimeCells, column: string, match: RegExpExecArray, times: TimeUnit["times"]): number {
  const [first, second, third, fraction] = [decimal(match[1]), decimal(match[2]), match[3], decimal(match[4])];
  if (third !== undefined) {
    // A spreadsheet takes a typed 12:30 for hours and minutes, and stores 12:30:00.
    if (times !== "mm:ss:00") return 3600 * first + 60 * second + decimal(third) + fraction;
    if (decimal(third) + fraction === 0) return 60 * first + second;
    throw row.error(column, 'does not end in :00, as "mm:ss:00" says that all do', "Write every time in one way.");
  }
  if (times === "hh:mm") return 3600 * first + 60 * (second + fraction);
  if (times?.startsWith("mm:ss") || match[4] || first + second === 0) return 60 * first + second + fraction;
  const remedy = 'Write it as H:MM:SS, or set "times" to "mm:ss", "hh:mm" or "clock" in a mapping.';
  throw row.error(column, "could be minutes and seconds, hours and minutes, or a time of day", remedy);
}

function fromNumber(row: TimeCells, column: string, { times, fps }: TimeUnit): number {
  const value = row.number(column);
  if (value < 0) throw row.error(column, "is before the recording starts", "Correct it.");
  if (value === 0 || times === "seconds") return value;
  if (times === "minutes") return 60 * value;
  if (times === "milliseconds" || times === "frames") return value / (times === "frames" ? fps! : 1000);
  if (times) throw row.error(column, `is a bare number among times in ${times}`, "Write it like the others.");
  if (OTHER_UNIT.test(column))
    throw row.error(column, "may not be in seconds", 'Set "times" to its unit in a mapping.');
  if (value < 0.5 && !Number.isInteger(Number((value * 1e4).toFixed(6)))) {
    const remedy = 'Format the column as a time and save it again, or set "times" to "seconds" in a mapping.';
    throw row.error(column, "could be seconds, or a spreadsheet's time as a fraction of a day", remedy);
  }
  return value;
}

/** The seconds in a cell that counts from the start of a recording or file. */
export function readElapsed(row: TimeCells, column: string, unit: TimeUnit): number {
  const text = row.text(column);
  if (/^[+-]?[\d., ]+(e[+-]?\d+)?$/i.test(text)) return fromNumber(row, column, unit);
  const fields = FIELDS.exec(text);
  if (fields) return fromFields(row, column, fields, unit.times);
  const [whole, hours, minutes, seconds] = WITH_UNITS.exec(text) ?? [];
  if (whole) return 3600 * decimal(hours) + 60 * decimal(minutes) + decimal(seconds);
  const remedy = 'Write seconds or H:MM:SS. For dates and times of day, set "times" to "clock" in a mapping.';
  throw row.error(column, "is not a time from the start of the recording", remedy);
}
