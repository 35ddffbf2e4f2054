import { createHash, type Hash } from "node:crypto";
import { createReadStream } from "node:fs";
import { fileError } from "@surgkit/base/internal";
import type { WeightEntry } from "@surgkit/core/weights";

export async function hashWeights(hash: Hash, weights: readonly WeightEntry[], signal?: AbortSignal): Promise<void> {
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
}

/** Of these weights' values, and of whatever else decides what they compute. */
export async function digestWeights(
  about: unknown,
  weights: readonly WeightEntry[],
  signal?: AbortSignal,
): Promise<string> {
  const hash = createHash("sha256").update(JSON.stringify(about));
  await hashWeights(hash, weights, signal);
  return hash.digest("hex");
}
