// A track lies in the store as blocks: tables of up to 256 steps, which are large enough to read quickly.
// A block's key stands for the encoder and for the pixels of each of its steps. Where an exclusion, a span or another
// `every` gives new blocks, their rows are first sought in the footage's other blocks, so no step is computed twice.
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { digestJson, distinct, hasCode, makePrivateFolder, withLock } from "@surgkit/base/internal";
import type { FrameRef, Recording } from "@surgkit/video";
import {
  checkSeconds,
  digestWindows,
  internalsOf,
  originsIn,
  overlap,
  picturesIn,
  planSteps,
  storeIndex,
  WINDOW_DIGEST_BYTES,
  type Steps,
} from "@surgkit/video/internal";
import { validated, type Encoder } from "./encoder.js";
import type { Entry } from "./entry.js";
import { Extraction, vectorsOf } from "./extraction.js";
import { Store, type StoreOptions } from "./store.js";
import { VectorTable } from "./vector-table.js";

/** Part of every key. Raise it when blocks are laid out differently. */
const VERSION = 1;
const BLOCK_STEPS = 256;
/** The most work that a kill loses, besides the step in hand. */
const SAVE_MILLISECONDS = 2000;
/** A key starts with this many digits that stand for its encoder. */
const ENCODER_DIGITS = 16;

export interface TrackPlan extends Steps {
  recording: Recording;
}

/** The steps of a plan from `start` up to `end`. */
export interface Block {
  plan: TrackPlan;
  start: number;
  end: number;
  key: string;
  digests: Uint8Array;
}

/** A block as far as it is known. */
interface Contents {
  table?: VectorTable;
  missing: number[];
  /** Whether the block's own entry holds all that is known. */
  isSaved: boolean;
}

interface FillOptions extends TaskOptions {
  /** Told of each step that is computed. */
  onStep?: () => void;
}

const digestAt = ({ digests }: Block, row: number): Buffer =>
  Buffer.from(digests.buffer, digests.byteOffset + row * WINDOW_DIGEST_BYTES, WINDOW_DIGEST_BYTES);

/** One job's making of tracks with one encoder. It never evicts its own blocks. */
export class Indexer {
  readonly encoder: Encoder;
  readonly store: Store | undefined;
  readonly every: number;
  /** Of its vectors, once one is known. */
  width: number | undefined;
  /** How many steps were not kept, because this job alone fills the store. */
  overflow = 0;
  /** What the keys of its blocks start with. */
  readonly prefix: string;
  readonly #inUse = new Set<string>();

  constructor(encoder: Encoder, { every = 1, cache = true }: { every?: number; cache?: boolean | StoreOptions }) {
    checkSeconds("every", every);
    [this.encoder, this.every] = [validated(encoder), every];
    this.store = cache ? new Store(cache === true ? {} : cache) : undefined;
    this.prefix = digestJson(["track", VERSION, encoder.id]).slice(0, ENCODER_DIGITS);
  }

  /** What this many steps take in the store, once the width is known. */
  bytesFor(steps: number): number | undefined {
    return this.width && steps * VectorTable.rowBytes(this.width);
  }

  plan(recording: Recording): TrackPlan {
    return { recording, ...planSteps(recording, { ...this.encoder, every: this.every }) };
  }

  /** Keeps a block that `blocksOf` gave an earlier job from being evicted by this one. */
  spare(key: string): void {
    this.#inUse.add(key);
  }

  /** False if this encoder has stored nothing of it. It reads no footage. */
  async hasBegun({ recording }: TrackPlan): Promise<boolean> {
    for (const { id } of picturesIn(internalsOf(recording).parts))
      if ((await this.#markersOf(id)).length > 0) return true;
    return false;
  }

  /** The first time for a file, this reads it through, though it decodes nothing. */
  async blocksOf(plan: TrackPlan, task: TaskOptions): Promise<Block[]> {
    const { recording, times, windows } = plan;
    const all = this.store
      ? await digestWindows(recording, windows, this.encoder.frames, task)
      : new Uint8Array(times.length * WINDOW_DIGEST_BYTES).fill(1);
    // By the clock, so that an exclusion changes only the blocks that it falls in.
    const placeOf = (step: number): number => Math.floor(times[step]! / (BLOCK_STEPS * this.every));
    const blocks: Block[] = [];
    for (let start = 0, end = 1; start < times.length; start = end++) {
      while (end < times.length && placeOf(end) === placeOf(start)) end++;
      const digests = all.subarray(start * WINDOW_DIGEST_BYTES, end * WINDOW_DIGEST_BYTES);
      const key = this.prefix + createHash("sha256").update(digests).digest("hex").slice(ENCODER_DIGITS);
      this.#inUse.add(key);
      blocks.push({ plan, start, end, key, digests });
    }
    return blocks;
  }

  /** How many of its steps are not in the store, and whether `fill` has nothing left to do. */
  async check(block: Block): Promise<{ missing: number; isDone: boolean }> {
    const { missing, isSaved } = await this.#read(block, await this.#entryOf(block));
    return { missing: missing.length, isDone: missing.length === 0 && isSaved };
  }

  /** Computes and stores what is missing of a block. It waits for any other job that is at work on it. */
  async fill(block: Block, options: FillOptions): Promise<VectorTable> {
    return this.#fill(block, options, {});
  }

  /** The same, but false at once if another job is at work on it. */
  async fillIfFree(block: Block, options: FillOptions): Promise<boolean> {
    try {
      await this.#fill(block, options, { refuseAfter: { seconds: 0, what: "A track", remedy: "" } });
      return true;
    } catch (error) {
      if (hasCode(error, "IN_USE")) return false;
      throw error;
    }
  }

  async #fill(block: Block, options: FillOptions, lock: Parameters<typeof withLock>[1]): Promise<VectorTable> {
    const { signal, onProgress } = options;
    signal?.throwIfAborted();
    const entry = await this.#entryOf(block);
    const contents = await this.#read(block, entry);
    if (!entry) return this.#compute(block, contents, options);
    if (contents.missing.length === 0) {
      // A store that is read-only still serves.
      if (!contents.isSaved) await this.#save(entry, contents.table!).catch(rethrowUnless("WRITE_FAILED"));
      return contents.table!;
    }
    const locks = join(this.store!.directory, ".locks");
    await makePrivateFolder(locks);
    const stage = `Waiting for another job's share of ${block.plan.recording.path}`;
    const waiting = { ...lock, signal, onProgress: () => onProgress?.({ stage, done: 0 }) };
    return withLock(join(locks, block.key), waiting, async () =>
      this.#compute(block, await this.#read(block, entry), options, entry),
    );
  }

  async #compute(block: Block, contents: Contents, options: FillOptions, entry?: Entry): Promise<VectorTable> {
    const [{ missing }, { signal, onStep }, windows] = [contents, options, this.#windowsOf(block)];
    let { table, isSaved } = contents;
    let [done, savedAt, isKept] = [0, performance.now(), true];
    const save = async (): Promise<void> => {
      if (entry && table && !isSaved) isKept = await this.#save(entry, table);
      [isSaved, savedAt] = [true, performance.now()];
    };
    const wanted = missing.map((row) => windows[row]!);
    try {
      const reading = { signal, width: this.width };
      for await (const vector of vectorsOf(new Extraction(this.encoder), block.plan.recording, wanted, reading)) {
        const row = missing[done++]!;
        table ??= VectorTable.blank(windows.length, (this.width = vector.length));
        table.set(row, digestAt(block, row), vector);
        isSaved = false;
        if (performance.now() - savedAt >= SAVE_MILLISECONDS) await save();
        onStep?.();
      }
    } catch (error) {
      // What is done is kept if it can be, and the first failure is the one to report.
      await save().catch(() => undefined);
      throw error;
    }
    await save();
    if (!isKept) this.overflow += windows.length;
    return table!;
  }

  #save(entry: Entry, table: VectorTable): Promise<boolean> {
    return entry.write(table.bytes, { lasting: true, spare: this.#inUse });
  }

  #windowsOf({ plan, start, end }: Block): FrameRef[][] {
    const { frames } = this.encoder;
    return Array.from({ length: end - start }, (_, row) =>
      plan.recording.at([...plan.windows.subarray((start + row) * frames, (start + row + 1) * frames)]),
    );
  }

  async #entryOf(block: Block): Promise<Entry | undefined> {
    return this.store?.table(block.plan.recording, this.#windowsOf(block), block.key);
  }

  async #read(block: Block, entry: Entry | undefined): Promise<Contents> {
    const rows = Array.from({ length: block.end - block.start }, (_, row) => row);
    const own = this.#accepted(VectorTable.parse(await entry?.read()));
    let table = own?.rows === rows.length ? own : undefined;
    const absent = rows.filter((row) => !table?.has(row));
    let missing = absent;
    for (const key of entry && absent.length > 0 ? await this.#neighboursOf(block) : []) {
      const path = join(this.store!.directory, key + storeIndex.LASTING);
      const other = this.#accepted(VectorTable.parse(await readFile(path).catch(() => undefined)));
      if (!other) continue;
      const held = new Map(Array.from({ length: other.rows }, (_, row) => [other.digest(row).toString("hex"), row]));
      missing = missing.filter((row) => {
        const found = held.get(digestAt(block, row).toString("hex"));
        if (found === undefined || !other.has(found)) return true;
        (table ??= VectorTable.blank(rows.length, other.width)).set(row, digestAt(block, row), other.vector(found));
        return false;
      });
    }
    return { table, missing, isSaved: missing.length === absent.length };
  }

  #accepted(table: VectorTable | undefined): VectorTable | undefined {
    if (!table || table.width === (this.width ??= table.width)) return table;
    throw new SurgkitError(
      "INVALID_ARGUMENT",
      `The encoder "${this.encoder.id}" has given vectors of both ${this.width} and ${table.width} numbers. If you changed it, change its id too.`,
    );
  }

  /** The keys of this encoder's other blocks that hold pictures from the same stretch of footage. */
  async #neighboursOf(block: Block): Promise<string[]> {
    const keys: string[] = [];
    for (const { id, series, pictures } of originsIn(
      internalsOf(block.plan.recording),
      this.#windowsOf(block).flat(),
    )) {
      for (const marker of await this.#markersOf(series ?? id))
        if (marker.key !== block.key && overlap(pictures, [marker.pictures])) keys.push(marker.key);
    }
    return distinct(keys);
  }

  async #markersOf(id: string): Promise<storeIndex.Marker[]> {
    const markers = this.store ? await storeIndex.markersOf(this.store.directory, id) : [];
    return markers.filter(({ key }) => key.startsWith(this.prefix));
  }
}

const rethrowUnless =
  (code: SurgkitError["code"]) =>
  (error: unknown): void => {
    if (!hasCode(error, code)) throw error;
  };
