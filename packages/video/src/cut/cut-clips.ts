import { resolve } from "node:path";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { checkInteger, distinct, hasCode, invalidArgument } from "@surgkit/base/internal";
import { originsBox } from "../derived/embedded.js";
import { WithdrawalGuard } from "../derived/guard.js";
import { originsIn, registerLocations } from "../derived/provenance.js";
import { MAX_SIDE } from "../image/image.js";
import { canonical } from "../manifest/finder.js";
import type { Part } from "../part.js";
import { internalsOf, type Frame, type FrameRef, type OpenedRecording, type Recording } from "../recording.js";
import { encode, keysOf, UnusableInput, type CutResult, type Output, type Settings } from "./encoder.js";
import { decodedInput, directInput } from "./inputs.js";

/** One clip to write. */
export interface Cut {
  /** It must end in `.mp4`. */
  path: string;
  /** In ascending order. Each becomes one frame of the clip, and no other frame does. */
  frames: readonly Pick<FrameRef, "index">[];
  /** The rate that the clip plays at. */
  fps: number;
  /** How many more times the last frame is shown. The default is 0. */
  padding?: number;
}

export interface CutOptions extends TaskOptions {
  /** An even number of pixels, 320 by default. The other side keeps the shape, to the nearest even number. */
  shortSide?: number;
}

interface Job extends Output {
  /** Absent if the frames come from several. */
  part: Part | undefined;
}

/** Each clip has an encoder of its own, of about 20 MB. */
const MAX_CLIPS_A_PASS = 12;

async function jobsFor(opened: OpenedRecording, cuts: readonly Cut[]): Promise<Job[]> {
  const taken = new Set(await Promise.all(opened.sources.map(canonical)));
  const jobs: Job[] = [];
  for (const { path, frames, fps, padding = 0 } of cuts) {
    const keys = frames.map(({ index }) => index);
    const refuse = (problem: string): SurgkitError => invalidArgument(`Cannot cut ${path}: ${problem}`);
    if (!/\.mp4$/i.test(path)) throw refuse('clips are MP4 files, so the name must end in ".mp4".');
    if (taken.has(await canonical(path))) throw refuse("that is the recording, or another clip. Choose another name.");
    if (!(fps >= 1 && fps <= 240)) throw refuse(`fps must be from 1 to 240, not ${fps}.`);
    if (keys.length === 0 || keys.some((key, i) => key <= (keys[i - 1] ?? -Infinity))) {
      throw refuse("give at least one frame, in ascending order and each once.");
    }
    checkInteger("A clip's padding", padding, 0, 100_000);
    const parts = distinct(keys.map((index) => opened.locate(index).part));
    taken.add(resolve(path));
    const origins = originsIn(opened, frames);
    const trailer = (): Promise<Buffer> =>
      new WithdrawalGuard(opened.path).check(origins).then(() => originsBox(origins));
    jobs.push({ path, keys, fps, padding, trailer, part: parts.length === 1 ? parts[0] : undefined });
  }
  return jobs;
}

function groupIntoPasses(jobs: readonly Job[]): Job[][] {
  const passes: Job[][] = [];
  for (const job of jobs.toSorted((a, b) => a.keys[0]! - b.keys[0]!)) {
    const pass = passes.at(-1) ?? [];
    if (job.part && job.part === pass[0]?.part && pass.length < MAX_CLIPS_A_PASS) pass.push(job);
    else passes.push([job]);
  }
  return passes;
}

async function cutDecoded(opened: OpenedRecording, job: Job, settings: Settings): Promise<CutResult[]> {
  const frames = opened.frames(opened.at(job.keys), { signal: settings.signal });
  try {
    const first = (await frames.next()).value as Frame;
    return await encode(decodedInput(opened.locate(first.index).part, first, frames), [job], settings);
  } catch (error) {
    if (!(error instanceof UnusableInput)) throw error;
    throw new SurgkitError("WRITE_FAILED", `Cannot write ${job.path}: ffmpeg lost frames. Try another release of it.`);
  } finally {
    await frames.return();
  }
}

/** Whatever goes wrong on the fast way is narrowed to one clip, and then mended or explained by the ordinary reader. */
async function cutPass(opened: OpenedRecording, jobs: readonly Job[], settings: Settings): Promise<CutResult[]> {
  const { part } = jobs[0]!;
  if (part) {
    try {
      const positions = keysOf(jobs).map((index) => part.positionOf(index)!);
      return await encode(await directInput(part, positions, settings), jobs, settings);
    } catch (error) {
      if (!(error instanceof UnusableInput || hasCode(error, "WRITE_FAILED"))) throw error;
    }
  }
  if (jobs.length === 1) return cutDecoded(opened, jobs[0]!, settings);
  const early = await cutPass(opened, jobs.slice(0, jobs.length >> 1), settings);
  return [...early, ...(await cutPass(opened, jobs.slice(jobs.length >> 1), settings))];
}

/**
 * Writes H.264 clips (`veryfast`, CRF 20, 4:2:0, a keyframe at least every 60 frames) of exactly the given frames, with
 * the recording's rotation, pixel aspect, crop and masks applied. A clip has no sound, and no metadata but its source's
 * id and pictures. Each file appears whole or not at all, and an excluded frame is refused. Up to 12 neighbouring clips
 * share one decoding, so give them in one call. Masked folders and clips that cross two files are slower.
 */
export async function cutClips(
  recording: Recording,
  cuts: readonly Cut[],
  options: CutOptions = {},
): Promise<CutResult[]> {
  const { shortSide = 320, signal, onProgress } = options;
  checkInteger("The short side", shortSide, 16, MAX_SIDE);
  if (shortSide % 2 !== 0) throw invalidArgument(`The short side must be even, not ${shortSide}.`);
  const opened = internalsOf(recording);
  const jobs = await jobsFor(opened, cuts);
  await registerLocations(opened);
  const results = new Map<Job, CutResult>();
  for (const pass of groupIntoPasses(jobs)) {
    for (const [i, clip] of (await cutPass(opened, pass, { shortSide, signal })).entries()) results.set(pass[i]!, clip);
    onProgress?.({ stage: "Cutting clips", done: results.size, total: jobs.length, unit: "clips" });
  }
  return jobs.map((job) => results.get(job)!);
}
