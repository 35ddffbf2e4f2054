// What a list of many recordings needs to know of each. Finding it out takes an opening, and checking it later does not.
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { digestJson, hasCode, homePath, inputFault } from "@surgkit/base/internal";
import { Store, type Encoder, type StoreOptions } from "@surgkit/features";
import { Indexer } from "@surgkit/features/internal";
import { unite } from "@surgkit/timeline/format/internal";
import type { Span } from "@surgkit/video";
import {
  footageIdsOf,
  glanceAt,
  hiddenSpansOf,
  NothingAllowed,
  OpeningStamps,
  storeIndex,
} from "@surgkit/video/internal";

/** Plain JSON, to keep for as long as a `Surveyor` finds it current. */
export interface Survey {
  /** In seconds. Undefined where the recording cannot be opened. */
  duration?: number;
  /** By any manifest of its footage, wherever that is. */
  excluded: Span[];
  /** Why it cannot be opened, which may be that all of it is excluded. */
  problem?: string;
  /** The share of its steps that the store has for the encoder, from 0 to 1. Undefined if that failed to load. */
  indexed?: number;
  /** What it rests on. */
  basis: { ids: string[]; opening?: string; store: string };
}

export interface SurveyorOptions {
  /** Called only once a recording has some track in the store. No frame is encoded. */
  encoder: (task: TaskOptions) => Promise<Encoder>;
  cache?: StoreOptions;
}

const NO_TRACK = "none";

/** Tells recordings' lengths, what is excluded of them, and how far they are indexed at one step a second. */
export class Surveyor {
  readonly #store: string;

  constructor(private readonly options: SurveyorOptions) {
    this.#store = new Store(options.cache).directory;
  }

  /** A folder that changes whenever Surgkit saves, lifts or first reads an exclusion of any footage. */
  get registry(): string {
    return homePath("footage");
  }

  /** No picture is decoded, but a video that Surgkit has never seen is read through. */
  async survey(path: string, task: TaskOptions = {}): Promise<Survey> {
    try {
      const ids = footageIdsOf(await glanceAt(path, task));
      const store = await this.#storeStamp(ids);
      const indexed = store === NO_TRACK ? 0 : await this.#indexedShare(path, task);
      // The stamp is older than the opening that it stands for, so that no change can fall between the two.
      const opening = await new OpeningStamps().stampOf(path, ids);
      const recording = await glanceAt(path, task);
      const basis = { ids, store, opening: footageIdsOf(recording).join() === ids.join() ? opening : undefined };
      return { duration: recording.duration, excluded: unite(hiddenSpansOf(recording)), indexed, basis };
    } catch (error) {
      task.signal?.throwIfAborted();
      const isHidden = error instanceof NothingAllowed || hasCode(error, "EXCLUDED_FOOTAGE");
      const problem = isHidden ? "All of it is excluded." : inputFault(error).message;
      // Without its ids, only opening can tell that an exclusion has been lifted.
      const opening = isHidden ? undefined : await new OpeningStamps().stampOf(path, []);
      return { excluded: [], problem, indexed: 0, basis: { ids: [], store: NO_TRACK, opening } };
    }
  }

  /**
   * A test of whether opening a recording would give what it gave for a survey. It opens none, and reads each folder's
   * manifests once, so take a new one for each pass.
   */
  checker(): (path: string, survey: Survey) => Promise<boolean> {
    const stamps = new OpeningStamps();
    return async (path, { basis }) =>
      basis.opening !== undefined && basis.opening === (await stamps.stampOf(path, basis.ids));
  }

  /** Whether the store has gained or lost any of its track since. */
  async hasTrackChanged({ basis }: Survey): Promise<boolean> {
    return basis.store !== (await this.#storeStamp(basis.ids));
  }

  async #storeStamp(ids: readonly string[]): Promise<string> {
    const blocks = new Set<string>();
    for (const id of ids) {
      if (!existsSync(join(storeIndex.sourcesFolder(this.#store), id))) continue;
      for (const { key } of await storeIndex.markersOf(this.#store, id)) {
        const status = statSync(join(this.#store, key + storeIndex.LASTING), { throwIfNoEntry: false });
        // Reading a block sets its other times.
        if (status) blocks.add(`${key} ${status.ino} ${status.size} ${status.birthtimeMs}`);
      }
    }
    return blocks.size === 0 ? NO_TRACK : digestJson([...blocks].sort());
  }

  async #indexedShare(path: string, task: TaskOptions): Promise<number | undefined> {
    // That says nothing of the recording, and indexing will give the cause.
    const encoder = await this.options.encoder(task).catch((error: unknown) => void inputFault(error));
    if (!encoder) return undefined;
    const indexer = new Indexer(encoder, this.options);
    const plan = indexer.plan(await glanceAt(path, task));
    if (!(await indexer.hasBegun(plan))) return 0;
    let missing = 0;
    for (const block of await indexer.blocksOf(plan, task)) missing += (await indexer.check(block)).missing;
    return 1 - missing / Math.max(1, plan.times.length);
  }
}
