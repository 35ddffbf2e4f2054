// Decodes a recording into what a model takes. This runs in the loader's processes.
import type { RandomKey } from "@surgkit/base/internal";
import { openRecording, type OpenOptions, type Recording, type RgbImage } from "@surgkit/video";
import { below, randomStream } from "../random.js";
import { drawAugmentation, type Augmentation } from "./augment.js";
import type { VideoClip } from "./clip.js";
import { fixedAreas, frameOf, type Framing } from "./framing.js";
import { evenly, intervalOf, lastStart, strideFor, windowFrom, type Sampling } from "./sampling.js";

export type RecordingOptions = Pick<OpenOptions, "from" | "to" | "exclude" | "fps" | "prefix">;

/** How a model sees. */
export interface Look extends Sampling {
  side: number;
  framing: Framing;
}

/** Evenly spaced windows of time, each cropped along its long edge. */
export interface ViewCounts {
  segments: number;
  crops: number;
}

export type Request = { video: string; look: Look } & (
  | { clip: Pick<VideoClip, "frameSeconds" | "padding">; views: ViewCounts }
  | { clip: Pick<VideoClip, "frameSeconds" | "padding">; augmentation: Augmentation; key: RandomKey }
  | { open: RecordingOptions; windows: number[][]; crops: number }
);

/** For each window, its crops. Each is the window's frames, packed. */
export type Views = Uint8Array[][];

/** Opening a file costs more than decoding a clip, and small sets come round again soon. */
const MOST_KEPT_OPEN = 512;
const opened = new Map<string, Recording>();

async function open(video: string, options: RecordingOptions, signal: AbortSignal): Promise<Recording> {
  const key = JSON.stringify([video, options]);
  const recording = opened.get(key) ?? (await openRecording(video, { ...options, signal }));
  if (opened.set(key, recording).size > MOST_KEPT_OPEN) opened.delete(opened.keys().next().value!);
  return recording;
}

/** `windows` hold frames' indices. Each frame is decoded once, and framed once in each way. */
async function assemble(
  recording: Recording,
  windows: readonly number[][],
  framings: readonly ((frame: RgbImage) => Uint8Array)[],
  { side, frames }: Look,
  signal: AbortSignal,
): Promise<Views> {
  const bytes = 3 * side ** 2;
  const views = windows.map(() => framings.map(() => new Uint8Array(frames * bytes)));
  const wanted = [...new Set(windows.flat())].sort((a, b) => a - b).map((index) => ({ index }));
  for await (const frame of recording.frames(wanted, { signal })) {
    const crops = framings.map((framing) => framing(frame));
    for (const [window, indices] of windows.entries()) {
      for (const [place, index] of indices.entries()) {
        if (index === frame.index) crops.forEach((pixels, crop) => views[window]![crop]!.set(pixels, place * bytes));
      }
    }
  }
  return views;
}

export async function readViews(request: Request, signal: AbortSignal): Promise<Views> {
  const { look } = request;
  const { side, framing, frames } = look;
  const recording = await open(request.video, "open" in request ? request.open : {}, signal);
  const fixed = (crops: number): ((frame: RgbImage) => Uint8Array)[] =>
    fixedAreas(recording, framing, crops).map((area) => (frame) => frameOf(frame, area, side).data);
  if ("windows" in request) return assemble(recording, request.windows, fixed(request.crops), look, signal);

  const all = recording.sample(recording.frameCount);
  const length = Math.max(1, all.length - (request.clip.padding ?? 0));
  const stride = strideFor(look, request.clip.frameSeconds ?? intervalOf(all));
  const last = lastStart(length, frames, stride);
  const from = (start: number): number[] => windowFrom(start, length, frames, stride).map((place) => all[place]!.index);
  if ("views" in request) {
    return assemble(
      recording,
      evenly(request.views.segments, last).map(from),
      fixed(request.views.crops),
      look,
      signal,
    );
  }
  const random = randomStream(request.key);
  const augment = drawAugmentation(request.augmentation, { size: recording, framing, side }, random);
  return assemble(recording, [from(below(random, last + 1))], [augment], look, signal);
}
