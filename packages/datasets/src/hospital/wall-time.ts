// Times of day as people write them, and the instants that they can stand for.
import { invalidArgument } from "@surgkit/base/internal";
import { DateTime, FixedOffsetZone, Info } from "luxon";

export type DateOrder = "dmy" | "mdy";

export interface Day {
  year: number;
  month: number;
  day: number;
}

export interface WallTime {
  /** Each day that the date could be. Absent where only a time was written. */
  days?: Day[];
  /** Since midnight, by the clock's face. */
  seconds: number;
  /** Minutes ahead of UTC, where that was written. */
  offset?: number;
}

const TIME =
  /(?:^|[\sT,]+)(\d{1,2})[:h]([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?$/i;
const WITH_MONTH_NAME = ["d MMM yyyy", "d MMMM yyyy", "MMM d yyyy", "MMMM d yyyy", "d MMM yy"];
const LONGEST = 64;

export const toMicrosecond = (seconds: number): number => Math.round(seconds * 1e6) / 1e6;

export const isZone = (name: string): boolean =>
  Info.normalizeZone(name).isValid && !/^(local|system|default)$/i.test(name);
export const ZONE_REMEDY = 'Name one such as "Europe/Paris", or "UTC+1" for a clock that is never changed.';

export function checkZone(name: string | undefined): void {
  if (name !== undefined && !isZone(name)) throw invalidArgument(`There is no time zone "${name}". ${ZONE_REMEDY}`);
}

export const isValidDay = (day: Day): boolean => DateTime.fromObject(day, { zone: "utc" }).isValid;

/** The real days that three numbers with the year last can be. */
export function yearLast(first: number, second: number, year: number, order?: DateOrder): Day[] {
  const dayFirst = { year, month: second, day: first };
  const monthFirst = { year, month: first, day: second };
  if (order) return [order === "dmy" ? dayFirst : monthFirst].filter(isValidDay);
  return (first === second ? [dayFirst] : [dayFirst, monthFirst]).filter(isValidDay);
}

function readDays(text: string, order?: DateOrder): Day[] {
  const [a, b, c] = /^(\d{4}|\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d?)\.?$/.exec(text)?.slice(1).map(Number) ?? [];
  if (a !== undefined) {
    return a > 99
      ? [{ year: a, month: b!, day: c! }].filter(isValidDay)
      : yearLast(a, b!, c! > 99 ? c! : 2000 + c!, order);
  }
  const words = text.replace(/[\s,./-]+/g, " ");
  const readings = WITH_MONTH_NAME.map((format) =>
    DateTime.fromFormat(words, format, { locale: "en-US", zone: "utc" }),
  );
  return readings
    .filter(({ isValid }) => isValid)
    .slice(0, 1)
    .map(({ year, month, day }) => ({ year, month, day }));
}

/** The days that a cell could mean, whether or not it also has a weekday or a time of day. */
export function readDate(text: string): Day[] {
  if (text.length > LONGEST) return [];
  const plain = text
    .replace(/^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +/i, "")
    .replace(/(?<=\d)(st|nd|rd|th)\b( of\b)?/i, "")
    .replace(/\bsept\b/i, "Sep")
    .replace(/^((?:19|20)\d\d)(\d\d)(\d\d)$/, "$1-$2-$3")
    .replace(/(?<=\d\.) (?=\d)(?!\d\d?:)/g, "");
  return readDays(plain.slice(0, TIME.exec(plain)?.index));
}

function readOffset(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const [, sign, hours = 0, minutes = 0] = /^([+-])(\d\d):?(\d\d)?$/.exec(text) ?? [];
  return (sign === "-" ? -1 : 1) * (60 * Number(hours) + Number(minutes));
}

/** Undefined if `text` has no time of day, or a date that does not exist. */
export function readWallTime(text: string, order?: DateOrder): WallTime | undefined {
  const match = text.length > LONGEST ? null : TIME.exec(text);
  if (!match) return undefined;
  const [, hours, minutes, seconds = "0", half, offset] = match;
  const days = match.index > 0 ? readDays(text.slice(0, match.index), order) : undefined;
  // A spreadsheet counts on past midnight, as in 24:10:00.
  if (days?.length === 0 || Number(hours) > (half ? 12 : days ? 23 : 47)) return undefined;
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours) % 24;
  const sinceMidnight = 3600 * hour + 60 * Number(minutes) + Number(seconds.replace(",", "."));
  return { days, seconds: sinceMidnight, offset: readOffset(offset) };
}

/**
 * When a clock showed this time on `day`: twice in the hour that daylight saving repeats, and never in the one that it
 * skips. With no offset and no zone, the clock is taken never to change.
 */
export function instantsOn(day: Day, { seconds, offset }: WallTime, zone: string | undefined): DateTime[] {
  const face = DateTime.fromObject(day, { zone: "utc" }).plus(Math.round(1000 * seconds));
  const local = face.setZone(offset === undefined ? (zone ?? "utc") : FixedOffsetZone.instance(offset), {
    keepLocalTime: true,
  });
  return local.hour === face.hour && local.minute === face.minute ? local.getPossibleOffsets() : [];
}

/** A point in time. Where the clock's distance from UTC is not known, `seconds` counts as though it were 0. */
export interface Instant {
  /** Since 1970. */
  seconds: number;
  absolute: boolean;
}

export function formatInstant({ seconds, absolute }: Instant, zone: string | undefined): string {
  const time = DateTime.fromMillis(Math.round(1000 * seconds), { zone: (absolute && zone) || "utc" });
  return time.toISO({ suppressMilliseconds: true, includeOffset: absolute })!;
}

/** Reads what `formatInstant` wrote. */
export const parseInstant = (text: string): Instant => ({
  seconds: DateTime.fromISO(text, { zone: "utc" }).toSeconds(),
  absolute: /(Z|[+-]\d\d:\d\d)$/.test(text),
});

/** Why a time that `instantsOn` did not find exactly once cannot be used: the end of a sentence, and the remedy. */
export function daylightProblem(instants: readonly DateTime[], zone: string): [problem: string, remedy: string] {
  if (instants.length === 0) {
    return [
      `never occurred in ${zone}, where the clocks went forward`,
      "If this clock was not changed, add its offset from UTC, as in 02:30:00+01:00.",
    ];
  }
  const [first, second] = instants.toSorted((a, b) => a.toMillis() - b.toMillis()).map((time) => time.toFormat("ZZ"));
  return [
    `occurred twice in ${zone}, where the clocks went back`,
    `Add ${first!} to it for the first time, or ${second!} for the second.`,
  ];
}
