// What a resumed run must share with the one in its folder. No path counts, so it still resumes after its files move.
import { createHash } from "node:crypto";
import type { Recording } from "@surgkit/video";
import type { Adapter } from "../adapter/read.js";
import { hashWeights } from "../checkpoint/hash.js";
import { contentDigest, shortDigest } from "../footage.js";
import type { Course } from "./plan.js";

async function adapterDigest({ layers, tensors }: Adapter, signal?: AbortSignal): Promise<string> {
  const names = [...tensors.keys()].sort();
  const scales = [...layers.keys()].sort().map((layer) => [layer, layers.get(layer)]);
  const hash = createHash("sha256").update(JSON.stringify([names, scales]));
  const entries = names.map((name) => tensors.get(name)!);
  await hashWeights(hash, entries, signal);
  return hash.digest("hex").slice(0, 16);
}

/** Each under the name that a refusal gives. */
export async function digestsOf(
  { samples, validation, start }: Course,
  signal?: AbortSignal,
): Promise<{ startFrom: string | null; data: string; recordings: string }> {
  const all = [...samples, ...validation];
  const [data, contents] = [createHash("sha256"), new Map<Recording, string>()];
  for (const { question, reference, level, label, support, frames, recording } of all) {
    signal?.throwIfAborted();
    data.update(JSON.stringify([question, reference, level, label, support, frames]));
    if (!contents.has(recording)) contents.set(recording, await contentDigest(recording));
  }
  return {
    startFrom: start ? await adapterDigest(start, signal) : null,
    data: data.digest("hex").slice(0, 16),
    recordings: shortDigest(all.map(({ recording }) => contents.get(recording))),
  };
}
