// Records which frames each clip shows, so that an answer is reused only for exactly those frames.
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import {
  digestFrames,
  fingerprintOf,
  openRecording,
  provenanceOf,
  type FrameRef,
  type Recording,
} from "@surgkit/video";
import type { Footage } from "../predictions/row.js";
import { digestOf } from "./identity.js";
import type { ClipQuestions } from "./plan.js";

export async function openClip(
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
