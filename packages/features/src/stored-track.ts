// Goes through a track that is in the store, about as quickly as its files can be read. A checksum takes longer than the
// reading, so a block's is checked when anything has touched its file, and otherwise once a day.
import { closeSync, fstatSync, futimesSync, openSync, read, readSync, type Stats } from "node:fs";
import { sep } from "node:path";
import { crc32 } from "node:zlib";
import type { TaskOptions } from "@surgkit/base";
import { chunked } from "@surgkit/base/internal";
import type { Span } from "@surgkit/video";
import { countBelow, storeIndex, TABLE_HEADER_BYTES } from "@surgkit/video/internal";
import { paddedVectors, PADDING, VectorTable } from "./vector-table.js";

/** All that is needed to find a track in the store. It holds no vector and no name. */
export interface Listing {
  /** For `OpeningStamps`. */
  ids: string[];
  stamp: string | undefined;
  fingerprint: string;
  sourceIds: readonly string[];
  duration: number;
  hidden: Span[];
  width: number;
  times: Float64Array;
  ends: Float64Array;
  blocks: ListedBlock[];
}

export interface ListedBlock {
  key: string;
  start: number;
  end: number;
  /** Of all its rows, taken when each had passed its own. */
  checksum: number;
  /** The file's `stateOf` when that last held. */
  state: string | undefined;
}

/** No program can set the time of a file's last change. */
export const stateOf = ({ ino, size, ctimeMs }: Stats): string => `${ino} ${size} ${ctimeMs}`;

/** Some neighbouring steps of a track. */
export class TrackBlock {
  constructor(
    /** Its first step's place in the track. */
    readonly start: number,
    readonly times: Float64Array,
    readonly ends: Float64Array,
    readonly width: number,
    /** [steps, PADDING + width]: each vector after some zeros. It is overwritten once the next block is asked for. */
    readonly padded: Float32Array,
  ) {}

  /** [steps, width], as a copy that the caller owns. */
  vectors(): Float32Array {
    const { width, padded, times } = this;
    const vectors = new Float32Array(times.length * width);
    for (let row = 0, from = PADDING; row < times.length; row++, from += PADDING + width)
      vectors.set(padded.subarray(from, from + width), row * width);
    return vectors;
  }
}

/** What a track needs of its reader. */
export interface Shelf {
  directory: string;
  /** Buffers that are not in use. */
  spare: Buffer[];
  /** Makes a block again that is gone or damaged. */
  repair(block: number, task: TaskOptions): Promise<VectorTable>;
  /** Remembers the listing as it is now. */
  save(): Promise<void>;
}

interface Reading {
  rows: Buffer;
  state?: string;
}

/** A block that was last used earlier is touched, which both puts off its eviction and has it checked. */
const TOUCH_MILLISECONDS = 86_400_000;
/** Enough that a call of a kernel costs little beside its work, and few enough to stay in the processor's cache. */
const BATCH_BLOCKS = 4;

function tryOpen(path: string): number | undefined {
  try {
    return openSync(path, "r");
  } catch {
    return undefined;
  }
}

function touchedState(file: number): string | undefined {
  try {
    const status = fstatSync(file);
    if (Date.now() - status.mtimeMs < TOUCH_MILLISECONDS) return stateOf(status);
    futimesSync(file, new Date(), new Date());
    return stateOf(fstatSync(file));
  } catch {
    // A store that is read-only still serves, and is checked each time.
    return undefined;
  }
}

/** Never fails: rows that cannot be read are blank. */
function readRows(path: string, rows: Buffer): Promise<Reading> {
  const file = tryOpen(path);
  if (file === undefined) return Promise.resolve({ rows: rows.fill(0) });
  const state = touchedState(file);
  return new Promise((resolve) => {
    read(file, rows, 0, rows.length, TABLE_HEADER_BYTES, (error, length) => {
      closeSync(file);
      resolve(error || length < rows.length ? { rows: rows.fill(0) } : { rows, state });
    });
  });
}

export class StoredTrack {
  /** As a `Track` has them. */
  readonly times: Float64Array;
  readonly ends: Float64Array;
  readonly width: number;

  constructor(
    readonly path: string,
    readonly listing: Listing,
    private readonly shelf: Shelf,
  ) {
    ({ times: this.times, ends: this.ends, width: this.width } = listing);
  }

  /** All its steps in order, some at a time. The next are read on other threads while the caller works. */
  async *blocks(task: TaskOptions = {}): AsyncGenerator<TrackBlock, void> {
    const { times, ends, width, blocks } = this.listing;
    const batches = chunked([...blocks.keys()], BATCH_BLOCKS);
    let [reading, isChanged] = [this.#readAll(batches[0]!), false];
    for (const [rank, places] of batches.entries()) {
      task.signal?.throwIfAborted();
      const [{ buffer, read }, next] = [await reading, batches[rank + 1]];
      if (next) reading = this.#readAll(next);
      for (const [i, { rows, state }] of read.entries()) {
        const block = blocks[places[i]!]!;
        if (state !== undefined && state === block.state) continue;
        if (crc32(rows) === block.checksum) block.state = state;
        else rows.set((await this.shelf.repair(places[i]!, task)).body);
        isChanged = true;
      }
      const [{ start }, { end }] = [blocks[places[0]!]!, blocks[places.at(-1)!]!];
      const padded = paddedVectors(buffer, end - start, width);
      yield new TrackBlock(start, times.subarray(start, end), ends.subarray(start, end), width, padded);
      this.shelf.spare.push(buffer);
    }
    if (isChanged) await this.shelf.save();
  }

  /** [steps, width]: the vectors of these steps alone. Ascending order is the fastest. */
  async vectorsAt(steps: readonly number[], task: TaskOptions = {}): Promise<Float32Array> {
    const { width, blocks } = this.listing;
    const [ends, rowBytes] = [blocks.map(({ end }) => end), VectorTable.rowBytes(width)];
    const [one, bytes] = [VectorTable.blank(1, width), new Uint8Array(4 * steps.length * width)];
    for (let i = 0; i < steps.length;) {
      const place = countBelow(ends, steps[i]! + 1);
      const { key, start, end } = blocks[place]!;
      const file = tryOpen(this.#fileOf(key));
      let repaired: VectorTable | undefined;
      try {
        for (; steps[i]! >= start && steps[i]! < end; i++) {
          const row = steps[i]! - start;
          const at = TABLE_HEADER_BYTES + row * rowBytes;
          const isRead = file !== undefined && readSync(file, one.bytes, TABLE_HEADER_BYTES, rowBytes, at) === rowBytes;
          const vector =
            isRead && one.has(0) ? one.vector(0) : (repaired ??= await this.shelf.repair(place, task)).vector(row);
          bytes.set(vector, 4 * i * width);
        }
      } finally {
        if (file !== undefined) closeSync(file);
      }
    }
    return new Float32Array(bytes.buffer);
  }

  #fileOf(key: string): string {
    return this.shelf.directory + sep + key + storeIndex.LASTING;
  }

  /** The rows of neighbouring blocks, end to end in one buffer. */
  async #readAll(places: readonly number[]): Promise<{ buffer: Buffer; read: Reading[] }> {
    const [blocks, rowBytes] = [places.map((place) => this.listing.blocks[place]!), VectorTable.rowBytes(this.width)];
    const offsetOf = (step: number): number => (step - blocks[0]!.start) * rowBytes;
    const [free, size] = [this.shelf.spare.pop(), offsetOf(blocks.at(-1)!.end)];
    // Rounded up, so that it serves later batches too. Fresh memory costs more than reading into it.
    const buffer = free && free.length >= size ? free : Buffer.allocUnsafeSlow(2 ** Math.ceil(Math.log2(size)));
    const reading = blocks.map(({ key, start, end }) =>
      readRows(this.#fileOf(key), buffer.subarray(offsetOf(start), offsetOf(end))),
    );
    return { buffer, read: await Promise.all(reading) };
  }
}
