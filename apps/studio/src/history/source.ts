// The footage that an answer is about.
import { digestFrames, provenanceOf } from "@surgkit/video";
import type { SavedAnswer } from "../answer-schemas.js";
import type { OpenRecording } from "../jobs/recording-cache.js";
import type { Source } from "./files.js";

/**
 * A model speaks of the frames that it saw. A computed answer speaks of all that was asked about, and not only of its
 * evidence: "never", "first" and "longest" each say something of every other second. A timeline's model looked at the whole.
 */
export async function sourceOf(
  { recording, pieces, provenance }: OpenRecording,
  { source, accuracy, frames, span }: Pick<SavedAnswer, "source" | "accuracy" | "frames" | "span">,
): Promise<Source> {
  const footage = { id: recording.id, frameCount: recording.frameCount };
  if (frames.length > 0) return { ...footage, digests: await digestFrames(recording, frames) };
  const isWhole = source === "timeline" || accuracy !== undefined || (span.from === 0 && span.to >= recording.duration);
  if (isWhole) return { ...footage, digests: [], spokenOf: provenance };
  // With the frame that is on screen as the span starts.
  const within = pieces
    .flat()
    .filter(({ time }, i, all) => time < span.to && (all[i + 1]?.time ?? Infinity) > span.from);
  return { ...footage, digests: [], spokenOf: await provenanceOf(recording, within) };
}
