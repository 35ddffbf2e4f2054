import type { RecordingDetails, Span } from "../../src/schemas.js";
import { Frames, SLACK, type Frame } from "./frames.js";
import { play, sleep } from "./motion.js";
import { Reel } from "./reel.js";
import { Screen } from "./screen.js";

export const SPEEDS = [0.25, 0.5, 1, 2, 4, 8, 16];
/** Seeks that come faster than this are a drag. */
const DRAG_MILLISECONDS = 150;

/** `time` lies within the frame. `direction` is that of the step that led to it. */
interface Place {
  frame: Frame;
  time: number;
  direction?: number;
}

interface Surfaces {
  video: HTMLVideoElement;
  cover: HTMLCanvasElement;
}

/** Where a view's player is, and what it is doing. It outlasts changes of the recording. Times are the recording's. */
export class Playback {
  time = 0;
  playing = false;
  backwards = false;
  speed = 1;
  /** Whether the picture has yet to catch up. */
  waiting = false;
  failure: { message: string } | undefined;
  /** How often it has been sent somewhere, as opposed to playing there. */
  seeks = 0;
  /** All that is played. */
  #clip: Span | undefined;
  /** Playing pauses once at its end, unless it has been left before. */
  #excerpt: Span | undefined;
  #screen: Screen | undefined;
  /** Where it has been sent. Undefined once it has played on from there. */
  #place: Promise<Place> | undefined;
  #soughtAt = -Infinity;
  /** The work of showing a place, and of playing on from it. */
  #showing: AbortController | undefined;
  #motion = new AbortController();
  readonly #listeners = new Set<() => void>();

  /** Tells of every change, and so of every frame. Returns what stops it. */
  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Shows one version of a recording. What it returns drops every picture of that. */
  attach({ video, cover }: Surfaces, details: RecordingDetails, clip?: Span): () => void {
    const stop = new AbortController();
    const screen = new Screen(new Reel(video, details, clip?.to), new Frames(details, stop.signal), cover);
    this.#screen = screen;
    this.#clip = clip;
    if (clip) this.playing = !matchMedia("(prefers-reduced-motion: reduce)").matches;
    this.#goTo(clip?.from ?? this.time);
    return () => {
      stop.abort();
      screen.dispose();
      if (this.#screen !== screen) return;
      this.#halt();
      this.#screen = this.#place = undefined;
      this.#update({ playing: false, waiting: false, failure: undefined });
    };
  }

  seek(time: number): void {
    this.seeks++;
    if (this.#excerpt && (time < this.#excerpt.from || time >= this.#excerpt.to)) this.#excerpt = undefined;
    this.#goTo(time);
  }

  /** Pauses, and moves by frames. */
  step(count: number): void {
    this.playing = false;
    this.#move(async ({ frame }, frames) => {
      const next = await frames.step(frame, count);
      return { frame: next, time: next.time, direction: Math.sign(count) };
    });
  }

  /** By a frame at least, so that it crosses a gap or an exclusion either way. */
  jump(seconds: number): void {
    this.#move(async (from, frames) => {
      const time = from.time + seconds;
      let frame = await (seconds < 0 ? frames.upTo(time) : frames.at(time));
      if (frame.time === from.frame.time) frame = await frames.step(frame, Math.sign(seconds));
      return { frame, time: time > frame.time && time < frames.spanOf(frame).to ? time : frame.time };
    });
  }

  /** Plays a span from its start, and pauses at its end. */
  playExcerpt(span: Span): void {
    this.playing = true;
    this.backwards = false;
    this.#excerpt = span;
    this.seek(span.from);
  }

  toggle(): void {
    this.drive({ playing: !this.playing, backwards: false });
  }

  drive(how: Partial<Pick<Playback, "playing" | "backwards" | "speed">>): void {
    const isStarting = how.playing && !this.playing && !how.backwards;
    if (how.backwards) this.#excerpt = undefined;
    this.#update(how);
    // Also to pause, so that the frame on screen is exactly the one that `time` names.
    this.#go(async (frames) => {
      const place = await this.#here(frames);
      if (!isStarting || this.#clip || this.#excerpt) return place;
      const isAtEnd = (await frames.step(place.frame, 1)).time === place.frame.time;
      return isAtEnd ? this.#placeAt(0, frames) : place;
    });
  }

  /** The span that holds the frame on screen, or about to be, and no other. Undefined after a failure. */
  async shownFrame(): Promise<Span | undefined> {
    const frames = this.#screen?.frames;
    const place = frames && (await this.#here(frames).catch(() => undefined));
    return place && !this.failure ? frames.spanOf(place.frame) : undefined;
  }

  /** When each frame of a short span starts. */
  async timesIn(span: Span): Promise<number[]> {
    return (await this.#screen?.frames.timesIn(span).catch(() => undefined)) ?? [];
  }

  #update(changed: Partial<Pick<Playback, "time" | "playing" | "waiting" | "failure">>): void {
    Object.assign(this, changed);
    for (const listener of this.#listeners) listener();
  }

  #here(frames: Frames): Promise<Place> {
    return this.#place ?? this.#placeAt(this.time, frames);
  }

  async #placeAt(wanted: number, frames: Frames): Promise<Place> {
    const { from = 0, to = Infinity } = this.#clip ?? {};
    const time = Math.max(from, Math.min(wanted, to - SLACK, frames.details.duration));
    let frame = await frames.at(time);
    // A clip that starts between two frames holds only the later one, and one that ends excluded holds none after.
    if (frame.time < from - SLACK) frame = await frames.step(frame, 1);
    if (frame.time >= to) frame = await frames.upTo(to - SLACK);
    return { frame, time: Math.max(time, frame.time) };
  }

  #goTo(time: number): void {
    this.time = Math.max(0, Math.min(time, this.#screen?.frames.details.duration ?? Infinity));
    const isDrag = performance.now() - this.#soughtAt < DRAG_MILLISECONDS;
    this.#soughtAt = performance.now();
    this.#go((frames) => this.#placeAt(time, frames), { interrupts: !isDrag });
  }

  /** From wherever it was last sent, so that no quick key is lost. */
  #move(find: (from: Place, frames: Frames) => Promise<Place>): void {
    this.#excerpt = undefined;
    this.#go(async (frames) => find(await this.#here(frames), frames));
  }

  /** In a drag or a run of keys, a picture that is on its way is let come, or none would ever show. */
  #go(find: (frames: Frames) => Promise<Place>, { interrupts = false } = {}): void {
    const screen = this.#screen;
    if (!screen) {
      this.#update({});
      return;
    }
    const place = (this.#place = find(screen.frames));
    place.then(
      ({ time }) => {
        if (this.#place !== place) return;
        if (Math.abs(time - this.time) > SLACK / 2) this.seeks++;
        this.#update({ time });
      },
      () => undefined,
    );
    if (interrupts || !this.#showing) {
      this.#halt();
      void this.#catchUp(screen, (this.#showing = new AbortController()).signal);
    }
    this.#update({ waiting: true, failure: undefined });
  }

  #halt(): void {
    this.#showing?.abort();
    this.#showing = undefined;
    this.#motion.abort();
    this.#screen?.reel.video.pause();
  }

  async #catchUp(screen: Screen, showing: AbortSignal): Promise<void> {
    let signal = showing;
    try {
      let sent: Promise<Place> | undefined;
      let place: Place;
      do {
        place = await (sent = this.#place!);
        signal.throwIfAborted();
        if (sent === this.#place) await screen.show(place.frame, place.direction ?? 0, signal);
        signal.throwIfAborted();
      } while (sent !== this.#place);
      this.#showing = undefined;
      ({ signal } = this.#motion = new AbortController());
      this.#update({ waiting: false });
      if (this.playing) await this.#play(screen, place.frame, signal);
    } catch (failure) {
      if (signal.aborted) return;
      this.#halt();
      this.#place = undefined;
      this.#update({ failure: failure as Error, playing: false, waiting: false });
    }
  }

  async #play(screen: Screen, start: Frame, signal: AbortSignal): Promise<void> {
    const { frames } = screen;
    const { from = 0, to = Infinity } = this.#excerpt ?? this.#clip ?? {};
    const last = await (this.backwards ? frames.at(from) : frames.upTo(to - SLACK));
    signal.throwIfAborted();
    const onTime = (time: number): void => {
      this.#place = undefined;
      this.#update({ time });
      // So that asking which frame this is never waits for the server.
      frames.upTo(time).catch(() => undefined);
    };
    const onStall = (waiting: boolean): void => this.#update({ waiting });
    await play(start, { screen, rate: this.backwards ? -this.speed : this.speed, last, signal, onTime, onStall });
    // The last frame has its time too. The next is of something else, and is never shown.
    const { to: over } = frames.spanOf(last);
    await sleep((Math.min(over, to) - last.time) / this.speed, signal);
    const rest = this.#clip && !this.#excerpt ? from : Math.max(from, last.time);
    this.playing = false;
    this.#excerpt = undefined;
    this.#goTo(rest);
  }
}
