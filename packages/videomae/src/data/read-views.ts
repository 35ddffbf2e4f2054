// Decodes a recording into what a model takes. This runs in the loader's processes.
import { SurgkitError } from "@surgkit/base";
import { distinct, type RandomKey } from "@surgkit/base/internal";
import { fingerprintOf, openRecording, type OpenOptions, type Recording, type RgbImage } from "@surgkit/video";
import { below, randomStream } from "../random.js";
import { drawAugmentation, type Augmentation } from "./augment.js";
import type { VideoClip } from "./clip.js";
import { fixedAreas, frameOf, type Framing } from "./framing.js";
import { evenly, intervalOf, strideFor, type Sampling } from "./sampling.js";

export type RecordingOptions = Pick<OpenOptions, "from" | "to" | "exclude" | "fps" | "prefix">;

/** Which frames of a clip a model is given, and how they are cropped and resized. */
export interface ViewConfig extends Sampling {
  frames: number;
  side: number;
  framing: Framing;
}

/** Evenly spaced windows of time, each cropped along its long edge. */
export interface ViewCounts {
  segments: number;
  crops: number;
}

type Timing = Pick<VideoClip, "frameSeconds" | "padding">;

/** Fixed views of a clip, or one random view to train on. */
export type ViewChoice = { views: ViewCounts } | { augmentation: Augmentation; key: RandomKey };

export type ViewRequest = { video: string; viewConfig: ViewConfig } & (
  ({ clip: Timing } & ViewChoice) | { open: RecordingOptions; fingerprint: string; windows: number[][]; crops: number }
);

/** For each window, its crops. Each is the window's frames, packed. */
export type Views = Uint8Array[][];

/** `windows` hold frames' indices. Each frame is decoded once, and framed once in each way. */
async function assemble(
  recording: Recording,
  windows: readonly number[][],
  framings: readonly ((frame: RgbImage) => Uint8Array)[],
  { side, frames }: ViewConfig,
  signal: AbortSignal,
): Promise<Views> {
  const bytes = 3 * side ** 2;
  const views = windows.map(() => framings.map(() => new Uint8Array(frames * bytes)));
  const wanted = distinct(windows.flat())
    .sort((a, b) => a - b)
    .map((index) => ({ index }));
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

/** The last frame that a clip's windows can start at, and the frames' indices of the one that starts at a frame. */
function windowsIn(
  recording: Recording,
  clip: Timing,
  viewConfig: ViewConfig,
): { last: number; from: (start: number) => number[] } {
  const all = recording.sample(recording.frameCount);
  const length = Math.max(1, all.length - (clip.padding ?? 0));
  const stride = strideFor(viewConfig, clip.frameSeconds ?? intervalOf(all));
  const offsets = Array.from({ length: viewConfig.frames }, (_, i) => i * stride);
  // A clip that is shorter than a window has only one, in which its last frame is repeated.
  return {
    last: Math.max(0, length - 1 - offsets.at(-1)!),
    from: (start) => offsets.map((offset) => all[Math.min(start + offset, length - 1)]!.index),
  };
}

export function fixedWindows(recording: Recording, clip: Timing, viewConfig: ViewConfig, segments: number): number[][] {
  const { last, from } = windowsIn(recording, clip, viewConfig);
  return evenly(segments, last).map(from);
}

export async function readViews(request: ViewRequest, signal: AbortSignal): Promise<Views> {
  const { video, viewConfig } = request;
  const { side, framing } = viewConfig;
  // Opened anew each time, since an exclusion holds from the moment that it is saved.
  const recording = await openRecording(video, { ...("open" in request && request.open), signal });
  const fixed = (crops: number): ((frame: RgbImage) => Uint8Array)[] =>
    fixedAreas(recording, framing, crops).map((area) => (frame) => frameOf(frame, area, side).data);
  if ("windows" in request) {
    if ((await fingerprintOf(recording)) !== request.fingerprint) {
      const problem = `The exclusions, masks or footage of ${video} changed while it was being read`;
      throw new SurgkitError("EXCLUDED_FOOTAGE", `${problem}. Run this again.`);
    }
    return assemble(recording, request.windows, fixed(request.crops), viewConfig, signal);
  }
  if ("views" in request) {
    const { segments, crops } = request.views;
    const windows = fixedWindows(recording, request.clip, viewConfig, segments);
    return assemble(recording, windows, fixed(crops), viewConfig, signal);
  }
  const { last, from } = windowsIn(recording, request.clip, viewConfig);
  const random = randomStream(request.key);
  const augment = drawAugmentation(request.augmentation, { size: recording, framing, side }, random);
  return assemble(recording, [from(below(random, last + 1))], [augment], viewConfig, signal);
}
