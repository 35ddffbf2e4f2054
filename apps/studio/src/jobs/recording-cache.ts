// Recordings that are open. Each use first checks that nothing has changed what they may show.
import { isDeepStrictEqual } from "node:util";
import { SharedWork } from "@surgkit/base/internal";
import { refuseWithdrawnClips } from "@surgkit/datasets";
import {
  fingerprintOf,
  openRecording,
  provenanceOf,
  readExclusions,
  sharesPlayerClock,
  whyWithdrawn,
  type FrameRef,
  type OwnExclusions,
  type Provenance,
  type Recording,
} from "@surgkit/video";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { justChanged } from "../api-error.js";
import { digest } from "../digest.js";
import { type Folder } from "../folder/folder.js";
import type { JobTask } from "../processes/protocol.js";
import type { RecordingDetails } from "../schemas.js";
import { signatureOf } from "../signature.js";
import { hiddenByOtherManifests } from "./other-manifests.js";
import { Coalescer } from "./coalescer.js";

/** A preview is made a piece at a time as it plays, so that it starts at once anywhere in a long recording. */
const PIECE_SECONDS = 8;
/** How long a lifted exclusion in another manifest may go unnoticed. A new one is noticed at once. */
const RELIST_MILLISECONDS = 1000;
/** Listing takes longer the longer the recording, and is put off so that it takes no more than this share of a core. */
const RELIST_SHARE = 0.03;
/** Opening a video for the first time reads all of it. */
const OPENED_AT_ONCE = 4;
/** For one request, while the recording keeps changing. */
const MOST_OPENINGS = 5;
const PLAYABLE = /\.(mp4|m4v|mov|webm)$/i;

/** `sources` are real paths. */
export type RecordingInfo = RecordingDetails & { path: string; sources: string[] };

export interface OpenRecording {
  recording: Recording;
  info: RecordingInfo;
  pieces: FrameRef[][];
  /** By a frame's index. Undefined for one that is excluded. */
  timeOf: (index: number) => number | undefined;
  /** Its own manifest's path, whether or not that exists. */
  manifest: string;
  /** Of all its allowed frames. */
  provenance: Provenance;
}

/** `key` changes with any of the recording's files, and any manifest beside them. */
type RecordingFiles = Pick<RecordingInfo, "path" | "sources"> & { key: string };
interface CacheEntry extends OpenRecording {
  key: string;
  /** The exclusions when it was opened, and when they are next compared with the present ones. */
  listed: { snapshot: unknown; due: number };
}

/** Pieces hold the allowed frames one after another, so gaps and excluded spans are passed over. */
function planPreview(frames: readonly FrameRef[]): { fps: number; pieces: FrameRef[][] } {
  const intervals = Float64Array.from(frames.slice(1), ({ time }, i) => time - frames[i]!.time).sort();
  const fps = Math.min(Math.max(Math.round(1 / (intervals[intervals.length >> 1] ?? 1)), 1), 240);
  const size = fps * PIECE_SECONDS;
  return {
    fps,
    pieces: Array.from({ length: Math.ceil(frames.length / size) }, (_, i) => frames.slice(i * size, (i + 1) * size)),
  };
}

/** Changes with the recording's own manifest, and with what any other hides of its footage. */
const snapshotOf = (own: OwnExclusions): unknown => [own, signatureOf([own.manifest])];

/** Whether the manifests of other copies, wherever they are, still hide what they did. */
async function isCurrent({ recording, provenance, listed }: CacheEntry): Promise<boolean> {
  if (await whyWithdrawn(provenance)) return false;
  const begun = performance.now();
  if (begun < listed.due) return true;
  if (!isDeepStrictEqual(snapshotOf(await readExclusions(recording)), listed.snapshot)) return false;
  listed.due = begun + Math.max(RELIST_MILLISECONDS, (performance.now() - begun) / RELIST_SHARE);
  return true;
}

export class RecordingCache {
  readonly #cache = new LRUCache<string, CacheEntry>({ max: 32 });
  readonly #checks = new Coalescer<{ files: RecordingFiles; cached?: CacheEntry }>();
  readonly #opening = new SharedWork<void>();
  readonly #limit = pLimit(OPENED_AT_ONCE);

  constructor(private readonly folder: Folder) {}

  /** It reports progress only if the recording must be opened. */
  async get(name: string, task: JobTask): Promise<OpenRecording> {
    for (let tries = 0; ; tries++) {
      // Also after opening, which may have taken minutes, or have begun before this was asked for.
      const { files, cached } = await this.#checks.next(name, () => this.#check(name));
      if (cached) return cached;
      if (tries === MOST_OPENINGS) throw justChanged(name);
      task.onProgress({ stage: "Opening the recording", done: 0 });
      await this.#opening.join(files.key, task.signal, (shared) => this.#limit(() => this.#open(name, files, shared)));
    }
  }

  /** Call it after the studio changes exclusions, so that even a lifted one shows at once. */
  forget(): void {
    for (const { listed } of this.#cache.values()) listed.due = 0;
  }

  async #check(name: string): Promise<{ files: RecordingFiles; cached?: CacheEntry }> {
    const { path, sources, manifests } = await this.folder.locateRecording(name);
    await refuseWithdrawnClips(sources);
    const files = { path, sources, key: digest(name + signatureOf([...sources, ...manifests])) };
    const cached = this.#cache.get(name);
    if (cached?.key === files.key && (await isCurrent(cached))) return { files, cached };
    return { files };
  }

  async #open(name: string, { path, sources, key }: RecordingFiles, signal: AbortSignal): Promise<void> {
    // An id only samples the pictures, so a file that is written to also gets a new version.
    const signature = signatureOf(sources);
    const recording = await openRecording(path, { signal });
    const due = performance.now() + RELIST_MILLISECONDS;
    const own = await readExclusions(recording);
    const listed = { due, snapshot: snapshotOf(own) };
    const { exclude, masks, hidden, visible, hidesAnything, manifest } = own;
    const frames = recording.sample(recording.frameCount);
    const { fps, pieces } = planPreview(frames);
    const info = {
      ...{ recording: name, path, sources, exclude, masks, hidden, visible },
      version: digest(signature + (await fingerprintOf(recording))),
      duration: recording.duration,
      direct: !hidesAnything && PLAYABLE.test(path) && (await sharesPlayerClock(recording)),
      preview: { fps, starts: pieces.map(([first]) => first!.time) },
      elsewhere: hiddenByOtherManifests(this.folder, own, fps),
      notices: recording.notices.map((notice) => this.folder.shorten(notice)),
    };
    const provenance = await provenanceOf(recording, frames);
    // Only the history needs this map, so it is made on first use.
    let times: Map<number, number> | undefined;
    const timeOf: OpenRecording["timeOf"] = (wanted) =>
      (times ??= new Map(pieces.flat().map(({ index, time }) => [index, time]))).get(wanted);
    this.#cache.set(name, { recording, info, pieces, timeOf, manifest, key, listed, provenance });
  }
}
