import { formatClock } from "@surgkit/base";
import type { Span } from "../src/schemas.js";

export const spanText = ({ from, to }: Span, digits = 1): string =>
  `${formatClock(from, digits)} to ${formatClock(to, digits)}`;

export function lengthText(seconds: number): string {
  if (seconds < 90) return `${Number(seconds.toPrecision(2))} s`;
  const minutes = Math.round(seconds / 60);
  if (minutes < 60) return `${Number((seconds / 60).toPrecision(2))} min`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 > 0 ? ` ${minutes % 60} min` : ""}`;
}

export const dateText = (date: string | number): string =>
  new Date(date).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** As typed. A blank end is the recording's own. */
export type SpanInput = Record<keyof Span, string>;
export const NO_ENDS: SpanInput = { from: "", to: "" };

/** Rounded down, since a start that was rounded up would leave out its own frame. The addend absorbs binary error. */
const endText = (seconds: number): string => formatClock(Math.floor(seconds * 1000 + 1e-4) / 1000, 3);

/** Always with three decimals, so that a running clock does not shake. */
export const exactClock = (seconds: number): string =>
  endText(seconds).replace(/(?:\.(\d+))?$/, (_, digits: string = "") => `.${digits.padEnd(3, "0")}`);

export const endsOf = ({ from, to }: Span): SpanInput => ({ from: endText(from), to: endText(to) });

/** NaN unless it is a time. */
export function parseClock(text: string): number {
  if (!/^\d+(:[0-5]?\d){0,2}([.,]\d+)?$/.test(text)) return NaN;
  return text
    .replace(",", ".")
    .split(":")
    .reduce((total, part) => 60 * total + Number(part), 0);
}

const HOW_TO_WRITE = "Write a time as 90, 1:30 or 1:02:03.";
const endsAt = (duration: number): string => `The recording ends at ${formatClock(duration, 1)}.`;

export function readTime(text: string, duration: number): { time: number } | { problem: string } {
  const time = parseClock(text.trim());
  if (Number.isNaN(time)) return { problem: HOW_TO_WRITE };
  return time > duration ? { problem: endsAt(duration) } : { time };
}

/** Neither, where both are blank. */
export function readEnds(ends: SpanInput, duration: number): { span?: Span; problem?: string } {
  const [start, end] = [ends.from.trim(), ends.to.trim()];
  if (!start && !end) return {};
  const span = { from: start ? parseClock(start) : 0, to: end ? parseClock(end) : duration };
  if (Number.isNaN(span.from + span.to)) return { problem: HOW_TO_WRITE };
  if (span.from >= duration) return { problem: endsAt(duration) };
  return span.from < span.to ? { span } : { problem: "The span must end after it starts." };
}
