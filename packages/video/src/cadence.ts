// Which frames follow each other without a gap. Clips and timelines share the rule, so that a window is like a training clip.
import type { FrameRef } from "./recording.js";

/** Video drops a frame now and then. A longer wait is a gap. */
const LONGEST_HICCUP = 0.25;
/** A second, which may measure a little over. */
const LONGEST_PICKED = 1.01;

/** How a recording's frames follow each other where there is no gap. */
export interface Cadence {
  /** Seconds. */
  interval: number;
  /** In indices: 1, unless a folder holds every n-th frame. It is 0 where no two frames are neighbours. */
  stride: number;
}

export function cadenceOf(frames: readonly FrameRef[], duration: number): Cadence {
  const steps = frames
    .slice(1)
    .map(({ index, time }, i) => ({ by: index - frames[i]!.index, wait: time - frames[i]!.time }));
  if (steps.length === 0) return { interval: Math.min(1, duration - frames[0]!.time) || 1, stride: 0 };
  const stride = steps.reduce((least, { by }) => Math.min(least, by), Infinity);
  const waits = steps.filter(({ by }) => by === stride).map(({ wait }) => wait);
  const usual = waits.sort((a, b) => a - b)[(waits.length - 1) >> 1]!;
  // A mean, because some containers round each time to a millisecond.
  const regular = waits.filter((wait) => Math.abs(wait - usual) <= usual / 4);
  const interval = regular.reduce((sum, wait) => sum + wait, 0) / regular.length;
  // Frames picked from over a second apart have gaps between them, however regular they are.
  return stride > 1 && interval > LONGEST_PICKED
    ? { interval: Math.max(1, interval / stride), stride: 0 }
    : { interval, stride };
}

/** The indices show an exclusion that is too short to show in the times. */
export function follows(earlier: FrameRef, later: FrameRef, { interval, stride }: Cadence): boolean {
  return (
    later.index - earlier.index === stride && later.time - earlier.time <= Math.max(1.5 * interval, LONGEST_HICCUP)
  );
}
