// Cuts a recording into steps of time, and chooses the frames that stand for each.
import type { FrameRef, Span } from "@surgkit/video";
import { cadenceOf, countBelow, follows } from "@surgkit/video/internal";

export interface Pace {
  frames: number;
  /** Seconds between a window's frames, and between steps. */
  frameSeconds: number;
  every: number;
}

export interface Window {
  span: Span;
  /** Frames' indices. None is later than the span's end. */
  frames: number[];
}

/** Times that were rounded must not put a frame into the step before its own. */
const SLACK = 1e-6;

/** Rounds to microseconds. The reference is rounded as the steps are, or it would leave slivers. */
export const tidy = (seconds: number): number => Number(seconds.toFixed(6));

/**
 * A step covers only footage that may be used: one that meets a gap ends there, and its window repeats a frame instead
 * of reaching across. A window is centred in its step if it fits, and otherwise reaches back.
 */
export function planWindows(refs: readonly FrameRef[], end: number, { frames, frameSeconds, every }: Pace): Window[] {
  const [times, cadence] = [Float64Array.from(refs, ({ time }) => time), cadenceOf(refs, end)];
  const gapAfter = (i: number): boolean => i + 1 === refs.length || !follows(refs[i]!, refs[i + 1]!, cadence);
  const reach = (frames - 1) * frameSeconds;
  const windows: Window[] = [];
  for (let first = 0, runStart = 0; first < times.length;) {
    const step = Math.floor((times[first]! - times[runStart]! + SLACK) / every);
    const limit = times[runStart]! + (step + 1) * every - SLACK;
    let last = first;
    while (!gapAfter(last) && times[last + 1]! < limit) last++;
    const finish = Math.min(times[last]!, (times[first]! + times[last]! + reach) / 2);
    const nearest = (time: number): number => {
      const after = Math.min(Math.max(countBelow(times, time), runStart), last);
      return after > runStart && time - times[after - 1]! <= times[after]! - time + SLACK ? after - 1 : after;
    };
    const next = times[last + 1] ?? end;
    const to = gapAfter(last) ? Math.min(times[last]! + cadence.interval, next) : next;
    windows.push({
      span: { from: tidy(times[first]!), to: tidy(to) },
      frames: Array.from({ length: frames }, (_, i) => refs[nearest(finish - reach + i * frameSeconds)]!.index),
    });
    first = last + 1;
    if (gapAfter(last)) runStart = first;
  }
  return windows;
}
