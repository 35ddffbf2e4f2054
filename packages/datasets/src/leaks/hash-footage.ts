// Decodes footage into perceptual hashes.
import { readdir, realpath } from "node:fs/promises";
import { dirname } from "node:path";
import { getOrInsert } from "@surgkit/base/internal";
import { listExclusions, openRecording, type RgbImage } from "@surgkit/video";
import { openVideoFile, readImage } from "@surgkit/video/internal";
import { isImage, type Media } from "./media.js";
import { hammingDistance, HASH_WORDS, perceptualHash } from "./perceptual-hash.js";

/** The distinct frames of one file or folder. */
export interface FrameHashes {
  /** `HASH_WORDS` for each frame. */
  hashes: Int32Array;
  /** Seconds. Absent for a still image. */
  times?: number[];
  /** Whether each frame is a picture that stands still for a part of the recording, as a recorder's menu does. */
  frozen: boolean[];
}

interface Frames {
  times: ArrayLike<number>;
  read(positions: readonly number[]): AsyncIterable<RgbImage>;
}

const HASHES_A_SECOND = 4;
/** Footage this short is hashed whole, since the two strides might not meet in it. */
const FEW_FRAMES = 64;
/** Bits. A frame this near to the one before adds nothing. */
const UNCHANGED = 6;

/**
 * The sides take every nth and every (n + 1)th frame. Like a vernier's scales, these meet on the same frame within
 * n (n + 1) frames, wherever a copy was trimmed.
 */
function positionsIn(times: ArrayLike<number>, side: "train" | "test"): number[] {
  const gaps = Float64Array.from({ length: times.length - 1 }, (_, i) => times[i + 1]! - times[i]!).sort();
  const rate = times.length > FEW_FRAMES ? Math.min(120, Math.round(1 / gaps[gaps.length >> 1]!)) : 0;
  const stride = Math.max(1, Math.floor(rate / HASHES_A_SECOND) + Number(side === "train"));
  return Array.from({ length: Math.ceil(times.length / stride) }, (_, i) => i * stride);
}

export class FootageHasher {
  readonly #hasManifests = new Map<string, Promise<boolean>>();
  /** The ids of footage whose exclusions follow it. */
  #hidden: Promise<Set<string>> | undefined;

  async hash(media: Media, side: "train" | "test", signal: AbortSignal): Promise<FrameHashes> {
    if (isImage(media)) {
      const hash = perceptualHash(await readImage(media.path, signal));
      return { hashes: hash ?? new Int32Array(), frozen: hash ? [false] : [] };
    }
    const frames = await this.#open(media, signal);
    const positions = positionsIn(frames.times, side);
    const runs: { hash: Int32Array; time: number; length: number }[] = [];
    let [taken, seen] = [0, 0];
    for await (const image of frames.read(positions)) {
      const [hash, time, last] = [perceptualHash(image), frames.times[positions[taken++]!]!, runs.at(-1)];
      if (!hash) continue;
      seen++;
      if (last && hammingDistance(last.hash, 0, hash, 0) <= UNCHANGED) last.length++;
      else runs.push({ hash, time, length: 1 });
    }
    const hashes = new Int32Array(runs.length * HASH_WORDS);
    for (const [i, { hash }] of runs.entries()) hashes.set(hash, i * HASH_WORDS);
    const frozen = runs.map(({ length }) => length > 1 && length <= seen / 2);
    return { hashes, times: runs.map(({ time }) => time), frozen };
  }

  /** `openRecording` lists a file's folder to find its manifests, which for a folder of clips would be quadratic. */
  async #open({ path, kind }: Media, signal: AbortSignal): Promise<Frames> {
    if (
      kind === "file" &&
      !(await this.#besideManifests(path)) &&
      !(await this.#besideManifests(await realpath(path)))
    ) {
      const source = await openVideoFile(path, { signal });
      const hidden = await (this.#hidden ??= listExclusions().then(
        (all) => new Set(all.map(({ footage }) => footage)),
      ));
      if (![source, ...source.origins].some(({ id }) => hidden.has(id)))
        return { times: source.times, read: (positions) => source.read(positions, signal) };
    }
    const recording = await openRecording(path, { signal });
    const refs = recording.sample(recording.frameCount);
    return {
      times: refs.map(({ time }) => time),
      read: (positions) =>
        recording.frames(
          positions.map((position) => refs[position]!),
          { signal },
        ),
    };
  }

  async #besideManifests(path: string): Promise<boolean> {
    if (/\.json$/i.test(path)) return true;
    const folder = dirname(path);
    return getOrInsert(this.#hasManifests, folder, () =>
      readdir(folder).then(
        (names) => names.some((name) => /\.surgkit\.json$/i.test(name)),
        () => true,
      ),
    );
  }
}
