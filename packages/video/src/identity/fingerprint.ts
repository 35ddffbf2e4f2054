import { createHash } from "node:crypto";
import type { Part } from "../part.js";
import { groupByPart, internalsOf, type FrameRef, type Recording } from "../recording.js";
import { digestOf } from "./picture-digest.js";

/** Part of every frame's digest. Raise it when the same packets would give other pixels. */
const DECODING = 1;

/** In any order, the same masks hide the same pixels. */
function masksAndCropOf({ masks, crop }: Part): unknown {
  const edges = [...masks, ...(crop ? [crop] : [])].map(({ x, y, width, height }) => [x, y, width, height].join());
  return [edges.slice(0, masks.length).sort(), edges.slice(masks.length)];
}

/**
 * Changes with a recording's id, and with its timing, rotation, span, exclusions, masks or crop. Renaming, moving or
 * copying its files leaves it as it is. It decodes nothing.
 */
export function fingerprintOf(recording: Recording): Promise<string> {
  return Promise.resolve().then(() => {
    const hash = createHash("sha256");
    for (const part of internalsOf(recording).parts) {
      const { id, duration, size, display, pictures, indices, times } = part.source;
      hash.update(JSON.stringify([id, part.place, duration, size, display, part.allowed, masksAndCropOf(part)]));
      hash
        .update(times)
        .update(Float64Array.from(pictures))
        .update(Float64Array.from(indices ?? []));
    }
    return hash.digest("hex");
  });
}

export interface FrameDigest {
  /** Of the packets that the frame is decoded from, or of its image file. */
  picture: string;
  /** Of those and of all else that decides its pixels: rotation, pixel aspect, colour, masks and crop. */
  pixels: string;
}

/** Tells whether frames are the very same, in any copy, without decoding them. An excluded frame has a digest too. */
export async function digestFrames(
  recording: Recording,
  frames: readonly Pick<FrameRef, "index">[],
): Promise<FrameDigest[]> {
  const [opened, digests] = [internalsOf(recording), [] as FrameDigest[]];
  for (const { part, positions, repeats } of groupByPart(frames.map(({ index }) => opened.find(index)))) {
    const rendering = [DECODING, part.source.decoding, masksAndCropOf(part)];
    for (const [i, data] of (await part.source.digests(positions)).entries()) {
      for (let copy = 0; copy <= repeats[i]!; copy++)
        digests.push({ picture: digestOf(data), pixels: digestOf([data, rendering]) });
    }
  }
  return digests;
}
