// Decodes footage into looks.
import { readdir, realpath } from "node:fs/promises";
import { dirname } from "node:path";
import { listExclusions, openRecording, type RgbImage } from "@surgkit/video";
import { IMAGE_EXTENSION, openVideoFile, readImage } from "@surgkit/video/internal";
import { distance, lookOf, WORDS } from "./perceptual-hash.js";
import type { Place } from "./samples.js";

/** What one place shows. */
export interface Looks {
  /** `WORDS` for each look. */
  hashes: Int32Array;
  /** Seconds. Absent for a still image. */
  times?: number[];
  /** Whether each look is a picture that stands still for a part of the recording, as a recorder's menu does. */
  held: boolean[];
}

interface Frames {
  times: ArrayLike<number>;
  read(positions: readonly number[]): AsyncIterable<RgbImage>;
}

const LOOKS_A_SECOND = 4;
/** Footage this short is looked at whole, since the two strides might not meet in it. */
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
  const stride = Math.max(1, Math.floor(rate / LOOKS_A_SECOND) + Number(side === "train"));
  return Array.from({ length: Math.ceil(times.length / stride) }, (_, i) => i * stride);
}

export class Watcher {
  readonly #hasManifests = new Map<string, Promise<boolean>>();
  /** The ids of footage whose exclusions follow it. */
  #hidden: Promise<Set<string>> | undefined;

  async looksOf(place: Place, side: "train" | "test", signal: AbortSignal): Promise<Looks> {
    if (place.kind === "file" && IMAGE_EXTENSION.test(place.path)) {
      const look = lookOf(await readImage(place.path, signal));
      return { hashes: look ?? new Int32Array(), held: look ? [false] : [] };
    }
    const frames = await this.#open(place, signal);
    const positions = positionsIn(frames.times, side);
    const runs: { look: Int32Array; time: number; length: number }[] = [];
    let [taken, seen] = [0, 0];
    for await (const image of frames.read(positions)) {
      const [look, time, last] = [lookOf(image), frames.times[positions[taken++]!]!, runs.at(-1)];
      if (!look) continue;
      seen++;
      if (last && distance(last.look, 0, look, 0) <= UNCHANGED) last.length++;
      else runs.push({ look, time, length: 1 });
    }
    const hashes = new Int32Array(runs.length * WORDS);
    for (const [i, { look }] of runs.entries()) hashes.set(look, i * WORDS);
    const held = runs.map(({ length }) => length > 1 && length <= seen / 2);
    return { hashes, times: runs.map(({ time }) => time), held };
  }

  /** `openRecording` lists a file's folder to find its manifests, which for a folder of clips would be quadratic. */
  async #open({ path, kind }: Place, signal: AbortSignal): Promise<Frames> {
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
    const known =
      this.#hasManifests.get(folder) ??
      readdir(folder).then(
        (names) => names.some((name) => /\.surgkit\.json$/i.test(name)),
        () => true,
      );
    this.#hasManifests.set(folder, known);
    return known;
  }
}
