// Opens each clip, and records which frames it shows, so that an answer is reused only for exactly those frames.
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import {
  digestFrames,
  fingerprintOf,
  openRecording,
  provenanceOf,
  type Frame,
  type FrameRef,
  type Recording,
} from "@surgkit/video";
import type { Footage } from "../predictions/row.js";
import type { ShownVideo } from "./answerer.js";
import { digestOf } from "./identity.js";
import { shuffledOrder, type ClipQuestions, type KeyedJob } from "./plan.js";

async function openClip(
  [{ id, video, span }]: ClipQuestions,
  count: number,
  { signal }: TaskOptions,
): Promise<{ recording: Recording; frames: FrameRef[]; digest: string }> {
  const recording = await openRecording(video, { ...span, signal }).catch((cause: unknown) => {
    if (!(cause instanceof SurgkitError)) throw cause;
    throw new SurgkitError(cause.code, `Question "${id}" cannot be asked. ${cause.message}`, { cause });
  });
  const frames = recording.sample(count);
  // The fingerprint also covers the rest of the span, which a user's own code may read.
  const shown = [await fingerprintOf(recording), span?.from, span?.to, await digestFrames(recording, frames)];
  return { recording, frames, digest: digestOf(shown).slice(0, 32) };
}

export async function recordFootage(
  clips: ReadonlySet<ClipQuestions>,
  count: number,
  task: TaskOptions,
): Promise<Map<ClipQuestions, Footage>> {
  const footage = new Map<ClipQuestions, Footage>();
  for (const clip of clips) {
    task.onProgress?.({ stage: "Checking the frames", done: footage.size, total: clips.size, unit: "clips" });
    const { recording, digest } = await openClip(clip, count, task);
    footage.set(clip, { ...(await provenanceOf(recording)), digest });
  }
  return footage;
}

export interface VideoSettings {
  frames: number;
  seed: number;
  /** As each clip was when the run began. */
  footage: ReadonlyMap<ClipQuestions, Footage>;
}

/** Returns a function that gives each job its video. Jobs come clip by clip, so only the latest stays open. */
export function createVideoLoader(
  { frames: count, seed, footage }: VideoSettings,
  { signal }: TaskOptions,
): (job: KeyedJob) => Promise<ShownVideo | null> {
  let latest: { clip: ClipQuestions; opened: ReturnType<typeof openClip>; decoded?: Promise<Frame[]> } | undefined;
  return async ({ clip, control }) => {
    if (!clip) return null;
    if (latest?.clip !== clip) latest = { clip, opened: openClip(clip, count, { signal }) };
    const current = latest;
    const { recording, frames, digest } = await current.opened;
    if (digest !== footage.get(clip)!.digest) {
      const problem = `${clip[0].video}, or what is excluded from it, has changed since this run began.`;
      throw new SurgkitError("BAD_DATA", `${problem} The answers so far are saved. Run this again to go on.`);
    }
    const order = control === "shuffled" ? shuffledOrder(frames.length, seed) : [...frames.keys()];
    const images = async (): Promise<Frame[]> => {
      const decoded = await (current.decoded ??= mapFrames({ recording, frames }, signal, (frame) => frame));
      return order.map((frame, place) => ({ ...decoded[frame]!, ...frames[place] }));
    };
    return { recording, frames, order, images };
  };
}

/** Decodes the frames in time order, and keeps only what `convert` makes of each. */
export async function mapFrames<T>(
  { recording, frames }: Pick<ShownVideo, "recording" | "frames">,
  signal: AbortSignal | undefined,
  convert: (frame: Frame) => T,
): Promise<T[]> {
  const converted: T[] = [];
  for await (const frame of recording.frames(frames, { signal })) converted.push(convert(frame));
  return converted;
}
