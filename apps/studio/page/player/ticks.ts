import { formatClock } from "@surgkit/base";
import type { Span } from "../../src/schemas.js";

const LABEL_PIXELS = 85;
const FRAME_PIXELS = 7;
/** Seconds between labels, and how many parts lie between them. */
const STEPS = [
  [0.01, 2],
  [0.02, 2],
  [0.05, 5],
  [0.1, 2],
  [0.2, 2],
  [0.5, 5],
  [1, 5],
  [2, 4],
  [5, 5],
  [10, 5],
  [15, 3],
  [30, 6],
  [60, 6],
  [120, 4],
  [300, 5],
  [600, 5],
  [900, 3],
  [1800, 6],
  [3600, 6],
  [7200, 4],
  [21_600, 6],
] as const;

function multiples(step: number, { from, to }: Span): number[] {
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => (first + i) * step);
}

/** Whether single frames can be told apart. */
export const showsFrames = ({ from, to }: Span, pixels: number, fps: number): boolean =>
  pixels / ((to - from) * fps) >= FRAME_PIXELS;

/** Round times far enough apart to be labelled, and the smaller marks between them. */
export function ticksOf(span: Span, pixels: number): { labelled: { time: number; label: string }[]; small: number[] } {
  const least = (LABEL_PIXELS * (span.to - span.from)) / pixels;
  const [step, parts] = STEPS.find(([own]) => own >= least) ?? STEPS.at(-1)!;
  const digits = step < 0.1 ? 2 : step < 1 ? 1 : 0;
  return {
    // The addend keeps binary error from taking a digit off.
    labelled: multiples(step, span).map((time) => ({ time, label: formatClock(time + 1e-6, digits) })),
    small: multiples(step / parts, span),
  };
}
