import type { RecordingDetails, Span } from "../../src/schemas.js";
import { address, get, request, type Failure } from "../api.js";

export const SLACK = 1e-3;

/** Plays a recording's own file or, where that cannot be, its preview piece by piece. Times are the recording's. */
export class Playback {
  time = 0;
  playing = false;
  failure: { message: string } | undefined;
  /** Playing stops at its end. */
  span: Span | undefined;
  #direct: boolean;
  #piece: { number: number; times: number[] } | undefined;
  /** Where the frame on screen starts in the element's file. The element's own clock can run a frame ahead. */
  #presented = Infinity;
  /** Only the latest seek may finish. */
  #seeks = { begun: 0, ended: 0 };
  readonly #stop = new AbortController();

  constructor(
    private readonly video: HTMLVideoElement,
    private readonly details: RecordingDetails,
    private readonly onChange: () => void,
  ) {
    this.#direct = details.direct;
    const on = (name: string, listener: () => unknown): void =>
      video.addEventListener(
        name,
        () => {
          listener();
          onChange();
        },
        this.#stop,
      );
    on("timeupdate", () => this.#follow());
    on("ended", () => this.#ended());
    on("error", () => this.#failed());
    // A browser that knows only the sound's codec plays that, and reports no error.
    on("loadedmetadata", () => video.videoWidth === 0 && this.#failed());
    for (const name of ["canplay", "waiting", "seeked"]) on(name, () => undefined);
    const watch = (): void =>
      void video.requestVideoFrameCallback((_, { mediaTime }) => {
        this.#presented = mediaTime;
        if (!this.#stop.signal.aborted) watch();
      });
    if ("requestVideoFrameCallback" in video) watch();
  }

  get waiting(): boolean {
    return (
      !this.failure &&
      (this.video.readyState < HTMLMediaElement.HAVE_CURRENT_DATA || this.#seeks.ended < this.#seeks.begun)
    );
  }

  seek(time: number): void {
    const turn = ++this.#seeks.begun;
    [this.time, this.failure] = [time, undefined];
    this.onChange();
    if (this.#direct) this.#show(address("api/video", { recording: this.details.recording }), time + SLACK);
    else this.#seekInPreview(time, turn).catch((failure: unknown) => this.#giveUp(failure as Failure));
  }

  toggle(): void {
    this.playing = !this.playing;
    if (this.playing) this.#play();
    else this.video.pause();
    this.onChange();
  }

  /** The span that holds the frame on screen, and no other. Undefined after a failure, which the player shows. */
  async shownFrame(): Promise<Span | undefined> {
    const time = this.waiting ? this.time : this.#timeAt(Math.min(this.video.currentTime, this.#presented + SLACK));
    const [{ starts, fps }, number] = [this.details.preview, this.#pieceAt(time)];
    const times = await this.#timesOf(number).catch((failure: unknown) => this.#giveUp(failure as Failure));
    if (!times) return undefined;
    const frame = Math.max(
      0,
      times.findLastIndex((own) => own <= time + SLACK),
    );
    const from = times[frame]!;
    return { from, to: Math.min(from + 1 / fps, times[frame + 1] ?? starts[number + 1] ?? Infinity) };
  }

  dispose(): void {
    this.#stop.abort();
    this.video.removeAttribute("src");
    this.video.load();
  }

  #addressOf(path: string, piece: number): string {
    const { recording, version } = this.details;
    return address(path, { recording, version, piece });
  }

  #pieceAt(time: number): number {
    return Math.max(
      0,
      this.details.preview.starts.findLastIndex((start) => start <= time + SLACK),
    );
  }

  async #timesOf(piece: number): Promise<number[]> {
    return this.#piece?.number === piece
      ? this.#piece.times
      : get<number[]>(this.#addressOf("api/preview/times", piece), this.#stop.signal);
  }

  /** From a time in the element's file. */
  #timeAt(offset: number): number {
    const times = this.#piece?.times;
    return times ? (times[Math.floor(offset * this.details.preview.fps)] ?? times.at(-1)!) : offset - SLACK;
  }

  async #seekInPreview(time: number, turn: number): Promise<void> {
    const [{ starts, fps }, number] = [this.details.preview, this.#pieceAt(time)];
    const times = await this.#timesOf(number);
    if (turn !== this.#seeks.begun || this.#stop.signal.aborted) return;
    // In a gap, the frame after it.
    const frame = times.findIndex((own) => own + 1 / fps > time + SLACK);
    if (frame < 0 && number + 1 < starts.length) return this.#seekInPreview((this.time = starts[number + 1]!), turn);
    this.#piece = { number, times };
    this.#show(this.#addressOf("api/preview", number), (frame < 0 ? times.length - 1 : frame) / fps + SLACK);
  }

  #show(source: string, offset: number): void {
    if (this.video.getAttribute("src") !== source || this.video.error) this.video.src = source;
    this.video.currentTime = offset;
    this.#presented = Infinity;
    this.#seeks.ended = this.#seeks.begun;
    if (this.playing) this.#play();
  }

  #play(): void {
    // It is rejected when a seek overtakes it, and a real fault is also an error event.
    this.video.play().catch(() => undefined);
    const next = (this.#piece?.number ?? Infinity) + 1;
    if (next >= this.details.preview.starts.length) return;
    // So that it is made by the time that it is needed.
    request(this.#addressOf("api/preview", next), { method: "HEAD", signal: this.#stop.signal }).catch(() => undefined);
  }

  #follow(): void {
    if (this.waiting) return;
    this.time = this.#timeAt(this.video.currentTime);
    if (this.playing && this.span && this.time >= this.span.to) this.#rewind();
  }

  #ended(): void {
    const next = this.#piece && this.details.preview.starts[this.#piece.number + 1];
    if (next !== undefined && next < (this.span?.to ?? Infinity)) this.seek(next);
    else this.#rewind();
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
    this.onChange();
  }
}
