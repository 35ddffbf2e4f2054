import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { formatBytes } from "@surgkit/base/internal";
import type { StoredTrack, TrackReader } from "@surgkit/features/internal";
import { identifyRecording, openRecording } from "@surgkit/video";
import { storeIndex } from "@surgkit/video/internal";
import type { NamedRecording } from "../indexing/find-recordings.js";

/** An exclusion changes the steps at its edges, and those take only a moment to compute again. */
const FEW_STEPS = 16;

/** A search's tracks, each opened once. */
export class Tracks {
  readonly #opened = new Map<string, StoredTrack>();

  constructor(
    readonly reader: TrackReader,
    private readonly task: TaskOptions,
    private readonly fps: number | undefined,
  ) {}

  async remembered(path: string): Promise<StoredTrack | undefined> {
    const track = this.#opened.get(path) ?? (await this.reader.remembered(path));
    if (track) this.#opened.set(path, track);
    return track;
  }

  /** Whether the store has its track, or all but a few steps of it. */
  async isAtHand(path: string): Promise<boolean> {
    const { indexer } = this.reader;
    const { signal } = this.task;
    const isStored = ({ key }: { key: string }): boolean =>
      existsSync(join(indexer.store!.directory, key + storeIndex.LASTING));
    if ((await this.remembered(path))?.listing.blocks.every(isStored)) return true;
    if (await this.#isNewVideo(path)) return false;
    const plan = indexer.plan(await openRecording(path, { signal, fps: this.fps }));
    if (!(await indexer.hasBegun(plan))) return false;
    let missing = 0;
    for (const block of await indexer.blocksOf(plan, { signal })) missing += (await indexer.check(block)).missing;
    return missing <= FEW_STEPS;
  }

  async open({ name, path }: NamedRecording, place: string): Promise<StoredTrack> {
    const { signal, onProgress } = this.task;
    const stage = `Indexing ${name} (${place})`;
    const indexing: TaskOptions = {
      signal,
      onProgress: (progress) => onProgress?.(progress.unit === "steps" ? { ...progress, stage } : progress),
    };
    const track = this.#opened.get(path) ?? (await this.reader.open(path, indexing));
    this.#opened.set(path, track);
    const { overflow, store } = this.reader.indexer;
    if (overflow === 0) return track;
    const limit = `${store!.directory} may hold ${formatBytes(store!.maxBytes)}`;
    throw new SurgkitError("DISK_FULL", `The store is too small for these tracks: ${limit}. Raise SURGKIT_CACHE_GB.`);
  }

  /** Told by its id, since opening a video for the first time reads all of it. */
  async #isNewVideo(path: string): Promise<boolean> {
    if (/\.json$/i.test(path) || statSync(path).isDirectory()) return false;
    const { store, prefix } = this.reader.indexer;
    for (const id of (await identifyRecording(path, { signal: this.task.signal })).sourceIds) {
      const markers = await storeIndex.markersOf(store!.directory, id);
      if (markers.some(({ key }) => key.startsWith(prefix))) return false;
    }
    return true;
  }
}
