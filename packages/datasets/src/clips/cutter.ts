import { join } from "node:path";
import { badData, digestJson, distinct, groupBy, inParallel } from "@surgkit/base/internal";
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
import type { ClipMetadata } from "./manifest.js";
import type { OutputNames } from "./names.js";
import type { BuildContext } from "./options.js";
import { isWorthCutting, paddingOf, type ClipSource, type PlannedClip, type Segment } from "./plan.js";
import { rounded, subsample } from "./sampling.js";
import { isUnreadable, skipOrThrow } from "./sources.js";

/** A clip that was cut: its path within the build, and how many frames it lost for being blank or beyond a blank one. */
interface CutClip {
  file: string;
  metadata: ClipMetadata;
  trimmed: number;
}

/** A clip, or why there is none. */
type Outcome = CutClip | "black or white" | "frames are damaged";

/** A planned clip, with its frames. */
interface CutJob {
  clip: PlannedClip;
  frames: FrameRef[];
  file: string;
}

interface Batch {
  source: ClipSource;
  recording: Recording;
  /** The indices of the frames that are allowed. */
  allowed: number[];
  jobs: CutJob[];
}

/** As many as one ffmpeg process takes. A killed build loses at most this many for each process. */
const BATCH_SIZE = 12;

function metadataOf({ clip: { segment }, frames }: CutJob, { width, height }: CutResult): ClipMetadata {
  const [first, last] = [frames[0]!, frames.at(-1)!];
  const padding = paddingOf(segment, frames.length);
  return {
    sourceSpan: { from: rounded(first.time), to: rounded(last.time + segment.sampling.interval) },
    sourceFrames: { first: first.index, last: last.index },
    frameSeconds: rounded(frames.length > 1 ? (last.time - first.time) / (frames.length - 1) : segment.sampling.step),
    fps: segment.sampling.fps,
    frames: frames.length + padding,
    padding,
    width,
    height,
  };
}

/** Of the whole range, with the frames that sampling skips, since one range is shorter to store than many. */
function provenanceOfRange({ frames }: CutJob, { recording, allowed }: Batch): Promise<Provenance> {
  const range = allowed.slice(countBelow(allowed, frames[0]!.index), countBelow(allowed, frames.at(-1)!.index) + 1);
  return provenanceOf(
    recording,
    range.map((index) => ({ index })),
  );
}

/** The longest stretch of `frames` that has none of `blank`, the earliest winning a tie. */
function longestUnblank(frames: readonly FrameRef[], blank: readonly number[]): FrameRef[] {
  const indices = new Set(blank);
  let [best, start] = [{ start: 0, end: 0 }, 0];
  for (const [i, { index }] of frames.entries()) {
    if (indices.has(index)) start = i + 1;
    else if (i + 1 - start > best.end - best.start) best = { start, end: i + 1 };
  }
  return frames.slice(best.start, best.end);
}

/** Turns planned clips into files, in parallel, and takes from the folder whatever an earlier run finished. */
export class Cutter {
  readonly outcomes = new Map<PlannedClip, Outcome>();
  /** How many files this run wrote. */
  written = 0;
  /** Files that an earlier run cut, and that are gone or spoilt. */
  readonly #lost = new Set<string>();

  constructor(
    private readonly folder: BuildFolder,
    readonly names: ReadonlyMap<ClipSource, OutputNames>,
    private readonly context: BuildContext,
  ) {}

  /** False if there was nothing new to cut. */
  async cut(clips: readonly PlannedClip[]): Promise<boolean> {
    const fresh = distinct(clips).filter((clip) => !this.outcomes.has(clip));
    const total = this.outcomes.size + fresh.length;
    await inParallel(this.#batches(fresh), this.context, async (batch, signal) => {
      await this.#cutBatch(batch, signal);
      this.context.onProgress?.({ stage: "Cutting clips", done: this.outcomes.size, total, unit: "clips" });
    });
    return fresh.length > 0;
  }

  /** Cuts again those of `clips` whose files are gone. This is left until last, as balancing may not want them. */
  async restore(clips: readonly PlannedClip[]): Promise<boolean> {
    const lost = clips.filter((clip) => this.#lost.has(this.resultOf(clip).file));
    for (const clip of lost) this.folder.forget(this.resultOf(clip).file);
    for (const clip of lost) this.outcomes.delete(clip);
    return this.cut(lost);
  }

  /** Of a clip that was cut, and gave a file. */
  resultOf(clip: PlannedClip): CutClip {
    return this.outcomes.get(clip) as CutClip;
  }

  /** Clips with the same frames get the same file. */
  #jobFor(clip: PlannedClip, frames: FrameRef[]): CutJob {
    const indices = frames.map(({ index }) => index);
    const name = `${String(indices[0]).padStart(6, "0")}-${digestJson([clip.segment.sampling.fps, indices]).slice(0, 8)}.mp4`;
    return { clip, frames, file: `${CLIPS}/${this.names.get(clip.segment.source)!.folder}/${name}` };
  }

  async #open(source: ClipSource): Promise<Recording> {
    if (source.recording) return source.recording;
    const recording = await openFootage(source.footage, { signal: this.context.signal });
    if ((await fingerprintOf(recording)) === source.fingerprint) return recording;
    throw badData(
      { file: source.footage.path },
      "It changed during the build.",
      "Run the build again, with --rebuild.",
    );
  }

  async *#batches(clips: readonly PlannedClip[]): AsyncGenerator<Batch, void> {
    const most = Math.min(BATCH_SIZE, Math.ceil(clips.length / this.context.jobs));
    for (const [source, own] of groupBy(clips, ({ segment }) => segment.source)) {
      const recording = await this.#open(source);
      const all = recording.sample(recording.frameCount);
      const allowed = all.map(({ index }) => index);
      const jobsOf = ([segment, planned]: [Segment, PlannedClip[]]): CutJob[] => {
        const frames = subsample(all.slice(segment.start, segment.end), segment.sampling);
        return planned.map((clip) => this.#jobFor(clip, frames.slice(clip.offset, clip.offset + clip.length)));
      };
      // Neighbours go together, since they share their decoding.
      const jobs = [...groupBy(own, ({ segment }) => segment)]
        .flatMap(jobsOf)
        .sort((a, b) => a.frames[0]!.index - b.frames[0]!.index);
      const files = [...groupBy(jobs, ({ file }) => file).values()];
      const size = Math.ceil(files.length / Math.ceil(files.length / most));
      for (let i = 0; i < files.length; i += size)
        yield { source, recording, allowed, jobs: files.slice(i, i + size).flat() };
    }
  }

  /** Blank frames show only in cutting. A clip that has some is cut again, as its longest stretch without any. */
  async #cutBatch(batch: Batch, signal: AbortSignal): Promise<void> {
    const results = await this.#write(batch, signal);
    const again: CutJob[] = [];
    for (const job of batch.jobs) {
      const { clip, frames, file } = job;
      const result = results.get(file);
      if (!result) this.outcomes.set(clip, "frames are damaged");
      else if (result.blankFrames.length === 0 || this.context.keepBlank) {
        const metadata = { ...metadataOf(job, result), ...(await provenanceOfRange(job, batch)) };
        this.outcomes.set(clip, { file, metadata, trimmed: clip.length - frames.length });
      } else {
        const clear = longestUnblank(frames, result.blankFrames);
        if (isWorthCutting(clip.segment, clear.length)) again.push(this.#jobFor(clip, clear));
        else this.outcomes.set(clip, "black or white");
      }
    }
    if (again.length > 0) await this.#cutBatch({ ...batch, jobs: again }, signal);
  }

  /** By file. One that is damaged, where the user asked to go on, is left out. */
  async #write({ source, recording, jobs }: Batch, signal: AbortSignal): Promise<Map<string, CutResult>> {
    const { shortSide, skipUnreadable } = this.context;
    const from = digestJson([source.fingerprint, shortSide]);
    const results = new Map<string, CutResult>();
    const pending: CutJob[] = [];
    for (const [file, job] of new Map(jobs.map((one) => [one.file, one]))) {
      const earlier = await this.folder.find(file, from);
      if (earlier) results.set(file, earlier);
      else pending.push(job);
      if (earlier?.isThere === false) this.#lost.add(file);
      else this.#lost.delete(file);
    }
    const attempt = async (group: readonly CutJob[]): Promise<void> => {
      const cuts = group.map(({ file, frames, clip: { segment } }) => ({
        path: join(this.folder.path, file),
        frames,
        fps: segment.sampling.fps,
        padding: paddingOf(segment, frames.length),
      }));
      try {
        for (const [i, result] of (await cutClips(recording, cuts, { shortSide, signal })).entries()) {
          await this.folder.record(group[i]!.file, { from, ...result });
          results.set(group[i]!.file, result);
          this.written++;
        }
      } catch (error) {
        if (group.length === 1 || !skipUnreadable || !isUnreadable(error)) skipOrThrow(error, this.context);
        else for (const job of group) await attempt([job]);
      }
    };
    await attempt(pending);
    return results;
  }
}
