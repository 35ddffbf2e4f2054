// Looks between the steps of a track. Every frame is decoded, and one that is unlike the last judged is judged itself.
import type { TaskOptions } from "@surgkit/base";
import { Extraction, type Store } from "@surgkit/features";
import type { FrameRef, Recording } from "@surgkit/video";
import type { Detector } from "./detector.js";
import { isOutside } from "./outside.js";

const THUMBNAIL = { width: 32, height: 18, filter: "bilinear" } as const;
const LIMITS = {
  /** The most `difference` from the frame before. No stand-in came within 0.25 of surgery. */
  cut: 0.12,
  /** The same, from the last frame that was judged. */
  drift: 0.2,
  /** Green and blue together, as a share of red. */
  redOut: 0.1,
};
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

/** The lens is against tissue, or covered with blood. */
function isRedOut(data: Uint8Array): boolean {
  let [red, others] = [0, 0];
  for (let i = 0; i < data.length; i += 3) [red, others] = [red + data[i]!, others + data[i + 1]! + data[i + 2]!];
  return others < LIMITS.redOut * red;
}

/** Frames, by their places in a stretch of footage. */
export interface Between {
  /** Those that needed a verdict of their own, with whether each is outside the body. */
  verdicts: [place: number, isOutside: boolean][];
  /** Of those and of the steps' first frames. */
  redOuts: number[];
}

type Judging = TaskOptions & { detector: Detector };

async function look(
  recording: Recording,
  frames: readonly FrameRef[],
  firsts: ReadonlySet<number>,
  { detector, signal }: Judging,
): Promise<Between> {
  const [changed, found]: [number[], Between] = [[], { verdicts: [], redOuts: [] }];
  let [previous, anchor]: (Uint8Array | undefined)[] = [];
  let place = 0;
  for await (const { data } of recording.frames(frames, { signal, resize: THUMBNAIL })) {
    const isAlike = (other: Uint8Array | undefined, limit: number): boolean =>
      other !== undefined && difference(data, other) <= limit;
    const isChanged = !firsts.has(place) && !(isAlike(previous, LIMITS.cut) && isAlike(anchor, LIMITS.drift));
    if (isChanged) changed.push(place);
    if (isChanged || firsts.has(place)) anchor = data;
    if (anchor === data && isRedOut(data)) found.redOuts.push(place);
    [previous, place] = [data, place + 1];
  }
  const windows = changed.map((own) => [frames[own]!]);
  for await (const { data } of new Extraction(detector.encoder).of(recording, windows, { signal }))
    found.verdicts.push([changed[found.verdicts.length]!, isOutside(detector, data)]);
  return found;
}

/** `firsts` are the places of the frames that the track has judged already. What is found is stored. */
export async function judgeBetween(
  recording: Recording,
  frames: readonly FrameRef[],
  firsts: readonly number[],
  options: Judging & { store: Store },
): Promise<Between> {
  const entry = await options.store.entry(recording, frames, [
    "between",
    BETWEEN_SETTINGS,
    options.detector.id,
    firsts,
  ]);
  const stored = await entry.read();
  if (stored) return JSON.parse(new TextDecoder().decode(stored)) as Between;
  const found = await look(recording, frames, new Set(firsts), options);
  await entry.write(Buffer.from(JSON.stringify(found)), { lasting: true });
  return found;
}
