// What a resumed run must share with the one in its folder. No path counts, so it still resumes after its files move.
import { createHash } from "node:crypto";
import { digestJson, groupBy } from "@surgkit/base/internal";
import { digestWeights } from "@surgkit/core/internal";
import { digestFrames, fingerprintOf, type Recording } from "@surgkit/video";
import type { Adapter } from "../adapter/read.js";
import { withContext } from "../memory.js";
import { framesUsed } from "./examples.js";
import type { PreparedRun } from "./plan.js";

export const shortDigest = (value: unknown): string => digestJson(value).slice(0, 16);

async function adapterDigest({ layers, tensors }: Adapter, signal?: AbortSignal): Promise<string> {
  const names = [...tensors.keys()].sort();
  const scales = [...layers.keys()].sort().map((layer) => [layer, layers.get(layer)]);
  const entries = names.map((name) => tensors.get(name)!);
  return (await digestWeights([names, scales], entries, signal)).slice(0, 16);
}

/** Each under the name that a refusal gives. */
export async function digestsOf(
  { samples, validation, initialAdapter }: PreparedRun,
  signal?: AbortSignal,
): Promise<{ startFrom: string | null; data: string; recordings: string }> {
  const all = [...samples, ...validation];
  const [data, contents] = [createHash("sha256"), new Map<Recording, string>()];
  for (const { question, context, reference, level, label, support, frames } of all) {
    signal?.throwIfAborted();
    data.update(JSON.stringify([withContext({ question, context }), reference, level, label, support, frames]));
  }
  for (const [recording, own] of groupBy(all, ({ recording }) => recording)) {
    signal?.throwIfAborted();
    // An id only samples the pictures, so the frames that are shown count too.
    const frames = await digestFrames(recording, framesUsed(recording, own));
    contents.set(recording, shortDigest([await fingerprintOf(recording), frames.map(({ pixels }) => pixels)]));
  }
  return {
    startFrom: initialAdapter ? await adapterDigest(initialAdapter, signal) : null,
    data: data.digest("hex").slice(0, 16),
    recordings: shortDigest(all.map(({ recording }) => contents.get(recording))),
  };
}
