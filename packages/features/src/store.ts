import { chmod } from "node:fs/promises";
import { resolve } from "node:path";
import { digestJson, invalidArgument } from "@surgkit/base/internal";
import { digestFrames, provenanceOf, type FrameRef, type Origin, type Recording, type Span } from "@surgkit/video";
import { ID, internalsOf, originsIn, overlap, picturesIn, storeIndex, united } from "@surgkit/video/internal";
import { Entry } from "./entry.js";
import { LruEvictor } from "./eviction.js";
import { removeOldCaches } from "./old-caches.js";

/** Part of every key. Raise it when entries are laid out differently. */
const VERSION = 1;
const DEFAULT_GIGABYTES = 10;

export interface StoreOptions {
  /** The default is `features` in Surgkit's cache. */
  directory?: string;
  /** The least recently used entries go when it is reached. The default is `SURGKIT_CACHE_GB`, or 10 GB. */
  maxBytes?: number;
}

/**
 * Whatever is made from footage and kept to save making it again: features, embeddings, previews and replies. Only its
 * owner can read it, and several jobs may use it at once. An exclusion purges it as soon as Surgkit saves or reads one.
 */
export class Store {
  readonly directory: string;
  readonly maxBytes: number;
  readonly #evictor: LruEvictor;
  #prepared: Promise<unknown> | undefined;

  constructor({ directory = storeIndex.defaultStore(), maxBytes }: StoreOptions = {}) {
    this.maxBytes = maxBytes ?? Number(process.env.SURGKIT_CACHE_GB || DEFAULT_GIGABYTES) * 1e9;
    if (!(this.maxBytes > 0))
      throw invalidArgument("The cache's limit (maxBytes, or SURGKIT_CACHE_GB) must be a number above 0.");
    this.directory = resolve(directory);
    this.#evictor = new LruEvictor(this.directory, this.maxBytes);
  }

  /**
   * The place for what is made from these frames. `parameters` is any JSON that decides its bytes besides the frames' pixels.
   * Nothing is decoded, and any copy of the same pictures under the same masks has the same place.
   */
  async entry(recording: Recording, frames: readonly Pick<FrameRef, "index">[], parameters: unknown): Promise<Entry> {
    if (frames.length === 0) throw invalidArgument("An entry of the store needs at least one frame.");
    const { origins } = await provenanceOf(recording, frames);
    await this.prepare();
    const pixels = (await digestFrames(recording, frames)).map(({ pixels }) => pixels);
    const key = digestJson([VERSION, parameters, pixels]);
    return new Entry(key, { path: recording.path, origins }, { directory: this.directory, evictor: this.#evictor });
  }

  /** @internal The place for a table, which has a row for each of these windows. */
  async table(
    recording: Recording,
    windows: readonly (readonly Pick<FrameRef, "index">[])[],
    key: string,
  ): Promise<Entry> {
    const { origins } = await provenanceOf(recording, windows.flat());
    await this.prepare();
    const rows = (): Origin[][] => windows.map((window) => originsIn(internalsOf(recording), window));
    return new Entry(
      key,
      { path: recording.path, origins, rows },
      { directory: this.directory, evictor: this.#evictor },
    );
  }

  /** Removes all that was made from the file or folder with this id, or from these pictures of it. Returns how many entries went. */
  async purge(id: string, pictures?: readonly { start: number; end: number }[]): Promise<number> {
    if (!ID.test(id)) throw invalidArgument(`${JSON.stringify(id)} is not the id of a recording.`);
    await this.prepare();
    const markers = await storeIndex.markersOf(this.directory, id);
    const wanted = markers.filter((marker) => pictures?.some((range) => overlap([range], [marker.pictures])) ?? true);
    return storeIndex.purgeMarked(this.directory, wanted, () => pictures && united(pictures));
  }

  /** The same for a recording, or for a span on its clock. */
  async forget(recording: Recording, span?: Span): Promise<number> {
    let removed = 0;
    for (const { id, pictures } of picturesIn(internalsOf(recording).parts, span))
      removed += await this.purge(id, pictures);
    return removed;
  }

  /** Removes the caches of earlier releases. Every other use does this first. */
  async prepare(): Promise<void> {
    // A folder that the user named keeps its own permissions, and one that is read-only still serves.
    await (this.#prepared ??= Promise.allSettled([
      removeOldCaches(this.directory),
      chmod(storeIndex.defaultStore(), 0o700),
    ]));
  }
}
