import { createHash } from "node:crypto";
import { join } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { cachedForFiles } from "../file/index-cache.js";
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

export const WINDOW_DIGEST_BYTES = 16;

/**
 * For each window of `size` of these frames, a digest of its pixels, end to end. That takes reading the files through,
 * so it is remembered until they change.
 */
export async function digestWindows(
  recording: Recording,
  indices: Float64Array,
  size: number,
  { signal, onProgress }: TaskOptions,
): Promise<Uint8Array> {
  const [{ parts }, paths] = [internalsOf(recording), [] as string[][]];
  for (const { source } of parts) {
    const video = await source.indexed?.();
    paths.push(video?.input.files.map(({ path }) => path) ?? source.names!.map((name) => join(source.path, name)));
  }
  const about = parts.map((part) => [part.source.id, part.place, part.source.decoding, masksAndCropOf(part)]);
  const asked = createHash("sha256").update(indices).digest("hex");
  return cachedForFiles(`windows ${digestOf([DECODING, about, size, asked])}`, paths.flat(), async () => {
    const total = indices.length / size;
    const digests = new Uint8Array(total * WINDOW_DIGEST_BYTES);
    for (let done = 0; done < total; done++) {
      signal?.throwIfAborted();
      onProgress?.({ stage: `Looking for ${recording.path} in the store`, done, total, unit: "steps" });
      const window = Array.from(indices.subarray(done * size, (done + 1) * size), (index) => ({ index }));
      const hash = createHash("sha256");
      for (const { pixels } of await digestFrames(recording, window)) hash.update(pixels);
      digests.set(hash.digest().subarray(0, WINDOW_DIGEST_BYTES), done * WINDOW_DIGEST_BYTES);
    }
    return digests;
  });
}
