import { formatClock } from "@surgkit/base";
import type { Span } from "../src/schemas.js";

export const spanText = ({ from, to }: Span, digits = 1): string =>
  `${formatClock(from, digits)} to ${formatClock(to, digits)}`;

export const lengthText = (seconds: number): string =>
  seconds < 90 ? `${Number(seconds.toPrecision(2))} s` : `${Number((seconds / 60).toPrecision(2))} min`;

/** As typed. A blank end is the recording's own. */
export type SpanInput = Record<keyof Span, string>;
export const NO_ENDS: SpanInput = { from: "", to: "" };

/** Rounded down, since a start that was rounded up would leave out its own frame. The addend absorbs binary error. */
const endText = (seconds: number): string => formatClock(Math.floor(seconds * 1000 + 1e-4) / 1000, 3);

export const endsOf = ({ from, to }: Span): SpanInput => ({ from: endText(from), to: endText(to) });

/** NaN unless it is a time. */
export function parseClock(text: string): number {
  if (!/^\d+(:[0-5]?\d){0,2}([.,]\d+)?$/.test(text)) return NaN;
  return text
    .replace(",", ".")
    .split(":")
    .reduce((total, part) => 60 * total + Number(part), 0);
}

/** Neither, where both are blank. */
export function readEnds(ends: SpanInput, duration: number): { span?: Span; problem?: string } {
  const [start, end] = [ends.from.trim(), ends.to.trim()];
  if (!start && !end) return {};
  const span = { from: start ? parseClock(start) : 0, to: end ? parseClock(end) : duration };
  if (Number.isNaN(span.from + span.to)) return { problem: "Write a time as 90, 1:30 or 1:02:03." };
  if (span.from >= duration) return { problem: `The recording ends at ${formatClock(duration, 1)}.` };
  return span.from < span.to ? { span } : { problem: "The span must end after it starts." };
}
