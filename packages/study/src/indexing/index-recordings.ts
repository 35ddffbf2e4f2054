import { SurgkitError, type ErrorCode, type Shard, type TaskOptions } from "@surgkit/base";
import { checkInteger, inputFault, invalidArgument, shareOf } from "@surgkit/base/internal";
import type { Encoder, StoreOptions } from "@surgkit/features";
import { Indexer, TrackReader, type Block, type TrackPlan } from "@surgkit/features/internal";
import { openRecording, type Span } from "@surgkit/video";
import { NothingAllowed } from "@surgkit/video/internal";
import type { Detector } from "../privacy/detector.js";
import { suggestOutside } from "../privacy/outside.js";
import { caveatOf } from "../privacy/screen.js";
import type { Screening, SuggestedMask } from "../privacy/screener.js";
import { suggestMasks } from "../privacy/text/suggest-masks.js";
import { loadDetector } from "../privacy/trained-detector.js";
import { findRecordings, type NamedRecording } from "./find-recordings.js";

export interface IndexRecordingsOptions extends TaskOptions {
  /** Seconds between steps. The default is 1. */
  every?: number;
  /** Frames a second of a folder's numbering. The default is its manifest's, or 1. */
  fps?: number;
  /** Where the tracks go. The default is Surgkit's own store. */
  cache?: StoreOptions;
  /** This process's place among those that share the job and the store. It starts with its share, then helps the others. */
  shard?: Shard;
  /** A file that `trainDetector` wrote. The default detector needs no training, but an encoder with a text tower. */
  detector?: string;
}

export interface IndexResult {
  /** The encoder's id. */
  encoder: string;
  every: number;
  /** Those whose tracks are now whole in the store. */
  recordings: (NamedRecording & {
    steps: number;
    /** How many steps this call computed. The others were in the store, or another process made them. */
    computed: number;
    /** What seems to be from outside the body, with margins. Only one frame of each step is judged, and nothing is hidden yet. */
    outside: Span[];
    /** Where text seems to be burnt into the picture, in a sample of the frames. */
    masks: SuggestedMask[];
  })[];
  /** False if there was no detector for this encoder, so that an empty `outside` says nothing. */
  lookedOutside: boolean;
  /** How far those suggestions have been tested. Show it with them. */
  caveat: string;
  /** Those that could not be read. What was computed of them is kept. */
  failed: (NamedRecording & { code: ErrorCode; message: string })[];
  notices: string[];
}

interface Item extends NamedRecording, Screening {
  steps: number;
  computed: number;
  /** How many steps are thought to be missing from the store. */
  left: number;
  isDone: boolean;
  failure?: SurgkitError;
}

/** These say nothing about one recording, and would spoil every other. */
export const SPOILS_ALL: ErrorCode[] = [
  "WRITE_FAILED",
  "DISK_FULL",
  "BAD_CHECKPOINT",
  "OUT_OF_MEMORY",
  "ENGINE_FAILED",
  "DISPOSED",
];

/** Holds one recording at a time, and one block of its track. */
class IndexJob {
  readonly notices = new Set<string>();
  readonly #task: TaskOptions;
  readonly #reader: TrackReader;
  #total = 0;
  #left = 0;
  /** Of the steps that this process has computed, which give the pace. The first also loads the weights. */
  #pace = { steps: -1, since: 0 };

  constructor(
    private readonly indexer: Indexer,
    private readonly items: readonly Item[],
    private readonly options: IndexRecordingsOptions,
  ) {
    this.#task = { signal: options.signal, onProgress: options.onProgress };
    this.#reader = new TrackReader(indexer, options.fps);
  }

  /** Counts what there is to do, so that the time left is that of the whole job. */
  async survey(): Promise<void> {
    const { signal, onProgress } = this.#task;
    for (const [done, item] of this.items.entries()) {
      onProgress?.({ stage: "Opening recordings", done, total: this.items.length, unit: "operations" });
      await this.#withPlan(item, async (plan) => {
        const blocks = (await this.indexer.hasBegun(plan)) ? await this.indexer.blocksOf(plan, { signal }) : undefined;
        const checks = [];
        for (const block of blocks ?? []) checks.push(await this.indexer.check(block));
        this.#setLeft(item, blocks ? checks.reduce((sum, { missing }) => sum + missing, 0) : item.steps);
        item.isDone = blocks !== undefined && checks.every(({ isDone }) => isDone);
      });
    }
    this.#total = this.#left;
    this.#checkRoom();
  }

  /** A block that another process is at work on is passed over, unless `waits`. */
  async index(item: Item, waits: boolean): Promise<void> {
    if (item.isDone || item.failure) return;
    await this.#withPlan(item, async (plan) => {
      const todo: { block: Block; missing: number }[] = [];
      for (const block of await this.indexer.blocksOf(plan, this.#task)) {
        const { missing, isDone } = await this.indexer.check(block);
        if (!isDone) todo.push({ block, missing });
      }
      this.#setLeft(
        item,
        todo.reduce((sum, { missing }) => sum + missing, 0),
      );
      let isWhole = true;
      for (const { block, missing } of todo) {
        const [after, filling] = [item.left - missing, { ...this.#task, onStep: () => this.#stepped(item) }];
        const isFilled = waits
          ? await this.indexer.fill(block, filling)
          : await this.indexer.fillIfFree(block, filling);
        if (isFilled) this.#setLeft(item, after);
        else isWhole = false;
        this.#checkRoom();
      }
      item.isDone = isWhole;
    });
  }

  /** Once its track is whole. */
  async suggest(item: Item, detector: Detector | undefined): Promise<void> {
    if (item.failure || item.steps === 0) return;
    const { signal, cache } = this.options;
    await this.#withPlan(item, async (plan) => {
      if (detector) item.outside = await suggestOutside(this.indexer, plan, detector, { signal });
      item.masks = await suggestMasks(plan.recording, { signal, cache, without: item.outside });
      // So that even the first search need not open it.
      await this.#reader.open(item.path, { signal });
    });
  }

  async #withPlan(item: Item, work: (plan: TrackPlan) => Promise<void>): Promise<void> {
    let plan: TrackPlan | undefined;
    try {
      const recording = await openRecording(item.path, { signal: this.options.signal, fps: this.options.fps });
      for (const notice of recording.notices) this.notices.add(notice);
      plan = this.indexer.plan(recording);
      item.steps = plan.times.length;
      await work(plan);
    } catch (error) {
      this.options.signal?.throwIfAborted();
      const { code } = inputFault(error);
      // Once a recording is open, only the encoder can be invalid.
      if (SPOILS_ALL.includes(code) || (plan && code === "INVALID_ARGUMENT")) throw error;
      this.#setLeft(item, 0);
      if (error instanceof NothingAllowed) {
        this.notices.add(`${item.path} is excluded throughout, so it has no track.`);
        Object.assign(item, { steps: 0, isDone: true });
      } else item.failure = inputFault(error);
    }
  }

  #setLeft(item: Item, left: number): void {
    this.#left += left - item.left;
    item.left = left;
  }

  #stepped(item: Item): void {
    item.computed++;
    this.#setLeft(item, Math.max(0, item.left - 1));
    if (++this.#pace.steps === 0) {
      this.#pace.since = performance.now();
      this.#checkRoom();
    }
    const { steps, since } = this.#pace;
    const seconds = (performance.now() - since) / 1000;
    const secondsLeft = steps > 0 ? (this.#left * seconds) / steps / (this.options.shard?.count ?? 1) : undefined;
    const total = (this.#total = Math.max(this.#total, this.#left));
    this.#task.onProgress?.({
      stage: "Indexing",
      done: total - this.#left,
      total,
      unit: "steps",
      detail: item.name,
      secondsLeft,
    });
  }

  /** Hours of computing would be wasted on tracks that cannot be kept. */
  #checkRoom(): void {
    const { indexer, items } = this;
    const { directory, maxBytes } = indexer.store!;
    const needed = indexer.bytesFor(items.reduce((sum, { steps, failure }) => sum + (failure ? 0 : steps), 0)) ?? 0;
    if (indexer.overflow === 0 && (needed <= maxBytes || this.#left === 0)) return;
    const gigabytes = (bytes: number): number => Number((bytes / 1e9).toPrecision(3));
    throw new SurgkitError(
      "DISK_FULL",
      `The store is too small for these tracks: they take ${gigabytes(needed)} GB, and ${directory} may hold ` +
        `${gigabytes(maxBytes)} GB. Set SURGKIT_CACHE_GB to ${Math.ceil((1.1 * needed) / 1e9)} or more, and run this again.`,
    );
  }
}

/** Its own share first, and then the others' from the end, where their owners come last. */
function inTurn(items: readonly Item[], shard: Shard | undefined): Item[] {
  if (!shard) return [...items];
  checkInteger("The number of shards", shard.count, 1);
  checkInteger("A shard's index", shard.index, 0, shard.count - 1);
  const own = new Set(shareOf(items, shard));
  return [...own, ...items.filter((item) => !own.has(item)).reverse()];
}

/**
 * Makes the track of each recording that `paths` are or hold, and leaves it in the store for `indexRecording`. It
 * also suggests what to hide of each. It resumes, and processes that share a store compute nothing twice. A recording that cannot be read is listed under
 * `failed`, and does not stop the others.
 */
export async function indexRecordings(
  encoder: Encoder,
  paths: readonly string[],
  options: IndexRecordingsOptions = {},
): Promise<IndexResult> {
  const indexer = new Indexer(encoder, options);
  if (!indexer.store) throw invalidArgument("Tracks are made for the store, so cache cannot be false.");
  const found = await findRecordings(paths, options);
  const detector = await loadDetector(encoder, options.detector, options);
  const items = found.map((recording): Item => ({
    ...recording,
    steps: 0,
    computed: 0,
    left: 0,
    isDone: false,
    outside: [],
    masks: [],
  }));
  const [job, order] = [new IndexJob(indexer, items, options), inTurn(items, options.shard)];
  await job.survey();
  for (const waits of [false, true]) for (const item of order) await job.index(item, waits);
  for (const [done, item] of order.entries()) {
    options.onProgress?.({ stage: "Looking for what to hide", done, total: order.length, unit: "operations" });
    await job.suggest(item, detector);
  }
  return {
    encoder: encoder.id,
    every: indexer.every,
    recordings: items.flatMap(({ name, path, steps, computed, outside, masks, failure }) =>
      failure ? [] : { name, path, steps, computed, outside, masks },
    ),
    lookedOutside: detector !== undefined,
    caveat: caveatOf(detector),
    failed: items.flatMap(({ name, path, failure }) =>
      failure ? { name, path, code: failure.code, message: failure.message } : [],
    ),
    notices: [...job.notices],
  };
}
