import type { Span } from "../src/schemas.js";

/** `M:SS` or `H:MM:SS`, with up to `digits` decimals. */
export function clock(seconds: number, digits = 0): string {
  const [whole, fraction = ""] = (digits > 0 ? seconds : Math.floor(seconds)).toFixed(digits).split(".");
  const parts = [Math.floor(Number(whole) / 3600), Math.floor(Number(whole) / 60) % 60, Number(whole) % 60];
  const text = parts.map((part) => String(part).padStart(2, "0")).join(":");
  return text.replace(/^(00:)?0?/, "") + `.${fraction}`.replace(/\.?0*$/, "");
}

export const spanText = ({ from, to }: Span, digits = 1): string => `${clock(from, digits)} to ${clock(to, digits)}`;

export const lengthText = (seconds: number): string =>
  seconds < 90 ? `${Number(seconds.toPrecision(2))} s` : `${Number((seconds / 60).toPrecision(2))} min`;

/** As typed. A blank end is the recording's own. */
export type Ends = Record<keyof Span, string>;
export const NO_ENDS: Ends = { from: "", to: "" };

/** Rounded down, since a start that was rounded up would leave out its own frame. The addend absorbs binary error. */
const endText = (seconds: number): string => clock(Math.floor(seconds * 1000 + 1e-4) / 1000, 3);

export const endsOf = ({ from, to }: Span): Ends => ({ from: endText(from), to: endText(to) });

function parseClock(text: string): number {
  if (!/^\d+(:[0-5]?\d){0,2}([.,]\d+)?$/.test(text)) return NaN;
  return text
    .replace(",", ".")
    .split(":")
    .reduce((total, part) => 60 * total + Number(part), 0);
}

/** Neither, where both are blank. */
export function readEnds(ends: Ends, duration: number): { span?: Span; problem?: string } {
  const [start, end] = [ends.from.trim(), ends.to.trim()];
  if (!start && !end) return {};
  const span = { from: start ? parseClock(start) : 0, to: end ? parseClock(end) : duration };
  if (Number.isNaN(span.from + span.to)) return { problem: "Write a time as 90, 1:30 or 1:02:03." };
  if (span.from >= duration) return { problem: `The recording ends at ${clock(duration, 1)}.` };
  return span.from < span.to ? { span } : { problem: "The span must end after it starts." };
}
