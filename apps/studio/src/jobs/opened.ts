// Recordings that are open, and the folder of what has been made from each.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import {
  fingerprintOf,
  openRecording,
  readExclusions,
  sharesPlayerClock,
  type FrameRef,
  type Recording,
} from "@surgkit/video";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import writeFileAtomic from "write-file-atomic";
import { signatureOf, type Folder } from "../folder/folder.js";
import { justChanged } from "../refusal.js";
import type { RecordingDetails } from "../schemas.js";
import { SharedWork } from "./shared.js";

/** A preview is made a piece at a time as it plays, so that it starts at once anywhere in a long recording. */
const PIECE_SECONDS = 8;
/** How long a manifest that is edited by hand may go unnoticed. */
const RECHECK_MILLISECONDS = 100;
/** Opening a video reads its whole index. */
const OPENED_AT_ONCE = 4;
const PLAYABLE = /\.(mp4|m4v|mov|webm)$/i;

/** `sources` are real paths. `cache` is a folder for this version of the recording. */
export type Located = RecordingDetails & { path: string; sources: string[]; cache: string };

export interface Opened {
  recording: Recording;
  located: Located;
  pieces: FrameRef[][];
  /** Aborts when a purge begins, after which nothing may be made from this. */
  retired: AbortSignal;
}

/** `key` changes with any of the recording's files. */
type Found = Pick<Located, "path" | "sources"> & { key: string };

const digest = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 24);
const entriesOf = async (folder: string): Promise<string[]> =>
  existsSync(folder) ? (await readdir(folder)).map((name) => join(folder, name)) : [];

/** Pieces hold the allowed frames one after another, so gaps and excluded spans are passed over. */
function planPreview(recording: Recording): { fps: number; pieces: FrameRef[][] } {
  const frames = recording.sample(recording.frameCount);
  const intervals = Float64Array.from(frames.slice(1), ({ time }, i) => time - frames[i]!.time).sort();
  const fps = Math.min(Math.max(Math.round(1 / (intervals[intervals.length >> 1] ?? 1)), 1), 240);
  const size = fps * PIECE_SECONDS;
  return {
    fps,
    pieces: Array.from({ length: Math.ceil(frames.length / size) }, (_, i) => frames.slice(i * size, (i + 1) * size)),
  };
}

export class OpenedRecordings {
  readonly #recent = new LRUCache<string, Promise<Found>>({ max: 1000, ttl: RECHECK_MILLISECONDS });
  readonly #bySignature = new LRUCache<string, Opened>({ max: 32 });
  readonly #opening = new SharedWork<Opened>();
  readonly #limit = pLimit(OPENED_AT_ONCE);
  /** By source, for all that was opened from it since its last purge. */
  readonly #retirements = new Map<string, AbortController>();
  /** So that no folder is made in the cache while a purge runs. */
  readonly #inTurn = pLimit(1);

  constructor(
    private readonly folder: Folder,
    private readonly cache: string,
  ) {}

  async get(name: string, signal: AbortSignal, { fresh = false } = {}): Promise<Opened> {
    const finding = (fresh ? undefined : this.#recent.get(name)) ?? this.#find(name);
    this.#recent.set(name, finding, { noUpdateTTL: !fresh });
    const found = await finding;
    const known = this.#bySignature.get(found.key);
    if (known && !known.retired.aborted && existsSync(known.located.cache)) return known;
    const opened = await this.#opening.join(found.key, signal, (shared) =>
      this.#limit(() => this.#open(name, found, shared)),
    );
    return opened.retired.aborted ? this.get(name, signal, { fresh: true }) : opened;
  }

  /** Retires every recording that reads one of `sources` and, once `writers` have ended, removes all that was made from it. */
  purge(sources: readonly string[], writers: readonly Promise<unknown>[]): Promise<void> {
    this.#recent.clear();
    for (const source of sources) {
      this.#retirements.get(source)?.abort(justChanged());
      this.#retirements.delete(source);
    }
    return this.#inTurn(async () => {
      await Promise.allSettled(writers);
      for (const home of await entriesOf(this.cache)) {
        const own = await readFile(join(home, "sources"), "utf8").catch(() => undefined);
        const shared = own?.split("\0").some((name) => sources.includes(join(this.folder.root, name))) ?? true;
        if (shared) await rm(home, { recursive: true, force: true, maxRetries: 3 });
      }
    });
  }

  async #find(name: string): Promise<Found> {
    const { path, sources, manifests } = await this.folder.locateRecording(name);
    return { path, sources, key: digest(name + (await signatureOf([...sources, ...manifests]))) };
  }

  #retirementOf(source: string): AbortSignal {
    if (!this.#retirements.has(source)) this.#retirements.set(source, new AbortController());
    return this.#retirements.get(source)!.signal;
  }

  async #open(name: string, { path, sources, key }: Found, signal: AbortSignal): Promise<Opened> {
    // Taken before the manifests are read, so that no change to them is missed.
    const retired = AbortSignal.any(sources.map((source) => this.#retirementOf(source)));
    const recording = await openRecording(path, { signal });
    const [{ exclude, masks, hidden, visible, hidesAnything }, version] = await Promise.all([
      readExclusions(recording),
      fingerprintOf(recording).then(digest),
    ]);
    const home = join(this.cache, digest(this.folder.nameOf(path)!));
    const cache = join(home, version);
    await this.#inTurn(async () => {
      if (retired.aborted) return;
      for (const stale of await entriesOf(home))
        if (stale !== cache && !stale.includes("sources", home.length))
          await rm(stale, { recursive: true, force: true });
      await mkdir(cache, { recursive: true });
      await writeFileAtomic(join(home, "sources"), sources.map((source) => this.folder.nameOf(source)).join("\0"), {
        fsync: false,
      });
    });

    const { fps, pieces } = planPreview(recording);
    const located = {
      ...{ recording: name, path, sources, cache, version, exclude, masks, hidden, visible },
      duration: recording.duration,
      direct: !hidesAnything && PLAYABLE.test(path) && (await sharesPlayerClock(recording)),
      preview: { fps, starts: pieces.map(([first]) => first!.time) },
      notices: recording.notices.map((notice) => this.folder.shorten(notice)),
    };
    const opened = { recording, located, pieces, retired };
    this.#bySignature.set(key, opened);
    return opened;
  }
}
