import type { FrameRef } from "@surgkit/video";
import { isStills } from "./sampling.js";
import type { Run } from "./segmenter.js";

/** One clip's share of a run, counted in the frames that the run's pace takes. */
export interface Piece {
  run: Run;
  offset: number;
  length: number;
}

/** The frames in one second, which is the shortest clip. */
const shortest = ({ pace }: Run): number => Math.ceil(pace.fps);

export const paddingOf = (run: Run, length: number): number => Math.max(0, shortest(run) - length);

/**
 * Whether this many frames are worth a clip. A labelled event is kept however brief it is, and so are stills, of which
 * a few cover many seconds. What is left over from longer video is not, and pretraining needs two frames to see motion.
 */
export function isWorthCutting(run: Run, length: number): boolean {
  if (!run.labelRule) return length >= (isStills(run.pace) ? 2 : shortest(run));
  return length >= (isStills(run.pace) || length === run.length ? 1 : shortest(run));
}

/** Cuts a run into clips of at most `seconds`, from its start. */
export function piecesOf(run: Run, seconds = run.seconds): Piece[] {
  const most = Math.max(shortest(run), Math.floor(seconds * run.pace.fps + 1e-6));
  return Array.from({ length: Math.ceil(run.length / most) }, (_, i) => ({
    run,
    offset: i * most,
    length: Math.min(most, run.length - i * most),
  })).filter(({ length }) => isWorthCutting(run, length));
}

/** The longest stretch of `frames` that has none of `blank`, the earliest winning a tie. */
export function longestClear(frames: readonly FrameRef[], blank: readonly number[]): FrameRef[] {
  const indices = new Set(blank);
  let [best, start] = [{ start: 0, end: 0 }, 0];
  for (const [i, { index }] of frames.entries()) {
    if (indices.has(index)) start = i + 1;
    else if (i + 1 - start > best.end - best.start) best = { start, end: i + 1 };
  }
  return frames.slice(best.start, best.end);
}
