import { invalidArgument } from "@surgkit/base/internal";
import { countBelow, type Range } from "./ranges.js";

/** Seconds from the recording's start. `from` is inside the span and `to` is not. */
export interface Span {
  from: number;
  to: number;
}

export const ALL_TIME: Readonly<Span> = { from: 0, to: Infinity };

/** Over 46 hours at 60 frames a second. */
export const MAX_FRAMES = 10_000_000;

export const TIME_SPELLINGS = 'Write seconds ("90"), minutes and seconds ("1:30"), or hours too ("01:02:03.5").';

// Only the leading field may pass 59.
const CLOCK = /^(\d{1,9}(?::[0-5]\d){0,2})(\.\d{1,20})?$/;

export function tryParseTime(text: string): number | undefined {
  const match = CLOCK.exec(text.trim());
  if (!match) return undefined;
  const whole = match[1]!.split(":").reduce((seconds, field) => seconds * 60 + Number(field), 0);
  // Joined as text, so that "1:00.1" and "60.1" are the same double.
  return Number(`${whole}${match[2] ?? ""}`);
}

/** Turns `"90"`, `"1:30"` or `"01:02:03.5"` into seconds. */
export function parseTime(text: string): number {
  const seconds = tryParseTime(text);
  if (seconds === undefined) throw invalidArgument(`${JSON.stringify(text)} is not a time. ${TIME_SPELLINGS}`);
  return seconds;
}

export function checkSeconds(name: string, seconds: number): void {
  if (seconds > 0 && Number.isFinite(seconds)) return;
  throw invalidArgument(`${name} must be a number of seconds above 0, not ${seconds}.`);
}

/** Adds to the nanosecond, so that 0.1 + 0.2 is reported as 0.3. */
export function addSeconds(a: number, b: number): number {
  return a === 0 ? b : Math.round((a + b) * 1e9) / 1e9;
}

/** A time that was written with six decimals still names its frame. */
const TIME_TOLERANCE = 1e-6;

/** Which of the ascending `times` lie in a span, on a clock on which they begin at `start`. */
export function positionsIn(times: ArrayLike<number>, { from, to }: Span, start: number): Range {
  const firstAt = (time: number): number => countBelow(times, time - start - TIME_TOLERANCE);
  return { start: firstAt(from), end: firstAt(to) };
}
