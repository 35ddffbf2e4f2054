// A purge is noted on disk before the change that calls for it, so that no failure in between can skip it.
import { randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { refusalOf } from "./refusal.js";

export class Purges {
  constructor(
    private readonly home: string,
    private readonly purge: (sources: string[]) => Promise<void>,
  ) {}

  /** Runs `change`, and then purges `sources`, unless it was refused and so changed nothing. */
  async after<T>(sources: string[], change: () => Promise<T>): Promise<T> {
    const note = join(this.home, randomUUID());
    await mkdir(this.home, { recursive: true });
    await writeFileAtomic(note, sources.join("\0"));
    const result = await change().catch(async (error: unknown) => {
      await (refusalOf(error).status < 500 ? rm(note, { force: true }) : this.#finish(note, sources));
      throw error;
    });
    await this.#finish(note, sources);
    return result;
  }

  /** Those that an earlier server left. One that fails again keeps its note. */
  async resume(): Promise<void> {
    for (const name of await readdir(this.home).catch(() => [])) {
      const note = join(this.home, name);
      await readFile(note, "utf8")
        .then((text) => this.#finish(note, text.split("\0")))
        .catch(() => undefined);
    }
  }

  async #finish(note: string, sources: string[]): Promise<void> {
    // A process that died under the first try starts afresh for the second.
    await this.purge(sources).catch(() => this.purge(sources));
    await rm(note, { force: true });
  }
}
