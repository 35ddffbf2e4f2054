import type { Span } from "@surgkit/video";
import { countBelow } from "@surgkit/video/internal";
import { secondsIn } from "../spans.js";

/** Where over this share of a recording has no footage, as in a folder of scattered frames, its gaps are closed. */
const MOSTLY_GAPS = 0.5;
const TICKS = 10;
const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800];

export interface Axis {
  /** The time that is drawn. */
  shown: Span[];
  /** From 0 to 1. */
  placeOf: (time: number) => number;
  ticks: number[];
  gapsClosed: boolean;
}

/** `spans` are in order. Only the gaps between `footage` may be closed, since others are time in which nothing was found. */
export function axisOf(spans: readonly Span[], isFootage: boolean): Axis {
  const [start, end] = [isFootage ? (spans[0]?.from ?? 0) : 0, spans.at(-1)?.to ?? 1];
  const gapsClosed = isFootage && spans.length > 1 && secondsIn(spans) < MOSTLY_GAPS * (end - start);
  if (!gapsClosed) {
    const unit =
      TICK_SECONDS.find((size) => (end - start) / size <= TICKS) ?? 3600 * Math.ceil((end - start) / 3600 / TICKS);
    const first = Math.ceil(start / unit);
    const ticks = Array.from({ length: Math.floor(end / unit) - first + 1 }, (_, i) => (first + i) * unit);
    return { shown: [{ from: start, to: end }], placeOf: (time) => (time - start) / (end - start), ticks, gapsClosed };
  }
  const [starts, passed] = [Float64Array.from(spans, ({ from }) => from), [0]];
  for (const { from, to } of spans) passed.push(passed.at(-1)! + to - from);
  const placeOf = (time: number): number => {
    const run = Math.max(0, countBelow(starts, time) - 1);
    return Math.min(passed[run]! + time - starts[run]!, passed[run + 1]!) / passed.at(-1)!;
  };
  const ticks: number[] = [];
  for (const from of starts)
    if (ticks.length === 0 || placeOf(from) - placeOf(ticks.at(-1)!) >= 1 / TICKS) ticks.push(from);
  return { shown: [...spans], placeOf, ticks, gapsClosed };
}
