import { formatBytes, formatCount } from "@surgkit/base/internal";
import { openRecording, provenanceOf, type OpenOptions } from "@surgkit/video";
import type { Encoder } from "./encoder.js";
import { Indexer } from "./indexer.js";
import type { StoreOptions } from "./store.js";
import type { Track } from "./track.js";

export interface IndexOptions extends OpenOptions {
  /** Seconds between steps, which lie at its multiples on the recording's clock. The default is 1. */
  every?: number;
  /** Where the track is stored, so that no step is computed twice: false for nowhere, and by default Surgkit's own store. */
  cache?: boolean | StoreOptions;
}

export interface IndexedRecording {
  track: Track;
  /** How many steps were not in the store. */
  computed: number;
  /** What the user should be told, such as an assumed frame rate. */
  notices: string[];
}

/**
 * A recording's track: a vector for each step that is not excluded. Only what is not in the store is decoded, and a
 * call that was stopped or killed resumes.
 */
export async function indexRecording(
  encoder: Encoder,
  path: string,
  options: IndexOptions = {},
): Promise<IndexedRecording> {
  const [indexer, { signal, onProgress }] = [new Indexer(encoder, options), options];
  const recording = await openRecording(path, options);
  const plan = indexer.plan(recording);
  const { times, ends } = plan;
  let [vectors, computed] = [new Float32Array(0), 0];
  const report = (done: number): void =>
    onProgress?.({ stage: `Indexing ${path}`, done, total: times.length, unit: "steps" });
  for (const block of await indexer.blocksOf(plan, { signal, onProgress })) {
    const before = computed;
    const onStep = (): void => report(block.start + ++computed - before);
    const table = await indexer.fill(block, { signal, onProgress, onStep });
    if (block.start === 0) vectors = new Float32Array(times.length * table.width);
    const bytes = new Uint8Array(vectors.buffer);
    for (let row = 0; row < table.rows; row++) bytes.set(table.vector(row), 4 * (block.start + row) * table.width);
    report(block.end);
  }
  const notices = [...recording.notices];
  if (indexer.overflow > 0) {
    notices.push(
      `The store is too small for the track of ${path}, which takes ${formatBytes(indexer.bytesFor(times.length)!)}. ` +
        `Steps that are not saved: ${formatCount(indexer.overflow)}. Raise SURGKIT_CACHE_GB to keep them.`,
    );
  }
  const made = { encoder: encoder.id, every: indexer.every, times, ends, width: indexer.width!, vectors };
  return {
    track: { ...made, footage: await provenanceOf(recording), sourceIds: recording.sourceIds },
    computed,
    notices,
  };
}
