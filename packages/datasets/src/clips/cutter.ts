import { join } from "node:path";
import { badData, digestJson, groupBy, inParallel } from "@surgkit/base/internal";
import {
  cutClips,
  fingerprintOf,
  provenanceOf,
  type CutResult,
  type FrameRef,
  type Provenance,
  type Recording,
} from "@surgkit/video";
import { countBelow } from "@surgkit/video/internal";
import { openFootage } from "../records/footage.js";
import { CLIPS, type BuildFolder } from "./folder.js";
import type { Footprint } from "./manifest.js";
import type { Names } from "./names.js";
import type { Context } from "./options.js";
import { rounded, thin } from "./sampling.js";
import { isWorthCutting, longestClear, paddingOf, type Piece } from "./plan.js";
import { isUnreadable, skipOrThrow, type Reel } from "./sources.js";
import type { Run } from "./segmenter.js";

/** A piece's clip: its path within the build, and how many frames it lost for being blank or beyond a blank one. */
interface Cut {
  file: string;
  footprint: Footprint;
  trimmed: number;
}

/** A clip, or why there is none. */
type Outcome = Cut | "black or white" | "frames are damaged";

/** A piece, with its frames. */
interface Take {
  piece: Piece;
  frames: FrameRef[];
  file: string;
}

interface Batch {
  reel: Reel;
  recording: Recording;
  /** The indices of the frames that are allowed. */
  allowed: number[];
  takes: Take[];
}

/** As many as one ffmpeg process takes. A killed build loses at most this many for each job. */
const BATCH_SIZE = 12;

function footprintOf({ piece: { run }, frames }: Take, { width, height }: CutResult): Footprint {
  const [first, last] = [frames[0]!, frames.at(-1)!];
  const padding = paddingOf(run, frames.length);
  return {
    sourceSpan: { from: rounded(first.time), to: rounded(last.time + run.pace.interval) },
    sourceFrames: { first: first.index, last: last.index },
    frameSeconds: rounded(frames.length > 1 ? (last.time - first.time) / (frames.length - 1) : run.pace.step),
    fps: run.pace.fps,
    frames: frames.length + padding,
    padding,
    width,
    height,
  };
}

/** Takes in the frames that the clip's pace passes over, which keeps a row short. */
function stretchOf({ frames }: Take, { recording, allowed }: Batch): Promise<Provenance> {
  const stretch = allowed.slice(countBelow(allowed, frames[0]!.index), countBelow(allowed, frames.at(-1)!.index) + 1);
  return provenanceOf(
    recording,
    stretch.map((index) => ({ index })),
  );
}

/** Turns pieces into files, in parallel, and takes from the folder whatever an earlier run finished. */
export class Cutter {
  readonly outcomes = new Map<Piece, Outcome>();
  /** How many files this run wrote. */
  written = 0;
  /** Files that an earlier run cut, and that are gone or spoilt. */
  readonly #lost = new Set<string>();

  constructor(
    private readonly folder: BuildFolder,
    private readonly names: ReadonlyMap<Reel, Names>,
    private readonly context: Context,
  ) {}

  /** False if there was nothing new to cut. */
  async cut(pieces: readonly Piece[]): Promise<boolean> {
    const fresh = [...new Set(pieces)].filter((piece) => !this.outcomes.has(piece));
    const total = this.outcomes.size + fresh.length;
    await inParallel(this.#batches(fresh), this.context, async (batch, signal) => {
      await this.#settle(batch, signal);
      this.context.onProgress?.({ stage: "Cutting clips", done: this.outcomes.size, total, unit: "clips" });
    });
    return fresh.length > 0;
  }

  /** Cuts again those of `pieces` whose files are gone. This is left until last, as balancing may not want them. */
  async restore(pieces: readonly Piece[]): Promise<boolean> {
    const lost = pieces.filter((piece) => this.#lost.has(this.clipOf(piece).file));
    for (const piece of lost) this.folder.forget(this.clipOf(piece).file);
    for (const piece of lost) this.outcomes.delete(piece);
    return this.cut(lost);
  }

  /** Of a piece that was cut, and gave a clip. */
  clipOf(piece: Piece): Cut {
    return this.outcomes.get(piece) as Cut;
  }

  /** Pieces with the same frames get the same file. */
  #take(piece: Piece, frames: FrameRef[]): Take {
    const indices = frames.map(({ index }) => index);
    const name = `${String(indices[0]).padStart(6, "0")}-${digestJson([piece.run.pace.fps, indices]).slice(0, 8)}.mp4`;
    return { piece, frames, file: `${CLIPS}/${this.names.get(piece.run.reel)!.folder}/${name}` };
  }

  async #open(reel: Reel): Promise<Recording> {
    if (reel.recording) return reel.recording;
    const recording = await openFootage(reel.footage, { signal: this.context.signal });
    if ((await fingerprintOf(recording)) === reel.fingerprint) return recording;
    throw badData({ file: reel.footage.path }, "It changed during the build.", "Run the build again, with --rebuild.");
  }

  async *#batches(pieces: readonly Piece[]): AsyncGenerator<Batch, void> {
    const most = Math.min(BATCH_SIZE, Math.ceil(pieces.length / this.context.jobs));
    for (const [reel, own] of groupBy(pieces, ({ run }) => run.reel)) {
      const recording = await this.#open(reel);
      const all = recording.sample(recording.frameCount);
      const allowed = all.map(({ index }) => index);
      const takesOf = ([run, shares]: [Run, Piece[]]): Take[] => {
        const frames = thin(all.slice(run.start, run.end), run.pace);
        return shares.map((piece) => this.#take(piece, frames.slice(piece.offset, piece.offset + piece.length)));
      };
      // Neighbours go together, since they share their decoding.
      const takes = [...groupBy(own, ({ run }) => run)]
        .flatMap(takesOf)
        .sort((a, b) => a.frames[0]!.index - b.frames[0]!.index);
      const files = [...groupBy(takes, ({ file }) => file).values()];
      const size = Math.ceil(files.length / Math.ceil(files.length / most));
      for (let i = 0; i < files.length; i += size)
        yield { reel, recording, allowed, takes: files.slice(i, i + size).flat() };
    }
  }

  /** Blank frames show only in cutting. A clip that has some is cut again, as its longest stretch without any. */
  async #settle(batch: Batch, signal: AbortSignal): Promise<void> {
    const results = await this.#write(batch, signal);
    const again: Take[] = [];
    for (const take of batch.takes) {
      const { piece, frames, file } = take;
      const result = results.get(file);
      if (!result) this.outcomes.set(piece, "frames are damaged");
      else if (result.blankFrames.length === 0 || this.context.keepBlank) {
        const footprint = { ...footprintOf(take, result), ...(await stretchOf(take, batch)) };
        this.outcomes.set(piece, { file, footprint, trimmed: piece.length - frames.length });
      } else {
        const clear = longestClear(frames, result.blankFrames);
        if (isWorthCutting(piece.run, clear.length)) again.push(this.#take(piece, clear));
        else this.outcomes.set(piece, "black or white");
      }
    }
    if (again.length > 0) await this.#settle({ ...batch, takes: again }, signal);
  }

  /** By file. One that is damaged, where the user asked to go on, is left out. */
  async #write({ reel, recording, takes }: Batch, signal: AbortSignal): Promise<Map<string, CutResult>> {
    const { shortSide, skipUnreadable } = this.context;
    const from = digestJson([reel.fingerprint, shortSide]);
    const results = new Map<string, CutResult>();
    const pending: Take[] = [];
    for (const [file, take] of new Map(takes.map((one) => [one.file, one]))) {
      const made = await this.folder.find(file, from);
      if (made) results.set(file, made);
      else pending.push(take);
      if (made?.isThere === false) this.#lost.add(file);
      else this.#lost.delete(file);
    }
    const attempt = async (group: readonly Take[]): Promise<void> => {
      const cuts = group.map(({ file, frames, piece: { run } }) => {
        return {
          path: join(this.folder.path, file),
          frames,
          fps: run.pace.fps,
          padding: paddingOf(run, frames.length),
        };
      });
      try {
        for (const [i, result] of (await cutClips(recording, cuts, { shortSide, signal })).entries()) {
          await this.folder.record(group[i]!.file, { from, ...result });
          results.set(group[i]!.file, result);
          this.written++;
        }
      } catch (error) {
        if (group.length === 1 || !skipUnreadable || !isUnreadable(error)) skipOrThrow(error, this.context);
        else for (const take of group) await attempt([take]);
      }
    };
    await attempt(pending);
    return results;
  }
}
