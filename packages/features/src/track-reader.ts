// Opening a recording and planning its steps take time for each of its frames, and far longer than reading its track.
// So where its blocks lie is remembered, for as long as nothing changes that opening it would read.
import { stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { crc32 } from "node:zlib";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { fingerprintOf, openRecording, type Recording } from "@surgkit/video";
import {
  footageIdsOf,
  hiddenSpansOf,
  internalsOf,
  OpeningStamps,
  readCached,
  registerLocations,
  storeIndex,
  writeCached,
} from "@surgkit/video/internal";
import type { Block, Indexer } from "./indexer.js";
import type { VectorTable } from "./vector-table.js";
import { stateOf, StoredTrack, type ListedBlock, type Listing } from "./stored-track.js";

/** Part of every listing's key. Raise it when listings change, or when the same recording would get other blocks. */
const VERSION = 2;

const changed = (path: string): SurgkitError =>
  new SurgkitError("EXCLUDED_FOOTAGE", `${path}, or what is hidden of it, has changed meanwhile. Run this again.`);

/** One job's reading of tracks with one encoder. Its progress counts a recording's steps, when some must be computed. */
export class TrackReader {
  /** Of the recordings that had to be opened. */
  readonly notices = new Set<string>();
  readonly #stamps = new OpeningStamps();
  readonly #spare: Buffer[] = [];

  /** The indexer must have a store. `fps` is that of folders' numbering. */
  constructor(
    readonly indexer: Indexer,
    private readonly fps?: number,
  ) {}

  /** A recording's track under its present exclusions. What the store lacks is computed. */
  async open(path: string, task: TaskOptions = {}): Promise<StoredTrack> {
    return (await this.remembered(path)) ?? this.#track(path, await this.#list(path, task));
  }

  /** The same, but undefined if the recording would have to be opened. */
  async remembered(path: string): Promise<StoredTrack | undefined> {
    const listing = readCached(this.#about(path))?.value as Listing | undefined;
    if (!listing || listing.stamp !== (await this.#stamps.stampOf(path, listing.ids))) return undefined;
    for (const { key } of listing.blocks) this.indexer.spare(key);
    return this.#track(path, listing);
  }

  /** Throws if anything was hidden of these since they were opened. Call it before you show what you found in them. */
  async confirm(tracks: Iterable<StoredTrack>, task: TaskOptions = {}): Promise<void> {
    const stamps = new OpeningStamps();
    for (const { path, listing } of tracks) {
      const { stamp, ids } = listing;
      if (stamp === undefined || stamp !== (await stamps.stampOf(path, ids))) await this.#reopen(path, listing, task);
    }
  }

  #about(path: string): unknown[] {
    const { prefix, every, encoder, store } = this.indexer;
    const { frames, frameSeconds } = encoder;
    return ["track", VERSION, prefix, frames, frameSeconds, every, this.fps, store!.directory, resolve(path)];
  }

  async #reopen(path: string, { fingerprint }: Listing, { signal }: TaskOptions): Promise<Recording> {
    const recording = await openRecording(path, { signal, fps: this.fps });
    if ((await fingerprintOf(recording)) !== fingerprint) throw changed(path);
    return recording;
  }

  async #fill(block: Block, { signal, onProgress }: TaskOptions): Promise<{ table: VectorTable; listed: ListedBlock }> {
    const { plan, key, start, end } = block;
    const [stage, total] = [`Indexing ${plan.recording.path}`, plan.times.length];
    let done = start;
    const onStep = (): void => onProgress?.({ stage, done: ++done, total, unit: "steps" });
    const table = await this.indexer.fill(block, { signal, onProgress, onStep });
    const file = join(this.indexer.store!.directory, key + storeIndex.LASTING);
    const state = await stat(file).then(stateOf, () => undefined);
    return { table, listed: { key, start, end, checksum: crc32(table.body), state } };
  }

  async #save(path: string, listing: Listing): Promise<void> {
    if (listing.stamp !== undefined) await writeCached(this.#about(path), listing, 0);
  }

  async #list(path: string, task: TaskOptions): Promise<Listing> {
    const opening = { signal: task.signal, fps: this.fps };
    let recording = await openRecording(path, opening);
    // Reading a track records where its footage lies, which changes the stamp, so that comes first.
    await registerLocations(internalsOf(recording));
    // The stamp is older than the opening that it stands for, so that no change can fall between the two.
    const ids = footageIdsOf(recording);
    const before = await this.#stamps.stampOf(path, ids);
    recording = await openRecording(path, opening);
    const stamp = footageIdsOf(recording).join() === ids.join() ? before : undefined;
    for (const notice of recording.notices) this.notices.add(notice);

    const [plan, blocks] = [this.indexer.plan(recording), [] as Listing["blocks"]];
    for (const block of await this.indexer.blocksOf(plan, { signal: task.signal }))
      blocks.push((await this.#fill(block, task)).listed);
    const [{ sourceIds, duration }, { times, ends }] = [recording, plan];
    const listing = {
      ...{ ids, stamp, fingerprint: await fingerprintOf(recording), sourceIds, duration },
      ...{ hidden: hiddenSpansOf(recording), width: this.indexer.width!, times, ends, blocks },
    };
    await this.#save(path, listing);
    return listing;
  }

  #track(path: string, listing: Listing): StoredTrack {
    // Weakly, since a plan holds every frame's time, and a job may repair a thousand tracks.
    let planned: WeakRef<Block[]> | undefined;
    const repair = async (place: number, task: TaskOptions): Promise<VectorTable> => {
      const blocks =
        planned?.deref() ??
        (await this.indexer.blocksOf(this.indexer.plan(await this.#reopen(path, listing, task)), task));
      planned = new WeakRef(blocks);
      const { table, listed } = await this.#fill(blocks[place]!, task);
      // Vectors that are computed again may differ in their last bits.
      listing.blocks[place] = listed;
      return table;
    };
    const [{ directory }, save] = [this.indexer.store!, (): Promise<void> => this.#save(path, listing)];
    return new StoredTrack(path, listing, { directory, spare: this.#spare, repair, save });
  }
}
