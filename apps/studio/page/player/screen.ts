// Puts one frame on screen by the quickest way: a still that is held, the video element, or a still from the server.
import type { Frame, Frames } from "./frames.js";
import type { Reel } from "./reel.js";
import { fetchStills, paint, wipe } from "./stills.js";

const STILL_WIDTH = 960;
/** How many frames are fetched ahead of someone who is stepping, and how many are kept. */
const AHEAD = 6;
const HELD = 30;
const AROUND = [-3, -2, -1, 1, 2, 3];
/** How long a still rests before the video is brought to it, which may have a piece cut. */
const REST_MILLISECONDS = 300;
/** The element says that it has sought a moment before it shows the frame. */
const SWAP_MILLISECONDS = 40;

const ahead = (direction: number, length = AHEAD - 1): number[] =>
  Array.from({ length }, (_, i) => direction * (i + 1));

export class Screen {
  readonly #held = new Map<number, ImageBitmap>();
  #coming: { times: number[]; arrived: Promise<unknown>; stop: AbortController } | undefined;
  /** Aborts whatever would change the picture later. */
  #later = new AbortController();

  /** `cover` lies over the video. */
  constructor(
    readonly reel: Reel,
    readonly frames: Frames,
    private readonly cover: HTMLCanvasElement,
  ) {}

  /** `direction` is that of a step, after which more are likely. */
  async show(frame: Frame, direction: number, signal: AbortSignal): Promise<void> {
    this.#later.abort();
    this.reel.keepOrders([frame.piece, frame.piece + 1]);
    if (!this.#held.has(frame.time) && !this.reel.has(frame)) {
      if (!this.#coming?.times.includes(frame.time)) {
        const times = [frame.time, ...(await this.#missingNear(frame, direction ? ahead(direction) : []))];
        signal.throwIfAborted();
        this.#fetch(times);
      }
      await this.#coming!.arrived;
    }
    signal.throwIfAborted();
    const still = this.#held.get(frame.time);
    if (still) {
      paint(this.cover, still);
      // A failure shows when it is played.
      this.#after(REST_MILLISECONDS, (later) => void this.#rest(frame, later).catch(() => undefined));
    } else await this.cue(frame, signal);
    if (direction !== 0) void this.#fetchAhead(frame, direction).catch(() => undefined);
  }

  /** Stops whatever it was about to do by itself, since it is being played. */
  settle(): void {
    this.#later.abort();
  }

  paint(still: ImageBitmap): void {
    this.#later.abort();
    paint(this.cover, still);
  }

  dispose(): void {
    this.#later.abort();
    this.#coming?.stop.abort();
    this.#held.clear();
    this.reel.empty();
    wipe(this.cover);
  }

  /** What is on screen stays until the video shows `frame`. */
  async cue(frame: Frame, signal: AbortSignal): Promise<void> {
    const { video } = this.reel;
    // The element goes black between two pieces.
    if (this.cover.hidden && !this.reel.has(frame) && video.readyState >= video.HAVE_CURRENT_DATA)
      paint(this.cover, video);
    await this.reel.load(frame, signal);
    this.#after(SWAP_MILLISECONDS, () => wipe(this.cover));
  }

  #after(milliseconds: number, action: (later: AbortSignal) => void): void {
    this.#later.abort();
    const { signal } = (this.#later = new AbortController());
    setTimeout(() => signal.aborted || action(signal), milliseconds);
  }

  /** Someone who has stopped here is likely to step, or to play. */
  async #rest(frame: Frame, signal: AbortSignal): Promise<void> {
    const missing = await this.#missingNear(frame, this.reel.has(frame) ? [] : AROUND);
    if (missing.length > 0 && !this.#coming && !signal.aborted) this.#fetch(missing);
    await this.#coming?.arrived;
    signal.throwIfAborted();
    if (!this.reel.has(frame)) await this.reel.order([frame.piece]);
    signal.throwIfAborted();
    await this.cue(frame, signal);
  }

  async #missingNear(frame: Frame, steps: number[]): Promise<number[]> {
    const near = await Promise.all(steps.map((step) => this.frames.step(frame, step)));
    return near.map(({ time }) => time).filter((time) => time !== frame.time && !this.#held.has(time));
  }

  async #fetchAhead(frame: Frame, direction: number): Promise<void> {
    const { signal } = this.#later;
    const missing = await this.#missingNear(frame, ahead(direction, 2 * AHEAD));
    if (!signal.aborted && !this.#coming && missing.length >= AHEAD) this.#fetch(missing.slice(0, AHEAD));
  }

  #fetch(times: number[]): void {
    this.#coming?.stop.abort();
    const stop = new AbortController();
    const arrived = fetchStills(this.frames.details, times, STILL_WIDTH, stop.signal).then((stills) => {
      for (const [time, still] of stills) this.#held.set(time, still);
      for (const time of [...this.#held.keys()].slice(0, -HELD)) this.#held.delete(time);
    });
    const end = (): void => {
      if (this.#coming?.stop === stop) this.#coming = undefined;
    };
    this.#coming = { times, arrived, stop };
    arrived.then(end, end);
  }
}
