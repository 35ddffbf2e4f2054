// A SigLIP 2 vector for each second of ten minutes of 1080p, beside PyAV with transformers. Each side is one whole process.
// SURGKIT_BENCH_SECONDS chooses another length.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { checkInteger } from "@surgkit/base/internal";
import { createEngine, setup } from "@surgkit/engine-torch";
import { DEFAULT_ENCODER } from "@surgkit/features";
import type { IndexResult } from "@surgkit/study";
import type { BenchResult } from "./benchmark.js";
import { CLIP_1080P, repeatClip, WITHOUT_1080P } from "./frames.js";
import { peerPython } from "./peer.js";
import { compareProcesses, inScratchFolder, measureProcess, measureSurgkit, type ProcessRun } from "./process.js";
import { showProgress } from "./progress.js";

const [CLIP_SECONDS, TRIAL_SECONDS] = [10, 20];

const python = async (script: string, ...args: string[]): Promise<ProcessRun> =>
  measureProcess([await peerPython(), "-B", join(import.meta.dirname, script), ...args]);

function checkCount(who: string, count: number, seconds: number): void {
  if (count !== seconds) throw new SurgkitError("ENGINE_FAILED", `${who} computed ${count} vectors, not ${seconds}.`);
}

/** The store must not hold the video before, and need not after. */
async function timeOurs(video: string, seconds: number): Promise<ProcessRun> {
  await measureSurgkit("purge", video);
  const run = await measureSurgkit("index", video);
  await measureSurgkit("purge", video);
  checkCount("surgkit", (JSON.parse(run.stdout) as IndexResult).recordings[0]!.computed, seconds);
  return run;
}

/** The peer gets the quicker of its two ways to the frames. */
async function quickerReading(video: string, seconds: number): Promise<string> {
  const trial = async (reading: string): Promise<number> =>
    (await python("frames.py", reading, video, `${Math.min(seconds, TRIAL_SECONDS)}`)).seconds;
  return (await trial("decoding")) <= (await trial("seeking")) ? "decoding" : "seeking";
}

export async function benchIndex(): Promise<BenchResult> {
  if (!existsSync(CLIP_1080P)) return WITHOUT_1080P;
  const wanted = Number(process.env.SURGKIT_BENCH_SECONDS || 600);
  checkInteger("SURGKIT_BENCH_SECONDS", wanted, 1);
  const repeats = Math.ceil(wanted / CLIP_SECONDS);
  const seconds = repeats * CLIP_SECONDS;
  await setup({ onProgress: showProgress });
  const { dtype } = await createEngine();
  return inScratchFolder(async (folder) => {
    const [video, still] = [join(folder, "long.mp4"), join(folder, "still.mp4")];
    await repeatClip(repeats, video);
    const job = { model: DEFAULT_ENCODER, dtype, video, reading: await quickerReading(video, seconds) };
    async function timePeer(count: number): Promise<ProcessRun> {
      const run = await python("index.py", JSON.stringify({ ...job, seconds: count, out: join(folder, "peer.npy") }));
      checkCount("transformers", Number(run.stdout), count);
      return run;
    }
    showProgress({ stage: "Fetching the weights, and filling the system's file cache" });
    await measureProcess(["ffmpeg", "-v", "error", "-i", video, "-frames:v", "1", still]);
    await timeOurs(still, 1);
    await timePeer(1);
    showProgress({ stage: `Timing surgkit index on ${seconds} s in ${dtype}` });
    const ours = await timeOurs(video, seconds);
    showProgress({ stage: `Timing transformers, with PyAV ${job.reading}` });
    return compareProcesses(ours, await timePeer(seconds), { time: 1.2, memory: 1 });
  });
}
