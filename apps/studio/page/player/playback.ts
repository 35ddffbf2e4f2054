import type { RecordingDetails, Span } from "../../src/schemas.js";
import { footageAddress, get, request, type Failure } from "../api.js";

/** A time that was rounded down to the millisecond still names its frame. */
export const SLACK = 1e-3;
/** How far into a frame a seek lands. Browsers keep time to the microsecond, and frames may be a millisecond apart. */
const NUDGE = 2e-4;

/** Some seconds of the frames that are allowed, with the recording's time at each. */
interface Piece {
  number: number;
  times: number[];
}

const lastUpTo = (times: readonly number[], time: number): number =>
  Math.max(
    0,
    times.findLastIndex((own) => own <= time + NUDGE),
  );

/** Plays a recording's own file or, where that cannot be, its preview piece by piece. Times are the recording's. */
export class Playback {
  time = 0;
  playing = false;
  failure: { message: string } | undefined;
  /** Playing stops at its end. */
  span: Span | undefined;
  /** Playing pauses once at its end, unless it has been left before. */
  #excerpt: Span | undefined;
  #direct: boolean;
  /** Of the latest seek. A preview plays within it. */
  #piece: Piece | undefined;
  /** Where the frame on screen starts in the element's file. The element's own clock can be a frame out. */
  #presented: number | undefined;
  /** Only the latest seek may finish. */
  #seeks = { begun: 0, ended: 0 };
  #onSettled: (() => void)[] = [];
  readonly #stop = new AbortController();

  constructor(
    private readonly video: HTMLVideoElement,
    private readonly details: RecordingDetails,
    private readonly listeners: Set<() => void>,
  ) {
    this.#direct = details.direct;
    const on = (name: string, listener: () => unknown): void =>
      video.addEventListener(
        name,
        () => {
          listener();
          this.#changed();
        },
        this.#stop,
      );
    on("timeupdate", () => this.playing && this.#follow());
    on("ended", () => this.playing && this.#ended());
    on("error", () => this.#failed());
    // A browser that knows only the sound's codec plays that, and reports no error.
    on("loadedmetadata", () => video.videoWidth === 0 && this.#failed());
    for (const name of ["loadeddata", "canplay", "waiting", "seeked"]) on(name, () => undefined);
    const watch = (): void =>
      void video.requestVideoFrameCallback((_, { mediaTime }) => {
        if (this.#stop.signal.aborted) return;
        this.#presented = mediaTime;
        if (this.playing) this.#follow();
        watch();
      });
    if ("requestVideoFrameCallback" in video) watch();
  }

  get waiting(): boolean {
    const { readyState, seeking } = this.video;
    return (
      !this.failure &&
      (seeking || readyState < HTMLMediaElement.HAVE_CURRENT_DATA || this.#seeks.ended < this.#seeks.begun)
    );
  }

  get duration(): number {
    return this.details.duration;
  }

  get seeks(): number {
    return this.#seeks.begun;
  }

  /** Tells of every change, also after the exclusions have changed. Returns what stops it. */
  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  seek(time: number): void {
    if (this.#stop.signal.aborted) return;
    const turn = ++this.#seeks.begun;
    if (this.#excerpt && (time < this.#excerpt.from || time >= this.#excerpt.to)) this.#excerpt = undefined;
    [this.time, this.failure] = [time, undefined];
    this.#changed();
    this.#seek(time, turn).catch((failure: unknown) => this.#giveUp(failure as Failure));
  }

  /** Plays a span from its start, and pauses at its end. */
  playExcerpt(span: Span): void {
    if (this.#stop.signal.aborted) return;
    this.playing = true;
    this.seek(span.from);
    this.#excerpt = span;
  }

  toggle(): void {
    if (this.#stop.signal.aborted) return;
    this.playing = !this.playing;
    if (this.playing) this.#play();
    else {
      this.video.pause();
      this.#follow();
    }
    this.#changed();
  }

  /** The span that holds the frame on screen, and no other. Undefined after a failure, which the player shows. */
  async shownFrame(): Promise<Span | undefined> {
    if (this.waiting && !this.#stop.signal.aborted) await new Promise<void>((done) => this.#onSettled.push(done));
    if (this.failure || this.#stop.signal.aborted) return undefined;
    const time = this.#timeShown();
    const piece = await this.#pieceAt(time).catch((failure: unknown) => this.#giveUp(failure as Failure));
    if (!piece) return undefined;
    const [{ preview, hidden }, frame] = [this.details, lastUpTo(piece.times, time)];
    const from = piece.times[frame]!;
    const next = [this.#timeAfter(piece, frame), hidden.find((span) => span.from > from)?.from];
    return { from, to: Math.min(from + 1 / preview.fps, ...next.map((own) => own ?? Infinity)) };
  }

  /** Empties the element, and drops all that it has fetched. */
  dispose(): void {
    this.#stop.abort();
    this.playing = false;
    this.video.removeAttribute("src");
    this.video.load();
    for (const done of this.#onSettled.splice(0)) done();
  }

  #changed(): void {
    if (!this.waiting) for (const done of this.#onSettled.splice(0)) done();
    for (const listener of this.listeners) listener();
  }

  /** With the version, so that a browser never reuses what it fetched for another. */
  #addressOf(path: string, piece?: number): string {
    const { recording, version } = this.details;
    return footageAddress(path, { recording, version, piece });
  }

  async #pieceAt(time: number): Promise<Piece> {
    const number = lastUpTo(this.details.preview.starts, time);
    if (this.#piece?.number === number) return this.#piece;
    return { number, times: await get<number[]>(this.#addressOf("api/preview/times", number), this.#stop.signal) };
  }

  #timeAfter({ number, times }: Piece, frame: number): number | undefined {
    return times[frame + 1] ?? this.details.preview.starts[number + 1];
  }

  #timeShown(): number {
    const offset = this.#presented ?? this.video.currentTime;
    if (this.#direct) return offset;
    const { times } = this.#piece!;
    return times[Math.floor((offset + NUDGE) * this.details.preview.fps)] ?? times.at(-1)!;
  }

  /** To the frame that lasts through `time` or, where that is hidden or before the span, to the next that is not. */
  async #seek(time: number, turn: number): Promise<void> {
    const piece = await this.#pieceAt(time);
    if (turn !== this.#seeks.begun || this.#stop.signal.aborted) return;
    const frame = lastUpTo(piece.times, time);
    const [own, next] = [piece.times[frame]!, this.#timeAfter(piece, frame)];
    const isOver = this.details.hidden.some(({ from }) => from > own && from <= time + NUDGE);
    const isEarly = this.span && own < this.span.from - NUDGE && next !== undefined && next < this.span.to;
    if (next !== undefined && (isOver || isEarly)) return this.#seek((this.time = next), turn);

    [this.#piece, this.#presented, this.time] = [piece, undefined, Math.max(time, own)];
    const source = this.#direct ? this.#addressOf("api/video") : this.#addressOf("api/preview", piece.number);
    if (this.video.getAttribute("src") !== source || this.video.error) this.video.src = source;
    this.video.currentTime = (this.#direct ? own : frame / this.details.preview.fps) + NUDGE;
    this.#seeks.ended = turn;
    if (this.playing) this.#play();
    this.#changed();
  }

  #play(): void {
    // It is rejected when a seek overtakes it, and a real fault is also an error event.
    this.video.play().catch(() => undefined);
    const next = (this.#piece?.number ?? Infinity) + 1;
    if (this.#direct || next >= this.details.preview.starts.length) return;
    // So that it is made by the time that it is needed.
    request(this.#addressOf("api/preview", next), { method: "HEAD", signal: this.#stop.signal }).catch(() => undefined);
  }

  #follow(): void {
    if (this.waiting || this.failure) return;
    this.time = this.#timeShown();
    if (!this.#direct) this.#matchRate(this.#piece!.times);
    if (this.playing && this.span && this.time >= this.span.to - NUDGE) this.#rewind();
    else if (this.playing && this.#excerpt && this.time >= this.#excerpt.to - NUDGE) this.#endExcerpt();
  }

  /** A preview has one rate, and the recording may not. A single long step is a gap, which is passed over. */
  #matchRate(times: readonly number[]): void {
    const near = times.slice(lastUpTo(times, this.time)).slice(0, 6);
    if (near.length < 4) return;
    const steps = near
      .slice(1)
      .map((time, i) => time - near[i]!)
      .sort((a, b) => a - b);
    const rate = Math.min(Math.max(1 / this.details.preview.fps / steps[(steps.length - 1) >> 1]!, 1 / 16), 16);
    if (Math.abs(rate / this.video.playbackRate - 1) > 0.2) this.video.playbackRate = rate;
  }

  #ended(): void {
    const next = this.#direct ? undefined : this.details.preview.starts[this.#piece!.number + 1];
    if (this.#excerpt && (next ?? Infinity) >= this.#excerpt.to) this.#endExcerpt();
    else if (next !== undefined && next < (this.span?.to ?? Infinity)) this.seek(next);
    else this.#rewind();
  }

  /** On its last frame, since the next is of something else. */
  #endExcerpt(): void {
    const { from, to } = this.#excerpt!;
    [this.playing, this.#excerpt] = [false, undefined];
    this.video.pause();
    this.seek(Math.max(from, Math.min(to, this.details.duration) - SLACK));
  }

  #rewind(): void {
    this.playing = false;
    this.video.pause();
    this.seek(this.span?.from ?? 0);
  }

  #failed(): void {
    if (this.#direct) {
      this.#direct = false;
      this.seek(this.time);
      return;
    }
    // The element does not tell what the server said.
    request(this.video.src, { headers: { range: "bytes=0-0" } }).then(
      () => this.#giveUp({ message: "This browser cannot play H.264 video. Try another." }),
      (failure: unknown) => this.#giveUp(failure as Failure),
    );
  }

  #giveUp(failure: { message: string }): void {
    [this.failure, this.playing] = [failure, false];
    this.#changed();
  }
}
