// The video element: the recording's own file or, where that cannot be, its preview piece by piece.
import type { RecordingDetails } from "../../src/schemas.js";
import { Failure, footageAddress, request } from "../api.js";
import { frameIn, SLACK, type Frame } from "./frames.js";

/** How far into a frame a seek lands. Browsers keep time to the microsecond, and frames may be a millisecond apart. */
const NUDGE = 2e-4;
const EVENTS = ["loadedmetadata", "loadeddata", "canplay", "seeked", "ended", "error"];

export class Reel {
  /** It turns false if this browser cannot play the recording's own file. */
  direct: boolean;
  /** The pieces that the server is cutting for it, or has cut. */
  readonly #orders = new Map<number, { done: Promise<unknown>; isReady: boolean; stop: AbortController }>();

  /** A preview holds nothing from `end` on. */
  constructor(
    readonly video: HTMLVideoElement,
    private readonly details: RecordingDetails,
    readonly end?: number,
  ) {
    this.direct = details.direct;
  }

  /** Whether it can go to this frame without waiting for a piece to be cut. */
  has(frame: Frame): boolean {
    return this.direct || (this.video.getAttribute("src") === this.#sourceOf(frame.piece) && this.video.readyState > 0);
  }

  /** Resolves when the element holds the frame. */
  async load(frame: Frame, signal: AbortSignal): Promise<void> {
    const { video } = this;
    const source = this.#sourceOf(frame.piece);
    signal.throwIfAborted();
    if (video.getAttribute("src") !== source || video.error) video.src = source;
    await this.until(() => video.readyState > 0, signal);
    signal.throwIfAborted();
    video.currentTime = (this.direct ? frame.time : frame.position / this.details.preview.fps) + NUDGE;
    // A browser that knows only the sound's codec plays that, and reports no error.
    const hasFailed = (): boolean => video.error !== null || video.videoWidth === 0;
    await this.until(() => hasFailed() || (!video.seeking && video.readyState >= video.HAVE_CURRENT_DATA), signal);
    if (!hasFailed()) return;
    await this.recover(signal);
    await this.order([frame.piece]);
    await this.load(frame, signal);
  }

  /** After the element has failed, turns to the preview, or else throws why it cannot go on. */
  async recover(signal: AbortSignal): Promise<void> {
    if (!this.direct) {
      // The element does not tell what the server said.
      await request(this.video.src, { headers: { range: "bytes=0-0" }, signal });
      throw new Failure("UNPLAYABLE", "This browser cannot play H.264 video. Try another.");
    }
    this.direct = false;
  }

  /** Also resolves if the element fails. */
  until(isDone: () => boolean, signal: AbortSignal): Promise<void> {
    const stop = new AbortController();
    return new Promise<void>((resolve, reject) => {
      const look = (): void => {
        if (signal.aborted) reject(signal.reason as Error);
        else if (this.video.error || isDone()) resolve();
      };
      for (const name of EVENTS) this.video.addEventListener(name, look, stop);
      signal.addEventListener("abort", look, stop);
      look();
    }).finally(() => stop.abort());
  }

  /** The frame at a time of the element's own, in a preview that was loaded at `start`. */
  frameAt(offset: number, start: Frame): Frame {
    return frameIn(start, Math.min(Math.floor((offset + NUDGE) * this.details.preview.fps), start.times.length - 1));
  }

  /** Has these pieces cut, and no others. Resolves when the first is there, and fails with the server's reason. */
  async order(pieces: number[]): Promise<void> {
    this.keepOrders(pieces);
    for (const piece of this.direct ? [] : pieces.filter((own) => !this.#orders.has(own))) {
      const stop = new AbortController();
      const done = request(this.#sourceOf(piece), { headers: { range: "bytes=0-0" }, signal: stop.signal });
      const order = { done, isReady: false, stop };
      this.#orders.set(piece, order);
      done.then(
        () => (order.isReady = true),
        () => this.#orders.get(piece) === order && this.#orders.delete(piece),
      );
    }
    await this.#orders.get(pieces[0]!)?.done;
  }

  keepOrders(pieces: number[]): void {
    for (const [piece, { stop }] of this.#orders) {
      if (pieces.includes(piece)) continue;
      stop.abort();
      this.#orders.delete(piece);
    }
  }

  isReady(frame: Frame): boolean {
    return this.has(frame) || this.#orders.get(frame.piece)?.isReady === true;
  }

  /** Drops all that it has fetched. */
  empty(): void {
    this.keepOrders([]);
    this.video.removeAttribute("src");
    this.video.load();
  }

  /** With the version, so that a browser never reuses what it fetched for another. */
  #sourceOf(piece: number): string {
    const { recording, version, preview, duration } = this.details;
    if (this.direct) return footageAddress("api/video", { recording, version });
    const { end = Infinity } = this;
    const to = end < (preview.starts[piece + 1] ?? duration) ? end - SLACK / 100 : undefined;
    return footageAddress("api/preview", { recording, version, piece, to });
  }
}
