// From views of clips to their embeddings, without gradients.
import type { TaskOptions } from "@surgkit/base";
import { cachePath, groupBy } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import { gather, prefetched, runStages } from "@surgkit/core/internal";
import type { VideoClip } from "./data/clip.js";
import type { Loader } from "./data/loader.js";
import type { Look, ViewCounts, Views } from "./data/read-views.js";
import type { Unreadable } from "./data/unreadable.js";
import { EmbeddingCache } from "./embedding-cache.js";
import { gridOf } from "./model/config.js";
import type { Network } from "./model/network.js";
import { pixelsOf } from "./model/tubelets.js";

/** Enough to keep the device busy. On a CPU, more would only cost memory. */
const TOKENS_AT_ONCE = { cpu: 1024, gpu: 32_768 };
/** The ranks exchange this many files' embeddings in one message, which is a string. */
const FILES_A_MESSAGE = 256;

/** Returns [views, width]. */
export async function embedViews(
  engine: Engine,
  network: Network,
  views: readonly Uint8Array[],
  signal?: AbortSignal,
  onDone?: (views: number) => void,
): Promise<Float32Array> {
  const { config } = network;
  const atOnce = Math.ceil(TOKENS_AT_ONCE[engine.device === "cpu" ? "cpu" : "gpu"] / gridOf(config).tokens);
  const embeddings = new Float32Array(views.length * config.encoder.width);
  for (let first = 0; first < views.length; first += atOnce) {
    onDone?.(first);
    using pixels = pixelsOf(engine, views.slice(first, first + atOnce), config);
    using embedded = await runStages(pixels, network.embedding(), signal);
    embeddings.set(embedded.toFloat32Array(), first * config.encoder.width);
  }
  return embeddings;
}

export interface EmbedClips extends TaskOptions {
  engine: Engine;
  network: Network;
  loader: Loader;
  unreadable: Unreadable;
  look: Look;
  views: ViewCounts;
  /** Absent while the encoder is being trained. `where` is as the user gave it. */
  cache?: { where: boolean | string; fingerprint: string };
  /** Every rank makes this call, and embeds its share. */
  shared?: boolean;
}

/** Gives every rank the results of the others. */
function exchange(engine: Engine, files: readonly VideoClip[][], results: Map<VideoClip, Float32Array>): void {
  const encoded = ([row]: VideoClip[]): string | null => {
    const own = results.get(row!);
    return own ? Buffer.from(own.buffer, own.byteOffset, own.byteLength).toString("base64") : null;
  };
  for (let first = 0; first < files.length; first += FILES_A_MESSAGE) {
    const some = files.slice(first, first + FILES_A_MESSAGE);
    for (const [i, text] of gather(engine, some.map(encoded)).flatMap((texts) => [...texts.entries()])) {
      if (text === null) continue;
      const embeddings = new Float32Array(Uint8Array.from(Buffer.from(text, "base64")).buffer);
      for (const row of some[i]!) results.set(row, embeddings);
    }
  }
}

/** Each readable clip's embeddings, as [views, width]. Rows that share a file share the result. */
export async function embedClips(
  clips: readonly VideoClip[],
  { engine, network, loader, unreadable, look, views, signal, onProgress, ...options }: EmbedClips,
): Promise<Map<VideoClip, Float32Array>> {
  const { where = false, fingerprint } = options.cache ?? {};
  const folder = where === true ? cachePath("embeddings") : where;
  const cache = folder === false ? undefined : new EmbeddingCache(folder, engine, [fingerprint, look, views]);
  const files = [
    ...groupBy(clips, ({ video, frameSeconds, padding }) => JSON.stringify([video, frameSeconds, padding])).values(),
  ];
  const shared = options.shared === true && engine.ranks > 1;
  const own = shared ? files.filter((_, i) => i % engine.ranks === engine.rank) : files;
  const load = async (
    rows: VideoClip[],
    signal: AbortSignal,
  ): Promise<{ rows: VideoClip[]; key?: string; cached?: Float32Array; seen?: Views }> => {
    const { video, frameSeconds, padding } = rows[0]!;
    const key = await cache?.keyOf(rows[0]!);
    const cached = key === undefined ? undefined : await cache!.recall(key);
    if (cached) return { rows, cached };
    const reading = loader.read({ video, clip: { frameSeconds, padding }, look, views }, signal);
    const [seen] = await Promise.all(rows.map((row) => unreadable.guard(row, reading)));
    return { rows, key, seen };
  };

  const results = new Map<VideoClip, Float32Array>();
  let done = 0;
  for await (const { rows, key, cached, seen } of prefetched(own, load, 2 * loader.workers, signal)) {
    signal?.throwIfAborted();
    onProgress?.({ stage: "Embedding clips", done: done++, total: own.length, unit: "clips" });
    const embeddings = cached ?? (seen && (await embedViews(engine, network, seen.flat(), signal)));
    if (!embeddings) continue;
    if (key !== undefined) await cache!.keep(key, embeddings);
    for (const row of rows) results.set(row, embeddings);
  }
  if (shared) {
    exchange(engine, files, results);
    unreadable.add(gather(engine, unreadable.skipped).flat());
  }
  unreadable.checkSomeRead(clips);
  return results;
}
