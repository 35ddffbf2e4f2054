// The reels that wait to be downloaded. Each lasts until the studio stops, or until any of its footage is hidden.
import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { WrittenReel } from "@surgkit/study";
import { ApiError } from "../api-error.js";
import type { Context } from "../context.js";
import { makePrivate } from "../state.js";
import { SEARCH_LIMITS } from "./limits.js";
import type { Reel } from "./schemas.js";

const POLL_MILLISECONDS = 300;

interface Kept extends WrittenReel {
  reel: Reel;
  folder: string;
}

const withdrawn = (): ApiError =>
  new ApiError(410, "EXCLUDED_FOOTAGE", "Footage in this reel has since been hidden. Make the reel again.");

const erase = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true });

export class Reels {
  readonly #kept = new Map<string, Kept>();

  constructor(private readonly context: Context) {}

  /** Newest first. */
  list(): Reel[] {
    return [...this.#kept.values()].map(({ reel }) => reel).reverse();
  }

  async add(id: string, moments: number, write: (path: string) => Promise<WrittenReel>): Promise<void> {
    // The next start clears a folder of this name, and no listing takes a hidden file for a recording.
    const folder = await mkdtemp(join(this.context.config.state, `scratch-${process.pid}-`));
    const written = await write(join(folder, ".reel.mp4")).catch(async (error: unknown) => {
      await erase(folder);
      throw error;
    });
    await makePrivate(folder);
    const reel = { id, moments, seconds: written.seconds, withdrawn: false };
    const kept = { ...written, reel, folder };
    this.#kept.set(id, kept);
    void this.#watch(kept);
    for (const old of this.list().slice(SEARCH_LIMITS.reels)) await this.remove(old.id);
    await this.locate(id);
  }

  /** Checked against the exclusions of this very moment. */
  async locate(id: string): Promise<string> {
    const kept = this.#kept.get(id);
    if (!kept) throw new ApiError(404, "FILE_NOT_FOUND", "This reel is no longer kept. Make it again.");
    await this.#check(kept);
    if (kept.reel.withdrawn) throw withdrawn();
    return kept.path;
  }

  async remove(id: string): Promise<void> {
    const kept = this.#kept.get(id);
    this.#kept.delete(id);
    if (kept) await erase(kept.folder);
  }

  async close(): Promise<void> {
    await Promise.all(this.list().map(({ id }) => this.remove(id)));
  }

  async #check(kept: Kept): Promise<void> {
    if (!(await this.context.study.call("isWithdrawn", kept.provenance, { skipLimit: true }))) return;
    kept.reel.withdrawn = true;
    await erase(kept.folder);
  }

  async #watch(kept: Kept): Promise<void> {
    while (this.#kept.has(kept.reel.id) && !kept.reel.withdrawn) {
      // A download checks again, and is refused with the cause.
      await this.#check(kept).catch(() => undefined);
      await sleep(POLL_MILLISECONDS, undefined, { ref: false });
    }
  }
}
