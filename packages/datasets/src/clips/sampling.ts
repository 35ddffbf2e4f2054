import type { FrameRef } from "@surgkit/video";

/** The rates that clips play at (SurgBench, section 3.2). Stills play at 10, as CholecT50's do in appendix E. */
const FPS = { least: 20, most: 30, stills: 10 };
/** A recorder's "30" may measure a little over. */
const SLACK = 1.01;
/** Frames that are this many seconds apart are stills, not motion. */
const STILLS_INTERVAL = 0.5;

export const rounded = (value: number, digits = 6): number => Number(value.toFixed(digits));

/** How frames are taken from a recording and played. */
export interface Sampling {
  /** The usual seconds between the recording's frames. */
  interval: number;
  /** The real seconds between the frames that are taken. */
  step: number;
  fps: number;
}

export function median(values: readonly number[]): number {
  const sorted = Float64Array.from(values).sort();
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

export const isStills = ({ interval }: Pick<Sampling, "interval">): boolean => interval >= STILLS_INTERVAL;

/** `speed` is the real seconds in one second of a clip. No frame is repeated, so a slow source plays faster than that. */
export function samplingFor(interval: number, speed: number): Sampling {
  const rate = speed / interval;
  const least = isStills({ interval }) ? FPS.stills : FPS.least;
  const every = Math.ceil(rate / (FPS.most * SLACK));
  // From 30 to 40 a second, every second frame would be too few, so frames are taken as evenly as they can be.
  if (every > 1 && rate / every < FPS.least / SLACK) return { interval, step: speed / FPS.most, fps: FPS.most };
  return { interval, step: every * interval, fps: rounded(Math.min(Math.max(rate / every, least), FPS.most), 3) };
}

/** The frame nearest to each step, from the first frame on. */
export function subsample(frames: readonly FrameRef[], { interval, step }: Sampling): FrameRef[] {
  let taken = -1;
  return frames.filter(({ time }) => {
    // Just under a half, so that where frames come twice as fast as usual, those on the step are the ones taken.
    const slot = Math.floor((time - frames[0]!.time + 0.49 * interval) / step);
    if (slot <= taken) return false;
    taken = slot;
    return true;
  });
}
