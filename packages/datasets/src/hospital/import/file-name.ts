// What a recorder puts in a file's name: when it began, and which piece it is.
import { isValidDay, yearLast, type DateOrder, type Day, type WallTime } from "../wall-time.js";

export interface FileName {
  /** The name less its time and counter, which the pieces of one recording share. */
  series: string;
  /** The name less its counter. */
  base: string;
  counter?: number;
  /** Whether a word such as `part` says that the counter counts pieces. */
  isPiece: boolean;
  stamp?: WallTime & { days: Day[] };
  /** Which of day and month comes first, if this name can be read only one way. */
  proves?: DateOrder;
}

const TIME = String.raw`(?: at |[ _T-]{0,3})([01]\d|2[0-3]|\d(?=[-_.:h]))[-_.:h]?([0-5]\d)(?:[-_.:m]?([0-5]\d)s?)?(?: ?([AP]M)(?![a-z]))?(Z(?![a-z]))?(?!\d)`;
const YEAR = String.raw`(19[89]\d|20\d\d)`;
const YEAR_FIRST = new RegExp(String.raw`(?<!\d)${YEAR}[-_.]?(\d\d)[-_.]?(\d\d)${TIME}`, "i");
const YEAR_LAST = new RegExp(String.raw`(?<!\d)(\d\d)[-_.]?(\d\d)[-_.]?${YEAR}${TIME}`, "i");
const COUNTER = /(?:[ _.-]*(?<![a-z])(part|pt|seg|segment|chunk|teil|partie))?[ _.(-]*(?<!\d)(\d{1,6})\)?$/i;
const STAMP_MARK = "\0";

function findStamp(
  stem: string,
  order?: DateOrder,
): (Pick<FileName, "stamp" | "proves"> & { text: string }) | undefined {
  for (const pattern of [YEAR_FIRST, YEAR_LAST]) {
    const match = pattern.exec(stem);
    if (!match) continue;
    const [a, b, c, hours, minutes] = match.slice(1, 6).map(Number) as [number, number, number, number, number];
    const [seconds, half, utc] = match.slice(6);
    // In 20240315_0001, the last four digits are more likely a counter than a minute past midnight.
    if (seconds === undefined && /\D00\d\d$/.test(match[0])) continue;
    const days = pattern === YEAR_FIRST ? [{ year: a, month: b, day: c }].filter(isValidDay) : yearLast(a, b, c, order);
    if (days.length === 0) continue;
    const hour = half ? (hours % 12) + (/p/i.test(half) ? 12 : 0) : hours;
    const stamp = { days, seconds: 3600 * hour + 60 * minutes + Number(seconds ?? 0), offset: utc ? 0 : undefined };
    const proves = pattern === YEAR_LAST && Math.max(a, b) > 12 ? (a > 12 ? "dmy" : "mdy") : undefined;
    return { stamp, proves, text: match[0] };
  }
  return undefined;
}

/** `stem` has no extension. */
export function parseFileName(stem: string, order?: DateOrder): FileName {
  const { stamp, proves, text = "" } = findStamp(stem, order) ?? {};
  const marked = stamp ? stem.replace(text, STAMP_MARK) : stem;
  const match = COUNTER.exec(marked);
  const rest = marked.slice(0, match?.index);
  return {
    series: rest.toLowerCase(),
    base: rest.replace(STAMP_MARK, text),
    counter: match ? Number(match[2]) : undefined,
    isPiece: match?.[1] !== undefined,
    stamp,
    proves,
  };
}
