// Which frames a recording has, as the server counts them. Excluded ones are not among them.
import type { RecordingDetails, Span } from "../../src/schemas.js";
import { address, get } from "../api.js";

/** Less than this apart, two times may be one that was rounded down to the millisecond. */
export const SLACK = 1e-3;
const REACH = 0.99 * SLACK;

export interface Frame {
  time: number;
  /** Its piece of the preview, that piece's times, and its place among them. */
  piece: number;
  times: readonly number[];
  position: number;
}

const lastUpTo = (times: readonly number[], time: number): number =>
  Math.max(
    0,
    times.findLastIndex((own) => own <= time + REACH),
  );

export const frameIn = ({ piece, times }: Pick<Frame, "piece" | "times">, position: number): Frame => ({
  piece,
  times,
  position,
  time: times[position]!,
});

export class Frames {
  readonly #pieces = new Map<number, Promise<number[]>>();

  constructor(
    readonly details: RecordingDetails,
    private readonly signal: AbortSignal,
  ) {}

  /** The last that starts by `time`, or else the first. */
  async upTo(time: number): Promise<Frame> {
    const piece = lastUpTo(this.details.preview.starts, time);
    const times = await this.#timesOf(piece);
    return frameIn({ piece, times }, lastUpTo(times, time));
  }

  /** The one that lasts through `time` or, where that is excluded, the next that is not. */
  async at(time: number): Promise<Frame> {
    const frame = await this.upTo(time);
    const isOver = this.details.hidden.some(({ from }) => from > frame.time && from <= time + REACH);
    return isOver ? this.step(frame, 1) : frame;
  }

  /** It stops at the first frame, and at the last. */
  async step(frame: Frame, count: number): Promise<Frame> {
    let { piece, times } = frame;
    let position = frame.position + count;
    while (position < 0 && piece > 0) {
      times = await this.#timesOf(--piece);
      position += times.length;
    }
    while (position >= times.length && piece + 1 < this.details.preview.starts.length) {
      position -= times.length;
      times = await this.#timesOf(++piece);
    }
    return frameIn({ piece, times }, Math.max(0, Math.min(position, times.length - 1)));
  }

  async timesIn({ from, to }: Span): Promise<number[]> {
    const { starts } = this.details.preview;
    const first = lastUpTo(starts, from);
    const pieces = starts.slice(first, lastUpTo(starts, to) + 1).map((_, i) => this.#timesOf(first + i));
    return (await Promise.all(pieces)).flat().filter((time) => from <= time && time <= to);
  }

  /** Seconds between the frames near it. A single long step is a gap, and does not count. */
  paceAt({ times, position }: Frame): number {
    const near = times.slice(Math.max(0, Math.min(position, times.length - 6))).slice(0, 6);
    if (near.length < 4) return 1 / this.details.preview.fps;
    const steps = near.slice(1).map((time, i) => time - near[i]!);
    return steps.sort((a, b) => a - b)[(steps.length - 1) >> 1]!;
  }

  /** It holds this frame, and no other. */
  spanOf({ time: from, piece, times, position }: Frame): Span {
    const { preview, hidden } = this.details;
    const next = [times[position + 1] ?? preview.starts[piece + 1], hidden.find((span) => span.from > from)?.from];
    return { from, to: Math.min(from + 1 / preview.fps, ...next.map((own) => own ?? Infinity)) };
  }

  #timesOf(piece: number): Promise<number[]> {
    let times = this.#pieces.get(piece);
    if (!times) {
      const { recording, version } = this.details;
      times = get<number[]>(address("api/preview/times", { recording, version, piece }), this.signal);
      this.#pieces.set(piece, times);
      times.catch(() => this.#pieces.delete(piece));
    }
    return times;
  }
}
