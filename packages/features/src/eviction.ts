// Keeps a store within its limit. Jobs share it without a lock, so that one which is suspended holds up no other.
import { rm, rmdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { append, namesIn, Queue } from "@surgkit/base/internal";
import { storeIndex } from "@surgkit/video/internal";

const { incomingFolder, LASTING, markedIds, markersOf, sourcesFolder } = storeIndex;

/** Nothing else in the folder is ever removed. */
const ENTRY = /^[0-9a-f]{64}(\.lasting)?$/;
/** A job counts the store again each time that it has itself written this share of the limit. */
const RECOUNT_SHARE = 0.01;
const RECOUNT_MILLISECONDS = 60_000;
/** Work that is unfinished for this long was left by a job that was killed. */
const ABANDONED_MILLISECONDS = 3_600_000;

interface EntryUsage {
  size: number;
  markers: readonly string[];
}

const remove = (path: string): Promise<void> => rm(path, { recursive: true, force: true });
const statOf = (path: string): Promise<{ size: number; mtimeMs: number } | undefined> =>
  stat(path).catch(() => undefined);
const isAbandoned = async (path: string): Promise<boolean> =>
  Date.now() - ((await statOf(path))?.mtimeMs ?? Infinity) > ABANDONED_MILLISECONDS;

export class LruEvictor {
  /** By name, least recently used first. */
  #entries = new Map<string, EntryUsage>();
  #used = 0;
  #countedAt = -Infinity;
  #writtenSinceCount = 0;
  readonly #queue = new Queue();

  constructor(
    private readonly directory: string,
    private readonly maxBytes: number,
  ) {}

  /** Makes room for an entry, and counts it. False if there is none without removing one of `spare`, which are keys. */
  reserve(name: string, usage: EntryUsage, spare: ReadonlySet<string>): Promise<boolean> {
    return this.#queue.run(undefined, async () => {
      const isStale = performance.now() - this.#countedAt > RECOUNT_MILLISECONDS;
      if (isStale || this.#writtenSinceCount + usage.size > RECOUNT_SHARE * this.maxBytes) await this.#count();
      this.#used -= this.#entries.get(name)?.size ?? 0;
      this.#entries.delete(name);
      // An entry that can never fit costs the others nothing.
      const wanted = usage.size > this.maxBytes ? 0 : usage.size;
      await this.#evict(wanted, (other) => !other.endsWith(LASTING) && !spare.has(other));
      // A job that fills the store by itself would otherwise push out everything that lasts.
      if (name.endsWith(LASTING) || ![...spare].some((key) => this.#entries.has(key)))
        await this.#evict(wanted, (other) => !spare.has(other.slice(0, 64)));
      if (this.#used + usage.size > this.maxBytes) return false;
      this.#entries.set(name, usage);
      this.#used += usage.size;
      this.#writtenSinceCount += usage.size;
      return true;
    });
  }

  touch(name: string): void {
    const usage = this.#entries.get(name);
    if (usage && this.#entries.delete(name)) this.#entries.set(name, usage);
  }

  async #evict(wanted: number, mayGo: (name: string) => boolean): Promise<void> {
    for (const [name, { size, markers }] of this.#entries) {
      if (this.#used + wanted <= this.maxBytes) return;
      if (!mayGo(name)) continue;
      for (const path of [join(this.directory, name), ...markers]) await remove(path);
      this.#entries.delete(name);
      this.#used -= size;
    }
  }

  async #count(): Promise<void> {
    // Markers are written before their entry, so they are listed after it.
    const names = (await namesIn(this.directory)).filter((name) => ENTRY.test(name));
    const markers = await this.#markersByKey(new Set(names.map((name) => name.slice(0, 64))));
    const found = await Promise.all(
      names.map(async (name) => {
        const [path, own] = [join(this.directory, name), markers.get(name.slice(0, 64))];
        // No purge could find an entry without markers.
        if (!own) await remove(path);
        const status = await statOf(path);
        return own && status ? [{ name, markers: own, size: status.size, used: status.mtimeMs }] : [];
      }),
    );
    const oldestFirst = found.flat().sort((a, b) => a.used - b.used);
    this.#entries = new Map(oldestFirst.map((usage) => [usage.name, usage]));
    this.#used = oldestFirst.reduce((sum, { size }) => sum + size, 0);
    [this.#countedAt, this.#writtenSinceCount] = [performance.now(), 0];
  }

  /** By key. It also clears away what killed jobs left. */
  async #markersByKey(keys: ReadonlySet<string>): Promise<Map<string, string[]>> {
    const incoming = incomingFolder(this.directory);
    for (const name of await namesIn(incoming))
      if (await isAbandoned(join(incoming, name))) await remove(join(incoming, name));
    const byKey = new Map<string, string[]>();
    for (const id of await markedIds(this.directory)) {
      const [folder, markers] = [join(sourcesFolder(this.directory), id), await markersOf(this.directory, id)];
      for (const { key, file } of markers) {
        if (keys.has(key)) append(byKey, key, file);
        else if (await isAbandoned(file)) await remove(file);
      }
      if (markers.length === 0 && (await isAbandoned(folder))) await rmdir(folder).catch(() => undefined);
    }
    return byKey;
  }
}
