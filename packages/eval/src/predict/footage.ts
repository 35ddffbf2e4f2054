// What each scene shows, so that an answer is kept only for the very frames that it was given about.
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
import type { Scene } from "./plan.js";

export async function openScene(
  [{ id, video, span }]: Scene,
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

export async function surveyScenes(
  scenes: ReadonlySet<Scene>,
  count: number,
  task: TaskOptions,
): Promise<Map<Scene, Footage>> {
  const surveyed = new Map<Scene, Footage>();
  for (const scene of scenes) {
    task.onProgress?.({ stage: "Checking the frames", done: surveyed.size, total: scenes.size, unit: "clips" });
    const { recording, digest } = await openScene(scene, count, task);
    surveyed.set(scene, { ...(await provenanceOf(recording)), digest });
  }
  return surveyed;
}
