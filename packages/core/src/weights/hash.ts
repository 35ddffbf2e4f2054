// Hashes of weights, which stand for them in cache keys and in a training run's record.
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { fileError } from "@surgkit/base/internal";
import type { WeightEntry } from "./safetensors.js";

/** Of these weights' values, and of whatever else decides what they compute. */
export async function digestWeights(
  about: unknown,
  weights: readonly WeightEntry[],
  signal?: AbortSignal,
): Promise<string> {
  const hash = createHash("sha256").update(JSON.stringify(about));
  for (const { path, offset, bytes, type } of weights) {
    hash.update(type);
    const stream = createReadStream(path, { start: offset, end: offset + bytes - 1, highWaterMark: 1 << 18 });
    try {
      for await (const chunk of stream) hash.update(chunk as Buffer);
    } catch (error) {
      throw fileError(error, "read", path);
    }
    signal?.throwIfAborted();
  }
  return hash.digest("hex");
}
