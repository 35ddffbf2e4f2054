// What is left of a recording once spans are cut out, and when each of those frames is shown in the copy.
import { cadenceOf } from "../cadence.js";
import type { Part } from "../part.js";
import { countBelow, subtract, type Range } from "../ranges.js";
import type { OpenedRecording } from "../recording.js";
import { addSeconds, positionsIn, type Span } from "../time.js";
import type { Timing } from "./stream.js";

/** Frames that follow each other in the original, by their indices in the copy and their times in both. */
export interface Stretch {
  frames: Range;
  original: Span;
  copy: Span;
}

/** A longer wait is a pause in the recording, which the copy closes up. */
const LONGEST_HOLD = 10;
/** Some containers round each time to a millisecond. */
const JITTER = 0.0011;
const TICKS_A_SECOND = 90_000;

/** The nearest whole or NTSC rate, if the interval is as good as that. */
function steadyRate(interval: number): [frames: number, seconds: number] {
  const error = ([frames, seconds]: [number, number]): number => Math.abs((interval * frames) / seconds - 1);
  const whole: [number, number] = [Math.round(1 / interval), 1];
  const ntsc: [number, number] = [1000 * Math.round(1.001 / interval), 1001];
  const nearest = error(whole) <= error(ntsc) ? whole : ntsc;
  return error(nearest) < 1e-3 ? nearest : [TICKS_A_SECOND, Math.max(1, Math.round(TICKS_A_SECOND * interval))];
}

const usualInterval = ({ source: { times, duration } }: Part): number =>
  cadenceOf(
    Array.from(times, (time, index) => ({ index, time })),
    duration,
  ).interval;

export class CopyClock {
  /** For each part that has any, the positions that are kept. */
  readonly kept: { part: Part; ranges: Range[] }[];
  readonly stretches: Stretch[] = [];
  readonly timing: Timing;
  /** Each kept frame's time in the original. */
  readonly originalTimes: Float64Array;
  /** Each one's time in the copy, and then the copy's end. */
  readonly #times: Float64Array;

  constructor(recording: OpenedRecording, removed: readonly Span[]) {
    this.kept = recording.parts
      .map((part) => {
        const whole = { start: 0, end: part.source.times.length };
        const holes = removed.map((span) => positionsIn(part.source.times, span, part.place.start));
        return { part, ranges: subtract(whole, [...subtract(whole, part.allowed), ...holes]) };
      })
      .filter(({ ranges }) => ranges.length > 0);

    const [times, lengths, breaks, intervals]: [number[], number[], number[], number[]] = [[], [], [], []];
    for (const { part, ranges } of this.kept) {
      const [own, usual] = [part.source.times, usualInterval(part)];
      intervals.push(usual);
      for (const { start, end } of ranges) {
        for (let position = start; position < end; position++) {
          const wait = (own[position + 1] ?? own[position]! + usual) - own[position]!;
          const isPause = wait > Math.max(LONGEST_HOLD, 1.5 * usual);
          times.push(addSeconds(part.place.start, own[position]!));
          lengths.push(isPause ? usual : wait);
          if (isPause || position === end - 1) breaks.push(times.length);
        }
      }
    }
    this.originalTimes = Float64Array.from(times);

    const [interval = 1] = intervals;
    const isSteady = lengths.every((length) => Math.abs(length - interval) <= JITTER);
    const [frames, seconds] = isSteady ? steadyRate(interval) : [TICKS_A_SECOND, 1];
    const ticks = new Float64Array(times.length + 1);
    for (let i = 0, elapsed = 0; i < times.length; i++) {
      elapsed += lengths[i]!;
      ticks[i + 1] = isSteady ? i + 1 : Math.max(ticks[i]! + 1, Math.round(elapsed * TICKS_A_SECOND));
    }
    this.timing = isSteady ? { rate: `${frames}/${seconds}` } : { rate: String(frames), ticks };
    this.#times = ticks.map((tick) => (tick * seconds) / frames);

    for (const [i, end] of breaks.entries()) {
      const start = breaks[i - 1] ?? 0;
      this.stretches.push({
        frames: { start, end },
        original: { from: times[start]!, to: addSeconds(times[end - 1]!, lengths[end - 1]!) },
        copy: { from: this.#times[start]!, to: this.#times[end]! },
      });
    }
  }

  get frameCount(): number {
    return this.originalTimes.length;
  }

  get duration(): number {
    return this.#times.at(-1)!;
  }

  /** Where the copy shows exactly the frames of a span of the original. It is empty if it has none of them. */
  spanOf(original: Span): Span {
    const { start, end } = positionsIn(this.originalTimes, original, 0);
    return { from: this.#times[start]!, to: this.#times[end]! };
  }

  /** The index of the frame that the copy shows at a time. */
  frameAt(time: number): number {
    return Math.max(0, Math.min(this.frameCount, countBelow(this.#times, time + 1e-9)) - 1);
  }
}
