// Which footage clips hold, and whether it may still be used. Nothing is decoded.
import { createHash } from "node:crypto";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { distinct, hasCode, some } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import { gather, prefetched } from "@surgkit/core/internal";
import type { OperationFootage } from "@surgkit/core/training";
import { digestFrames, fingerprintOf, identifyRecording, openRecording } from "@surgkit/video";
import type { VideoClip } from "./clip.js";

const FILES_AT_ONCE = 16;

export function withdrawnClips(clips: readonly VideoClip[], cause: SurgkitError): SurgkitError {
  const ids = distinct(clips.map(({ id }) => id));
  const problem = `Clips whose footage has been excluded or masked since they were cut: ${ids.length} (${some(ids, 5)})`;
  const remedy =
    'Run the "surgkit data build" that made them again, with --rebuild. --skip-unreadable does not pass over such clips.';
  return new SurgkitError("EXCLUDED_FOOTAGE", `${problem}. ${remedy}`, { cause });
}

/** What `read` gives for each video, or how it refused. Whoever decodes one that cannot be read says why. */
async function readEach<T>(
  videos: readonly string[],
  read: (video: string, signal: AbortSignal) => Promise<T>,
  { signal, onProgress }: TaskOptions,
): Promise<Map<string, T | SurgkitError>> {
  const attempt = (video: string, stop: AbortSignal): Promise<T | SurgkitError> =>
    // A signal of its own, since Node warns of so many listeners on one.
    read(video, AbortSignal.any([stop])).catch((error: unknown) => {
      if (error instanceof SurgkitError) return error;
      throw error;
    });
  const found = new Map<string, T | SurgkitError>();
  for await (const result of prefetched(videos, attempt, FILES_AT_ONCE, signal)) {
    signal?.throwIfAborted();
    found.set(videos[found.size]!, result);
    onProgress?.({ stage: "Checking clips", done: found.size, total: videos.length, unit: "files" });
  }
  return found;
}

/** Refuses the clips that today's exclusions withdraw. Returns a function that describes clips to a `SeenOperations`. */
export async function identifyClips(
  clips: readonly VideoClip[],
  task: TaskOptions,
): Promise<(some: readonly VideoClip[], use: "record" | "check") => OperationFootage[]> {
  const videos = distinct(clips.map(({ video }) => video));
  const found = await readEach(videos, (video, signal) => identifyRecording(video, { signal }), task);
  const withdrawn = clips.filter(({ video }) => hasCode(found.get(video), "EXCLUDED_FOOTAGE"));
  if (withdrawn[0]) throw withdrawnClips(withdrawn, found.get(withdrawn[0].video) as SurgkitError);
  return (own, use) =>
    own.map(({ video, operation, pseudonyms, sourceIds = [] }) => {
      const identity = found.get(video)!;
      if (identity instanceof SurgkitError) return { operation, pseudonyms, sourceIds };
      // A model need not list each of a million clips, where they say what they were cut from.
      const cutFrom = identity.sourceIds.filter((id) => id !== identity.id);
      const ids = use === "record" && cutFrom.length > 0 ? cutFrom : identity.sourceIds;
      return { operation, pseudonyms, sourceIds: [...sourceIds, ...ids] };
    });
}

async function contentOf(video: string, signal: AbortSignal): Promise<string> {
  const recording = await openRecording(video, { signal });
  // An id only samples the pictures, so each of them counts too.
  const hash = createHash("sha256").update(await fingerprintOf(recording));
  for (const { pixels } of await digestFrames(recording, recording.sample(recording.frameCount))) hash.update(pixels);
  return hash.digest("hex");
}

export function digestRows(
  lists: readonly (readonly VideoClip[])[],
  contents: ReadonlyMap<string, string | undefined>,
): string {
  const hash = createHash("sha256");
  for (const clips of lists) {
    hash.update(`${clips.length}`);
    for (const { id, video, labels, dataset, frameSeconds, padding } of clips)
      hash.update(JSON.stringify([id, contents.get(video), labels, dataset, frameSeconds, padding]));
  }
  return hash.digest("hex").slice(0, 16);
}

/** Of the rows and of all that their files show. The ranks share the reading, so every one must call this. */
export async function digestClips(
  lists: readonly (readonly VideoClip[])[],
  { engine, ...task }: TaskOptions & { engine: Engine },
): Promise<string> {
  const videos = distinct(lists.flat().map(({ video }) => video));
  const own = videos.filter((_, i) => i % engine.ranks === engine.rank);
  const found = [...(await readEach(own, contentOf, task)).values()];
  const contents = found.map((content) => (typeof content === "string" ? content : ""));
  const shares = gather(engine, contents);
  const contentAt = (i: number): string | undefined => shares[i % engine.ranks]![Math.floor(i / engine.ranks)];
  return digestRows(lists, new Map(videos.map((video, i) => [video, contentAt(i)])));
}
