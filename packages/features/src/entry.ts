import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile, rename, rm, utimes, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { crc32 } from "node:zlib";
import { fileError, makePrivateFolder, systemCode } from "@surgkit/base/internal";
import type { Origin } from "@surgkit/video";
import { storeIndex, withdrawnSinceOpening } from "@surgkit/video/internal";
import type { LruEvictor } from "./eviction.js";

const { incomingFolder, LASTING, markersFor, writeMarkers } = storeIndex;

export interface WriteOptions {
  /** For what is small and costly to make again. It is evicted last. */
  lasting?: boolean;
  /** The keys of entries that must not be evicted to make room. */
  spare?: ReadonlySet<string>;
}

const CHECKSUM_BYTES = 4;

function checksumOf(bytes: Uint8Array): Buffer {
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32BE(crc32(bytes));
  return checksum;
}

/** A place in the store for one thing that is made from some frames. Once those are excluded or masked, every use is refused. */
export class Entry {
  readonly #paths: [ordinary: string, lasting: string];

  /** @internal */
  constructor(
    readonly key: string,
    private readonly from: { path: string; origins: readonly Origin[]; rows?: () => readonly (readonly Origin[])[] },
    private readonly store: { directory: string; evictor: LruEvictor },
  ) {
    this.#paths = [join(store.directory, key), join(store.directory, key + LASTING)];
  }

  exists(): boolean {
    return this.#paths.some((path) => existsSync(path));
  }

  /** One that is damaged, or that another job has just removed, is absent. */
  async read(): Promise<Uint8Array | undefined> {
    const markers = await this.#markers();
    for (const path of this.#paths) {
      const stored = await readFile(path).catch(() => Buffer.alloc(0));
      const bytes = stored.subarray(this.from.rows ? 0 : CHECKSUM_BYTES);
      if (stored.length === 0 || !this.#sealOf(bytes).equals(stored.subarray(0, stored.length - bytes.length)))
        continue;
      this.store.evictor.touch(basename(path));
      // It may have been made from the same pictures in another recording. A store that is read-only still serves.
      await this.#mark(markers)
        .then(() => utimes(path, new Date(), new Date()))
        .catch(() => undefined);
      return bytes;
    }
    return undefined;
  }

  /** False if there was no room for it. */
  async write(bytes: Uint8Array, { lasting = false, spare = new Set() }: WriteOptions = {}): Promise<boolean> {
    const [path, { directory, evictor }] = [this.#paths[lasting ? 1 : 0], this.store];
    const [markers, seal] = [await this.#markers(), this.#sealOf(bytes)];
    try {
      if (!(await evictor.reserve(basename(path), { size: seal.length + bytes.length, markers }, spare))) return false;
      await this.#incoming(async (temporary) => {
        await writeFile(temporary, [seal, bytes], { mode: 0o600 });
        await this.#markers();
        await rename(temporary, path);
      });
      // A purge that ran meanwhile may have missed the entry, and removed its markers.
      await this.#mark(await this.#markers());
      return true;
    } catch (error) {
      await rm(path, { force: true }).catch(() => undefined);
      await this.#markers();
      if (systemCode(error) === "ENOENT") return false;
      throw fileError(error, "write", directory);
    }
  }

  /** What is stored, or else what `create` writes to a private path with this ending, which is then stored. */
  async make(create: (path: string) => Promise<unknown>, ending = "", options?: WriteOptions): Promise<Uint8Array> {
    const stored = await this.read();
    if (stored) return stored;
    const bytes = await this.#incoming(async (folder) => {
      await makePrivateFolder(folder);
      await create(join(folder, `made${ending}`));
      return readFile(join(folder, `made${ending}`));
    }).catch(async (error: unknown) => {
      await this.#markers();
      throw fileError(error, "write", this.store.directory);
    });
    await this.write(bytes, options);
    return bytes;
  }

  /** A table has no checksum, since a purge blanks its rows. Each row has its own. */
  #sealOf(bytes: Uint8Array): Buffer {
    return this.from.rows ? Buffer.alloc(0) : checksumOf(bytes);
  }

  #mark(markers: readonly string[]): Promise<void> {
    return writeMarkers(this.store.directory, markers, this.from.rows);
  }

  async #markers(): Promise<string[]> {
    const markers = await markersFor(this.store.directory, this.key, this.from.origins);
    if (typeof markers === "string") throw withdrawnSinceOpening(this.from.path, markers);
    return markers;
  }

  /** The markers come first, so that a purge also finds what a killed job left half written. */
  async #incoming<T>(work: (temporary: string) => Promise<T>): Promise<T> {
    const { directory } = this.store;
    const temporary = join(incomingFolder(directory), `${this.key}.${randomUUID()}`);
    await this.#mark(await this.#markers());
    await makePrivateFolder(incomingFolder(directory));
    return work(temporary).finally(() => rm(temporary, { recursive: true, force: true }));
  }
}
