// Looks between the steps of a track. Every frame is decoded, and one that is unlike the last judged is judged itself.
import type { TaskOptions } from "@surgkit/base";
import { Extraction, type Store } from "@surgkit/features";
import type { FrameRef, Recording } from "@surgkit/video";
import type { Detector } from "./detector.js";
import { isOutside } from "./outside.js";

const THUMBNAIL = { width: 32, height: 18, filter: "bilinear" } as const;
/** The most `difference` from the frame before, and from the last that was judged. No stand-in came within 0.25 of surgery. */
const LIMITS = { cut: 0.12, drift: 0.2 };
/** All that decides which frames are judged. */
export const BETWEEN_SETTINGS = [THUMBNAIL, LIMITS];

/** As a share of their brightness, so that dim pictures and wide black borders hide nothing. */
function difference(a: Uint8Array, b: Uint8Array): number {
  let [apart, light] = [0, 2 * a.length];
  for (let i = 0; i < a.length; i++) {
    apart += Math.abs(a[i]! - b[i]!);
    light += a[i]! + b[i]!;
  }
  return (2 * apart) / light;
}

/** A frame's index, and whether it is outside the body. */
export type Verdict = [index: number, isOutside: boolean];

async function changedFrames(
  recording: Recording,
  frames: readonly FrameRef[],
  judged: ReadonlySet<number>,
  signal: AbortSignal | undefined,
): Promise<FrameRef[]> {
  const changed: FrameRef[] = [];
  let [previous, anchor]: (Uint8Array | undefined)[] = [];
  for await (const { index, time, data } of recording.frames(frames, { signal, resize: THUMBNAIL })) {
    const isAlike = (other: Uint8Array | undefined, limit: number): boolean =>
      other !== undefined && difference(data, other) <= limit;
    if (judged.has(index)) anchor = data;
    else if (!isAlike(previous, LIMITS.cut) || !isAlike(anchor, LIMITS.drift)) {
      changed.push({ index, time });
      anchor = data;
    }
    previous = data;
  }
  return changed;
}

/** Verdicts on those of `frames` that need their own, where the first of each step is `judged` already. They are stored. */
export async function judgeBetween(
  recording: Recording,
  frames: readonly FrameRef[],
  judged: ReadonlySet<number>,
  { detector, store, signal }: TaskOptions & { detector: Detector; store: Store },
): Promise<Verdict[]> {
  if (frames.every(({ index }) => judged.has(index))) return [];
  // By their places, since the same pictures have other indices in another recording.
  const places = new Map(frames.map(({ index }, place) => [index, place]));
  const judgedPlaces = frames.flatMap(({ index }, place) => (judged.has(index) ? place : []));
  const entry = await store.entry(recording, frames, ["between", BETWEEN_SETTINGS, detector.id, judgedPlaces]);
  const stored = await entry.read();
  const found = stored ? (JSON.parse(new TextDecoder().decode(stored)) as Verdict[]) : [];
  if (!stored) {
    const changed = await changedFrames(recording, frames, judged, signal);
    const windows = changed.map((frame) => [frame]);
    for await (const { data } of new Extraction(detector.encoder).of(recording, windows, { signal }))
      found.push([places.get(changed[found.length]!.index)!, isOutside(detector, data)]);
    await entry.write(Buffer.from(JSON.stringify(found)), { lasting: true });
  }
  return found.map(([place, verdict]) => [frames[place]!.index, verdict]);
}
