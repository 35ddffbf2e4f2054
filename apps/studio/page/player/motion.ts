// The two ways to play: as video, or as stills that follow a clock, which keep any pace in either direction.
import { SLACK, type Frame } from "./frames.js";
import type { Screen } from "./screen.js";
import { fetchStills } from "./stills.js";

/** A piece cannot be cut much faster than this. */
const FASTEST_PREVIEW = 2;
/** Fast video that falls this many seconds behind the clock gives way to stills. */
const MOST_LAG = 0.5;
/** How long it waits for a piece before it goes on with stills. */
const PATIENCE_SECONDS = 0.4;
/** Stills are fetched for so many seconds at a time. */
const BATCH_SECONDS = 0.8;
const MOST_IN_BATCH = 12;
const MOVING_WIDTH = 480;

export interface Run {
  screen: Screen;
  /** Negative backwards. */
  rate: number;
  /** No frame beyond it is played. */
  last: Frame;
  signal: AbortSignal;
  /** With the time of each frame that is shown. */
  onTime: (time: number) => void;
  onStall: (isStalled: boolean) => void;
}

const now = (): number => performance.now() / 1000;

export async function sleep(seconds: number, signal: AbortSignal): Promise<void> {
  if (seconds > 0) await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
  signal.throwIfAborted();
}

/** Resolves when it has reached `run.last`. */
export async function play(start: Frame, run: Run): Promise<void> {
  const { screen, rate, last, signal } = run;
  const { reel, frames } = screen;
  if ((last.time - start.time) * rate <= 0) return;
  screen.settle();
  if (rate < 0 || (rate > FASTEST_PREVIEW && !reel.direct)) {
    reel.keepOrders([]);
    await playStills(start, run);
    return;
  }
  const order = ({ piece }: Frame): Promise<void> => reel.order(piece < last.piece ? [piece, piece + 1] : [piece]);
  const isReady = (frame: Frame): boolean => {
    order(frame).catch(() => undefined);
    return reel.isReady(frame);
  };
  for (let frame = start; ;) {
    run.onStall(true);
    // A clip is short, and is there to be judged, so it waits.
    if (!isReady(frame))
      await (reel.end ? order(frame) : Promise.race([order(frame), sleep(PATIENCE_SECONDS, signal)]));
    signal.throwIfAborted();
    if (!reel.isReady(frame)) {
      run.onStall(false);
      frame = await playStills(frame, run, { until: isReady });
      if (frame.time === last.time) return;
    }
    await screen.cue(frame, signal);
    run.onStall(false);
    const { time, late } = await roll(frame, run);
    if (late > 0) {
      await playStills(await frames.at(time), run, { late });
      return;
    }
    if (reel.video.error) {
      await reel.recover(signal);
      frame = await frames.at(time);
    } else if (reel.direct || frame.piece >= last.piece) return;
    else frame = await frames.step(frame, frame.times.length - frame.position);
    signal.throwIfAborted();
  }
}

/** Until the element ends, fails or falls `late` seconds behind, or shows the last frame. */
async function roll(start: Frame, run: Run): Promise<{ time: number; late: number }> {
  const { screen, rate, last, signal, onTime } = run;
  const { reel, frames } = screen;
  const { video } = reel;
  const done = new AbortController();
  const isOver = (): boolean => done.signal.aborted || signal.aborted;
  let time = start.time;
  let late = 0;
  /** When the recording's clock read zero. It moves when something is passed over. */
  let origin = now() - time / rate;
  const timer = setInterval(() => {
    origin = Math.min(origin, now() - time / rate);
    const lag = now() - origin - (time + frames.paceAt(start)) / rate;
    if (rate <= 1 || lag < MOST_LAG || !isPresenting()) return;
    late = lag;
    done.abort();
  }, 100);
  function follow(offset: number): void {
    if (isOver()) return;
    const frame = reel.direct ? undefined : reel.frameAt(offset, start);
    time = Math.min(Math.max(frame?.time ?? offset, start.time), last.time);
    // A preview has one rate, and the recording may not.
    const own = frame ? rate / frames.details.preview.fps / frames.paceAt(frame) : rate;
    if (Math.abs(own / video.playbackRate - 1) > 0.05) video.playbackRate = Math.min(Math.max(own, 1 / 16), 16);
    onTime(time);
    if (time >= last.time - SLACK / 2) done.abort();
  }
  // The element's own clock can be a frame out, but a hidden tab presents no frames.
  const isPresenting = (): boolean => "requestVideoFrameCallback" in video && !document.hidden;
  const watch = (): void =>
    void video.requestVideoFrameCallback((_, { mediaTime }) => {
      follow(mediaTime);
      if (!isOver()) watch();
    });
  if ("requestVideoFrameCallback" in video) watch();
  video.addEventListener("timeupdate", () => isPresenting() || follow(video.currentTime), done);
  follow(video.currentTime);
  // It is rejected when a seek overtakes it, and a real fault is also an error event.
  if (!isOver()) video.play().catch(() => undefined);
  await reel.until(() => video.ended, AbortSignal.any([signal, done.signal])).catch(() => undefined);
  done.abort();
  clearInterval(timer);
  signal.throwIfAborted();
  video.pause();
  return { time, late };
}

interface StillsOptions {
  /** How many seconds ago the first frame was due. */
  late?: number;
  until?: (frame: Frame) => boolean;
}

/** Where stills come slowly, it shows fewer. Gives the frame that it stopped at. */
async function playStills(start: Frame, run: Run, { late = 0, until }: StillsOptions = {}): Promise<Frame> {
  const { screen, rate, last, signal, onTime } = run;
  const { frames } = screen;
  let frame = start;
  /** When `frame` is due, and the part of a frame that has been passed besides. */
  let due = now() - late;
  let rest = 0;
  let count = 2;
  let took = 0.2;
  let shown: Promise<void> = Promise.resolve();
  while (frame.time !== last.time && !until?.(frame)) {
    const batch: { time: number; due: number }[] = [];
    for (let i = 0; i < count && frame.time !== last.time; i++) {
      const next = Math.max(due + BATCH_SECONDS / Math.max(count, 2), i === 0 ? now() + took : 0);
      rest += (rate * (next - due)) / frames.paceAt(frame);
      frame = await frames.step(frame, Math.trunc(rest));
      if ((frame.time - last.time) * rate > 0) frame = last;
      rest %= 1;
      batch.push({ time: frame.time, due: (due = next) });
    }
    const asked = now();
    const times = batch.map(({ time }) => time);
    const stills = await fetchStills(frames.details, times, MOVING_WIDTH, signal);
    took = now() - asked;
    count = took > BATCH_SECONDS ? Math.ceil((count * BATCH_SECONDS) / took / 2) : Math.min(count + 3, MOST_IN_BATCH);
    shown = shown.then(async () => {
      for (const own of batch) {
        await sleep(own.due - now(), signal);
        screen.paint(stills.get(own.time)!);
        onTime(own.time);
      }
    });
    shown.catch(() => undefined);
    await sleep(due - now() - 1.5 * took - 0.1, signal);
  }
  await shown;
  return frame;
}
