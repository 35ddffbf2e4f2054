// Recordings that are open. Each use first checks that nothing has changed what they may show.
import { isDeepStrictEqual } from "node:util";
import { refuseWithdrawnClips } from "@surgkit/datasets";
import {
  fingerprintOf,
  listExclusions,
  openRecording,
  provenanceOf,
  readExclusions,
  sharesPlayerClock,
  whyWithdrawn,
  type FrameRef,
  type Provenance,
  type Recording,
  type RememberedExclusion,
} from "@surgkit/video";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { digest } from "../digest.js";
import { signatureOf, type Folder } from "../folder/folder.js";
import type { JobTask } from "../processes/protocol.js";
import { justChanged } from "../refusal.js";
import type { RecordingDetails } from "../schemas.js";
import { hiddenElsewhere } from "./elsewhere.js";
import { Rounds, SharedWork } from "./shared.js";

/** A preview is made a piece at a time as it plays, so that it starts at once anywhere in a long recording. */
const PIECE_SECONDS = 8;
/** How long it may go unnoticed that another manifest hides less. That it hides more is noticed at once. */
const RELIST_MILLISECONDS = 1000;
/** Listing takes longer the longer the recording, and is put off so that it takes no more than this share of a core. */
const RELIST_SHARE = 0.03;
/** Opening a video for the first time reads all of it. */
const OPENED_AT_ONCE = 4;
/** For one request, while the recording keeps changing. */
const MOST_OPENINGS = 5;
const PLAYABLE = /\.(mp4|m4v|mov|webm)$/i;

/** `sources` are real paths. */
export type Located = RecordingDetails & { path: string; sources: string[] };

export interface Opened {
  recording: Recording;
  located: Located;
  pieces: FrameRef[][];
  /** Its own, whether or not it exists. */
  manifest: string;
}

/** `key` changes with any of the recording's files, and any manifest beside them. */
type Found = Pick<Located, "path" | "sources"> & { key: string };
type Kept = Opened & { key: string; provenance: Provenance; listed: { all: RememberedExclusion[]; due: number } };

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

/** Whether the manifests of other copies, wherever they are, still hide what they did. */
async function isCurrent({ recording, provenance, listed }: Kept): Promise<boolean> {
  if (await whyWithdrawn(provenance)) return false;
  const begun = performance.now();
  if (begun < listed.due) return true;
  if (!isDeepStrictEqual(await listExclusions({ recording }), listed.all)) return false;
  listed.due = begun + Math.max(RELIST_MILLISECONDS, (performance.now() - begun) / RELIST_SHARE);
  return true;
}

export class OpenedRecordings {
  readonly #kept = new LRUCache<string, Kept>({ max: 32 });
  readonly #checks = new Rounds<{ found: Found; kept?: Kept }>();
  readonly #opening = new SharedWork<void>();
  readonly #limit = pLimit(OPENED_AT_ONCE);

  constructor(private readonly folder: Folder) {}

  /** It reports progress only if the recording must be opened. */
  async get(name: string, task: JobTask): Promise<Opened> {
    for (let tries = 0; ; tries++) {
      // Also after opening, which may have taken minutes, or have begun before this was asked for.
      const { found, kept } = await this.#checks.next(name, () => this.#check(name));
      if (kept) return kept;
      if (tries === MOST_OPENINGS) throw justChanged(name);
      task.onProgress({ stage: "Opening the recording", done: 0 });
      await this.#opening.join(found.key, task.signal, (shared) => this.#limit(() => this.#open(name, found, shared)));
    }
  }

  /** After a change of ours, which must show at once even where it hides less. */
  forget(): void {
    for (const { listed } of this.#kept.values()) listed.due = 0;
  }

  async #check(name: string): Promise<{ found: Found; kept?: Kept }> {
    const { path, sources, manifests } = await this.folder.locateRecording(name);
    await refuseWithdrawnClips(sources);
    const found = { path, sources, key: digest(name + (await signatureOf([...sources, ...manifests]))) };
    const kept = this.#kept.get(name);
    if (kept?.key === found.key && (await isCurrent(kept))) return { found, kept };
    return { found };
  }

  async #open(name: string, { path, sources, key }: Found, signal: AbortSignal): Promise<void> {
    // An id only samples the pictures, so a file that is written to also gets a new version.
    const files = await signatureOf(sources);
    const recording = await openRecording(path, { signal });
    const listed = { due: performance.now() + RELIST_MILLISECONDS, all: await listExclusions({ recording, signal }) };
    const own = await readExclusions(recording);
    const { exclude, masks, hidden, visible, hidesAnything, manifest } = own;
    const frames = recording.sample(recording.frameCount);
    const { fps, pieces } = planPreview(frames);
    const located = {
      ...{ recording: name, path, sources, exclude, masks, hidden, visible },
      version: digest(files + (await fingerprintOf(recording))),
      duration: recording.duration,
      direct: !hidesAnything && PLAYABLE.test(path) && (await sharesPlayerClock(recording)),
      preview: { fps, starts: pieces.map(([first]) => first!.time) },
      elsewhere: hiddenElsewhere(this.folder, own, fps),
      notices: recording.notices.map((notice) => this.folder.shorten(notice)),
    };
    const kept = {
      recording,
      located,
      pieces,
      manifest,
      key,
      listed,
      provenance: await provenanceOf(recording, frames),
    };
    this.#kept.set(name, kept);
  }
}
