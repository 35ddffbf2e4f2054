// What it costs to know footage: the id of a 20 GB MP4, and a second answer about frames that are in the store.
import { existsSync } from "node:fs";
import { readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { identifyRecording } from "@surgkit/video";
import { CLI, REAL_DATA } from "../workspace.js";
import { joinResults, type BenchResult } from "./benchmark.js";
import { findClip, JOB, warmUp, WITHOUT_CLIP } from "./first-answer.js";
import { seconds } from "./measure.js";
import { inScratchFolder, measureProcess } from "./process.js";
import { showProgress } from "./progress.js";

const REPEATED = "clips/autolaparo-zoom-in-1080p.mp4";
const BYTES = 20e9;

const failure = (message: string): SurgkitError => new SurgkitError("ENGINE_FAILED", message);

async function benchId(folder: string): Promise<BenchResult> {
  const clip = join(REAL_DATA, REPEATED);
  if (!existsSync(clip))
    return { cases: [], skipped: [{ name: "time", reason: `SURGKIT_TEST_DATA has no ${REPEATED}` }] };
  const repeat = async (name: string, times: number): Promise<string> => {
    const copying = ["-stream_loop", `${times - 1}`, "-i", clip, "-map", "0:v", "-c", "copy", join(folder, name)];
    await measureProcess(["ffmpeg", "-v", "error", ...copying]);
    return join(folder, name);
  };
  showProgress({ stage: "Making 20 GB of video" });
  const sample = await repeat("sample.mp4", 10);
  const video = await repeat("long.mp4", Math.ceil((10.1 * BYTES) / (await stat(sample)).size));
  await measureProcess(["sync", video]);
  // Where dd can, it drops the file from the system's cache, so that the disk is timed too.
  await measureProcess(["dd", `if=${video}`, "iflag=nocache", "count=0"]).catch(() => undefined);
  let id = "";
  const ours = 1000 * (await seconds(async () => ({ id } = await identifyRecording(video))));
  if (id === (await identifyRecording(sample)).id) throw failure("Two recordings that begin alike have one id.");
  return { cases: [{ name: "time", ours, peer: 1000, unit: "ms", target: 1 }], skipped: [] };
}

/** Loaded first in a process, this adds a byte to `log` for each reader of video that the process opens. */
const countingReaders = (log: string): string => `import { appendFileSync } from "node:fs";
import { Readers } from ${JSON.stringify(new URL("libav/reader.js", import.meta.resolve("@surgkit/video")).href)};
const { open } = Readers.prototype;
Readers.prototype.open = function (demuxing) {
  appendFileSync(${JSON.stringify(log)}, ".");
  return open.call(this, demuxing);
};`;

async function benchSecondAnswer(folder: string): Promise<BenchResult> {
  const clip = findClip();
  if (!clip) return WITHOUT_CLIP;
  const [counter, log, video] = [join(folder, "count.mjs"), join(folder, "starts"), join(folder, "case.mp4")];
  await warmUp(clip, []);
  await writeFile(counter, countingReaders(log));
  await writeFile(video, await readFile(clip));
  const env = { SURGKIT_HOME: join(folder, "home") };
  await measureProcess([process.execPath, CLI, "purge", video], env);
  const ask = async (): Promise<{ seconds: number; starts: number }> => {
    await writeFile(log, "");
    const job = [
      video,
      JOB.question,
      "--model",
      JOB.model,
      "--frames",
      `${JOB.frames}`,
      "--max-tokens",
      `${JOB.tokens}`,
    ];
    const { seconds } = await measureProcess([process.execPath, "--import", counter, CLI, "ask", ...job], env);
    return { seconds, starts: (await stat(log)).size };
  };
  showProgress({ stage: "Asking twice" });
  const [first, second] = [await ask(), await ask()];
  if (first.starts === 0 || second.starts > 0)
    throw failure(`The first answer started ${first.starts} decoders, and the second ${second.starts}.`);
  return {
    cases: [
      { name: "time", ours: second.seconds, peer: first.seconds, unit: "s", target: 0 },
      { name: "decoders", ours: second.starts, peer: first.starts, unit: "readers", target: 0 },
    ],
    skipped: [],
  };
}

export const benchFootage = async (): Promise<BenchResult> =>
  joinResults({ id: await inScratchFolder(benchId), "second ask": await inScratchFolder(benchSecondAnswer) });
