// From views of clips to their embeddings, without gradients.
import type { TaskOptions } from "@surgkit/base";
import { chunked, groupBy } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import { gather, prefetched } from "@surgkit/core/internal";
import type { Slot } from "@surgkit/features";
import { fingerprintOf, openRecording, type Recording } from "@surgkit/video";
import type { VideoClip } from "./data/clip.js";
import type { Loader } from "./data/loader.js";
import { fixedWindows, type ViewCounts, type Views } from "./data/read-views.js";
import type { UnreadableClips } from "./data/unreadable.js";
import { embedViews, extractionOf, slotOf } from "./encoder.js";
import type { LoadedModel } from "./loaded-model.js";

/** The ranks exchange this many files' embeddings in one message, which is a string. */
const FILES_A_MESSAGE = 256;

interface EmbedClipsOptions extends TaskOptions {
  loader: Loader;
  unreadable: UnreadableClips;
  views: ViewCounts;
  cache: boolean | string;
  /** Every rank makes this call, and embeds its share. */
  shared?: boolean;
  /** Is told what could not be saved. */
  notices: string[];
  onOpened?: (recording: Recording) => Promise<void>;
}

/** A file's embeddings if they were stored, and otherwise its views. Neither, if it is skipped. */
type OpenedFile = { slot?: Slot; cached?: Float32Array; decoded?: Views };

/** Gives every rank the results of the others. */
function exchange(engine: Engine, files: readonly VideoClip[][], results: Map<VideoClip, Float32Array>): void {
  for (const some of chunked(files, FILES_A_MESSAGE)) {
    const own = some.map(([row]) => results.get(row!));
    for (const [i, embeddings] of gather(engine, own).flatMap((theirs) => [...theirs.entries()])) {
      if (embeddings) for (const row of some[i]!) results.set(row, embeddings);
    }
  }
}

/** Each readable clip's embeddings, as [views, width]. Rows that share a file share the result. */
export async function embedClips(
  model: LoadedModel,
  clips: readonly VideoClip[],
  { loader, unreadable, views: { segments, crops }, signal, onProgress, ...options }: EmbedClipsOptions,
): Promise<Map<VideoClip, Float32Array>> {
  const { engine, network, viewConfig } = model;
  const extraction = extractionOf(model, crops, options.cache);
  const files = [
    ...groupBy(clips, ({ video, frameSeconds, padding }) => JSON.stringify([video, frameSeconds, padding])).values(),
  ];
  const shared = options.shared === true && engine.ranks > 1;
  const own = shared ? files.filter((_, i) => i % engine.ranks === engine.rank) : files;
  const read = async (clip: VideoClip, signal: AbortSignal): Promise<OpenedFile> => {
    const { video } = clip;
    const recording = await openRecording(video, { signal: AbortSignal.any([signal]) });
    await options.onOpened?.(recording);
    const windows = fixedWindows(recording, clip, viewConfig, segments);
    const slot = extraction && (await slotOf(extraction, recording, windows));
    const cached = (await slot?.read())?.data;
    if (cached) return { cached };
    const request = { video, open: {}, fingerprint: await fingerprintOf(recording), viewConfig, windows, crops };
    return { slot, decoded: await loader.read(request, signal) };
  };
  const load = async (rows: VideoClip[], signal: AbortSignal): Promise<OpenedFile & { rows: VideoClip[] }> => {
    const reading = read(rows[0]!, signal);
    const [found] = await Promise.all(rows.map((row) => unreadable.guard(row, reading)));
    return { rows, ...found };
  };

  const [results, { width }] = [new Map<VideoClip, Float32Array>(), network.config.encoder];
  let done = 0;
  for await (const { rows, slot, cached, decoded } of prefetched(own, load, 2 * loader.workers, signal)) {
    signal?.throwIfAborted();
    onProgress?.({ stage: "Embedding clips", done: done++, total: own.length, unit: "clips" });
    const embeddings = cached ?? (decoded && (await embedViews(model, decoded.flat(), signal)));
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
