// Keeps a store within its limit. Jobs share it without a lock, so that one which is suspended holds up no other.
import { rm, rmdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { namesIn, Queue } from "@surgkit/base/internal";
import { storeIndex } from "@surgkit/video/internal";

const { incomingFolder, LASTING, notedIds, notesOn, sourcesFolder } = storeIndex;

/** Nothing else in the folder is ever removed. */
const ENTRY = /^[0-9a-f]{64}(\.lasting)?$/;
/** A job looks at what the others have written each time that it has itself written this share of the limit. */
const UNSEEN_SHARE = 0.01;
const RECOUNT_MILLISECONDS = 60_000;
/** Work that is unfinished for this long was left by a job that was killed. */
const ABANDONED_MILLISECONDS = 3_600_000;

interface Held {
  size: number;
  notes: readonly string[];
}

const remove = (path: string): Promise<void> => rm(path, { recursive: true, force: true });
const statOf = (path: string): Promise<{ size: number; mtimeMs: number } | undefined> =>
  stat(path).catch(() => undefined);
const isAbandoned = async (path: string): Promise<boolean> =>
  Date.now() - ((await statOf(path))?.mtimeMs ?? Infinity) > ABANDONED_MILLISECONDS;

export class Room {
  /** By name, least recently used first. */
  #held = new Map<string, Held>();
  #used = 0;
  #counted = -Infinity;
  #unseen = 0;
  readonly #queue = new Queue();

  constructor(
    private readonly directory: string,
    private readonly maxBytes: number,
  ) {}

  /** Makes room for an entry, and counts it. False if there is none without removing one of `spare`, which are keys. */
  take(name: string, held: Held, spare: ReadonlySet<string>): Promise<boolean> {
    return this.#queue.run(undefined, async () => {
      const isStale = performance.now() - this.#counted > RECOUNT_MILLISECONDS;
      if (isStale || this.#unseen + held.size > UNSEEN_SHARE * this.maxBytes) await this.#count();
      this.#used -= this.#held.get(name)?.size ?? 0;
      this.#held.delete(name);
      // An entry that can never fit costs the others nothing.
      const wanted = held.size > this.maxBytes ? 0 : held.size;
      await this.#evict(wanted, (other) => !other.endsWith(LASTING) && !spare.has(other));
      // A job that fills the store by itself would otherwise push out everything that lasts.
      if (![...spare].some((key) => this.#held.has(key))) await this.#evict(wanted, () => true);
      if (this.#used + held.size > this.maxBytes) return false;
      this.#held.set(name, held);
      this.#used += held.size;
      this.#unseen += held.size;
      return true;
    });
  }

  touch(name: string): void {
    const held = this.#held.get(name);
    if (held && this.#held.delete(name)) this.#held.set(name, held);
  }

  async #evict(wanted: number, mayGo: (name: string) => boolean): Promise<void> {
    for (const [name, { size, notes }] of this.#held) {
      if (this.#used + wanted <= this.maxBytes) return;
      if (!mayGo(name)) continue;
      for (const path of [join(this.directory, name), ...notes]) await remove(path);
      this.#held.delete(name);
      this.#used -= size;
    }
  }

  async #count(): Promise<void> {
    // Notes are written before their entry, so they are listed after it.
    const names = (await namesIn(this.directory)).filter((name) => ENTRY.test(name));
    const notes = await this.#notesOf(new Set(names.map((name) => name.slice(0, 64))));
    const found = await Promise.all(
      names.map(async (name) => {
        const [path, own] = [join(this.directory, name), notes.get(name.slice(0, 64))];
        // No purge could find an entry without notes.
        if (!own) await remove(path);
        const status = await statOf(path);
        return own && status ? [{ name, notes: own, size: status.size, used: status.mtimeMs }] : [];
      }),
    );
    this.#held = new Map(
      found
        .flat()
        .sort((a, b) => a.used - b.used)
        .map((held) => [held.name, held]),
    );
    this.#used = [...this.#held.values()].reduce((sum, { size }) => sum + size, 0);
    [this.#counted, this.#unseen] = [performance.now(), 0];
  }

  /** By key. It also clears away what killed jobs left. */
  async #notesOf(keys: ReadonlySet<string>): Promise<Map<string, string[]>> {
    const incoming = incomingFolder(this.directory);
    for (const name of await namesIn(incoming))
      if (await isAbandoned(join(incoming, name))) await remove(join(incoming, name));
    const byKey = new Map<string, string[]>();
    for (const id of await notedIds(this.directory)) {
      const [folder, notes] = [join(sourcesFolder(this.directory), id), await notesOn(this.directory, id)];
      for (const { key, file } of notes) {
        if (keys.has(key)) byKey.set(key, [...(byKey.get(key) ?? []), file]);
        else if (await isAbandoned(file)) await remove(file);
      }
      if (notes.length === 0 && (await isAbandoned(folder))) await rmdir(folder).catch(() => undefined);
    }
    return byKey;
  }
}
