// From views of clips to their embeddings, without gradients.
import type { TaskOptions } from "@surgkit/base";
import { groupBy } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import { gather, prefetched } from "@surgkit/core/internal";
import type { Slot } from "@surgkit/features";
import { fingerprintOf, openRecording, type Recording } from "@surgkit/video";
import type { VideoClip } from "./data/clip.js";
import type { Loader } from "./data/loader.js";
import { fixedWindows, type ViewConfig, type ViewCounts, type Views } from "./data/read-views.js";
import type { UnreadableClips } from "./data/unreadable.js";
import { embedViews, extractionOf, slotOf } from "./encoder.js";
import type { Network } from "./model/network.js";

/** The ranks exchange this many files' embeddings in one message, which is a string. */
const FILES_A_MESSAGE = 256;

export interface EmbedClipsOptions extends TaskOptions {
  engine: Engine;
  network: Network;
  loader: Loader;
  unreadable: UnreadableClips;
  viewConfig: ViewConfig;
  views: ViewCounts;
  /** Absent while the encoder is being trained. `where` is as the user gave it. */
  cache?: { where: boolean | string; fingerprint: string };
  /** Every rank makes this call, and embeds its share. */
  shared?: boolean;
  /** Is told what could not be saved. */
  notices: string[];
  onOpened?: (recording: Recording) => Promise<void>;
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
  { engine, network, loader, unreadable, viewConfig, views, signal, onProgress, ...options }: EmbedClipsOptions,
): Promise<Map<VideoClip, Float32Array>> {
  const { where = false, fingerprint = "" } = options.cache ?? {};
  const { segments, crops } = views;
  const extraction =
    where === false ? undefined : extractionOf({ engine, network, fingerprint, viewConfig, crops }, where);
  const files = [
    ...groupBy(clips, ({ video, frameSeconds, padding }) => JSON.stringify([video, frameSeconds, padding])).values(),
  ];
  const shared = options.shared === true && engine.ranks > 1;
  const own = shared ? files.filter((_, i) => i % engine.ranks === engine.rank) : files;
  const read = async (
    { video, frameSeconds, padding }: VideoClip,
    signal: AbortSignal,
  ): Promise<{ slot?: Slot; cached?: Float32Array; decoded?: Views }> => {
    const clip = { frameSeconds, padding };
    const recording = await openRecording(video, { signal: AbortSignal.any([signal]) });
    await options.onOpened?.(recording);
    const windows = fixedWindows(recording, clip, viewConfig, segments);
    const slot = extraction && (await slotOf(extraction, recording, windows));
    const cached = (await slot?.read())?.data;
    if (cached) return { cached };
    const request = { video, open: {}, fingerprint: await fingerprintOf(recording), viewConfig, windows, crops };
    return { slot, decoded: await loader.read(request, signal) };
  };
  const load = async (
    rows: VideoClip[],
    signal: AbortSignal,
  ): Promise<Awaited<ReturnType<typeof read>> & { rows: VideoClip[] }> => {
    const reading = read(rows[0]!, signal);
    const [found] = await Promise.all(rows.map((row) => unreadable.guard(row, reading)));
    return { rows, ...found };
  };

  const [results, { width }] = [new Map<VideoClip, Float32Array>(), network.config.encoder];
  let done = 0;
  for await (const { rows, slot, cached, decoded } of prefetched(own, load, 2 * loader.workers, signal)) {
    signal?.throwIfAborted();
    onProgress?.({ stage: "Embedding clips", done: done++, total: own.length, unit: "clips" });
    const embeddings = cached ?? (decoded && (await embedViews(engine, network, decoded.flat(), signal)));
    if (!embeddings) continue;
    await slot?.write({ data: embeddings, shape: [embeddings.length / width, width] });
    for (const row of rows) results.set(row, embeddings);
  }
  options.notices.push(...(extraction?.notices ?? []));
  if (shared) {
    exchange(engine, files, results);
    unreadable.add(gather(engine, unreadable.skipped).flat());
  }
  unreadable.checkSomeRead(clips);
  return results;
}
