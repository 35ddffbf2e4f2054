// Cuts a recording into the steps of a track. Unlike the steps of `windows.ts`, they lie on the recording's clock, and
// each depends only on frames up to its own end, so that neither an exclusion nor later footage moves another.
import { cadenceOf, follows, type Cadence } from "./cadence.js";
import type { Part } from "./part.js";
import { countBelow } from "./ranges.js";
import { internalsOf, refAt, type FrameRef, type Recording } from "./recording.js";
import { addSeconds } from "./time.js";
import { roundToMicroseconds, SLACK, windowEndingAt } from "./windows.js";

export interface Steps {
  times: Float64Array;
  ends: Float64Array;
  /** [steps, frames]: the indices of each step's frames. */
  windows: Float64Array;
}

interface Sampling {
  every: number;
  frames: number;
  frameSeconds?: number;
}

/** A frame that may be used. */
interface Shown extends FrameRef {
  /** Seconds between frames, in its file. */
  interval: number;
  /** It follows the one before with no gap or exclusion between. */
  isJoined: boolean;
  /** The time of the frame before, hidden or not, if there is no gap between. */
  previous?: number;
  /** When it stops being shown. */
  until: number;
}

/** A file's cadence is measured on its first frames, so that it is the same once the file has grown. */
const CADENCE_FRAMES = 256;

function cadenceIn(part: Part): Cadence {
  const { source, place } = part;
  const length = Math.min(source.times.length, CADENCE_FRAMES);
  const first = Array.from({ length }, (_, position) => refAt({ part, position }));
  return cadenceOf(first, addSeconds(place.start, source.duration));
}

/** A folder may hold every n-th frame at first, and all of them later. */
const isNext = (earlier: FrameRef, later: FrameRef, { interval, stride }: Cadence): boolean =>
  follows(earlier, later, { interval, stride: Math.min(Math.max(stride, 1), later.index - earlier.index) });

function* shownIn(parts: readonly Part[]): Generator<Shown, void> {
  let last: Shown | undefined;
  for (const [rank, part] of parts.entries()) {
    const [cadence, { length }, before] = [cadenceIn(part), part.source.times, parts[rank - 1]];
    const end = addSeconds(part.place.start, part.source.duration);
    const at = (position: number): FrameRef | undefined => {
      if (position < 0) return before && refAt({ part: before, position: before.source.times.length - 1 });
      return position < length ? refAt({ part, position }) : undefined;
    };
    for (const range of part.allowed) {
      let [earlier, own] = [at(range.start - 1), at(range.start)!];
      for (let position = range.start; position < range.end; position++) {
        const later = at(position + 1);
        const previous = earlier && isNext(earlier, own, cadence) ? earlier.time : undefined;
        const limit = later?.time ?? end;
        const until = later && isNext(own, later, cadence) ? limit : Math.min(own.time + cadence.interval, limit);
        const isJoined = previous !== undefined && last?.index === earlier!.index;
        yield (last = { index: own.index, time: own.time, interval: cadence.interval, isJoined, previous, until });
        [earlier, own] = [own, later!];
      }
    }
  }
}

/**
 * A step for each `every` seconds of the clock that hold a frame, cut short at gaps and exclusions. Its window starts
 * at its first frame if it fits, and otherwise reaches back from its last, though never across a gap or an exclusion.
 */
export function planSteps(recording: Recording, { every, frames, frameSeconds }: Sampling): Steps {
  const [times, ends, windows]: [number[], number[], number[]] = [[], [], []];
  const tickOf = (time: number): number => Math.floor((time + SLACK) / every);
  /** The frames that a window can still reach. Those of the present step are from `first` on. */
  let [run, first] = [{ refs: [] as Shown[], times: [] as number[] }, 0];
  function endStep(next?: Shown): void {
    const [own, last] = [run.refs[first]!, run.refs.at(-1)!];
    const [tick, shape] = [
      tickOf(own.time),
      { frames, frameSeconds: frameSeconds ?? roundToMicroseconds(own.interval) },
    ];
    const length = (frames - 1) * shape.frameSeconds;
    const isOnTick = own.previous !== undefined && tickOf(own.previous) < tick;
    times.push(roundToMicroseconds(isOnTick ? tick * every : own.time));
    ends.push(roundToMicroseconds(Math.min((tick + 1) * every, next?.isJoined ? Infinity : last.until)));
    windows.push(...windowEndingAt(run, Math.min(last.time, own.time + length), shape));
    const kept = next?.isJoined ? Math.max(0, countBelow(run.times, next.time - length) - 1) : run.refs.length;
    run = { refs: run.refs.slice(kept), times: run.times.slice(kept) };
    first = run.refs.length;
  }
  for (const frame of shownIn(internalsOf(recording).parts)) {
    const last = run.refs.at(-1);
    if (last && !(frame.isJoined && tickOf(frame.time) === tickOf(last.time))) endStep(frame);
    run.refs.push(frame);
    run.times.push(frame.time);
  }
  if (run.refs.length > 0) endStep();
  // Files that meet within a step, or overlap by a rounding, must not make steps overlap.
  for (let i = 1; i < times.length; i++) ends[i - 1] = Math.min(ends[i - 1]!, times[i]!);
  return { times: Float64Array.from(times), ends: Float64Array.from(ends), windows: Float64Array.from(windows) };
}
