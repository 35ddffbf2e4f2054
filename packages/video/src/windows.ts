// Chooses windows of frames for an encoder. No window reaches across a gap or an exclusion: it repeats a frame instead.
import { cadenceOf, follows, type Cadence } from "./cadence.js";
import { countBelow } from "./ranges.js";
import type { FrameRef } from "./recording.js";
import type { Span } from "./time.js";

export interface WindowShape {
  frames: number;
  /** Seconds between a window's frames. */
  frameSeconds: number;
}

export interface StepSampling extends WindowShape {
  /** Seconds between steps. */
  every: number;
}

export interface Window {
  span: Span;
  /** Frames' indices. None is later than the span's end. */
  frames: number[];
}

/** Frames that follow each other without a gap. */
interface Run {
  refs: FrameRef[];
  times: number[];
}

/** Times that were rounded must not put a frame into the step before its own. */
export const SLACK = 1e-6;

export const roundToMicroseconds = (seconds: number): number => Number(seconds.toFixed(6));

function splitAtGaps(refs: readonly FrameRef[], cadence: Cadence): Run[] {
  const runs: Run[] = [];
  for (const [i, ref] of refs.entries()) {
    if (i === 0 || !follows(refs[i - 1]!, ref, cadence)) runs.push({ refs: [], times: [] });
    runs.at(-1)!.refs.push(ref);
    runs.at(-1)!.times.push(ref.time);
  }
  return runs;
}

/** The first and last position of each step of `every` seconds that holds a frame. */
function* stepsOf({ times }: Run, every: number): Generator<[first: number, last: number], void> {
  for (let first = 0, last = 0; first < times.length; first = ++last) {
    const step = Math.floor((times[first]! - times[0]! + SLACK) / every);
    const limit = times[0]! + (step + 1) * every - SLACK;
    while (last + 1 < times.length && times[last + 1]! < limit) last++;
    yield [first, last];
  }
}

const lengthOf = ({ frames, frameSeconds }: WindowShape): number => (frames - 1) * frameSeconds;

/** The indices of the frames nearest to a window that ends at `finish`, among a run's frames up to position `last`. */
export function windowEndingAt(
  { refs, times }: Run,
  finish: number,
  shape: WindowShape,
  last = times.length - 1,
): number[] {
  return Array.from({ length: shape.frames }, (_, i) => {
    const time = finish - lengthOf(shape) + i * shape.frameSeconds;
    const after = Math.min(countBelow(times, time), last);
    const isEarlierNearer = after > 0 && time - times[after - 1]! <= times[after]! - time + SLACK;
    return refs[isEarlierNearer ? after - 1 : after]!.index;
  });
}

/**
 * Cuts the frames that may be used into steps, each with its window. A step that meets a gap ends there.
 * A window is centred in its step if it fits, and otherwise reaches back.
 */
export function planWindows(refs: readonly FrameRef[], end: number, sampling: StepSampling): Window[] {
  const cadence = cadenceOf(refs, end);
  return splitAtGaps(refs, cadence).flatMap((run, i, runs) => {
    const { times } = run;
    const runEnd = Math.min(times.at(-1)! + cadence.interval, runs[i + 1]?.times[0] ?? end);
    return Array.from(stepsOf(run, sampling.every), ([first, last]) => {
      const finish = Math.min(times[last]!, (times[first]! + times[last]! + lengthOf(sampling)) / 2);
      return {
        span: { from: roundToMicroseconds(times[first]!), to: roundToMicroseconds(times[last + 1] ?? runEnd) },
        frames: windowEndingAt(run, finish, sampling, last),
      };
    });
  });
}

/** The first frame of each of the steps that `planWindows` makes. */
export function sampleEvery(refs: readonly FrameRef[], end: number, every: number): FrameRef[] {
  const runs = splitAtGaps(refs, cadenceOf(refs, end));
  return runs.flatMap((run) => Array.from(stepsOf(run, every), ([first]) => run.refs[first]!));
}

/**
 * A window around each of `centres`, which are among `refs`. Near a gap it is shifted to fit.
 * Without `frameSeconds` it holds neighbouring frames.
 */
export function windowsAround(
  refs: readonly FrameRef[],
  end: number,
  centres: readonly FrameRef[],
  { frames, frameSeconds }: { frames: number; frameSeconds?: number },
): number[][] {
  const cadence = cadenceOf(refs, end);
  const shape = { frames, frameSeconds: frameSeconds ?? cadence.interval };
  const runs = splitAtGaps(refs, cadence);
  const firstIndices = runs.map((run) => run.refs[0]!.index);
  return centres.map(({ index, time }) => {
    const run = runs[countBelow(firstIndices, index + 1) - 1]!;
    // Whole intervals, so that the centre is itself in the window.
    const centred = time + Math.floor((frames - 1) / 2) * shape.frameSeconds;
    const finish = Math.min(Math.max(centred, run.times[0]! + lengthOf(shape)), run.times.at(-1)!);
    return windowEndingAt(run, finish, shape);
  });
}
