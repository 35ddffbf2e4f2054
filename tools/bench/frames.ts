// 64 frames from two hours of 1080p, beside the faster of decord and PyAV. Each side is one whole process.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { REAL_DATA } from "../workspace.js";
import type { BenchResult } from "./benchmark.js";
import { HAS_DECORD, peerPython } from "./peer.js";
import { compareProcesses, inScratchFolder, measureProcess, type ProcessRun } from "./process.js";
import { showProgress } from "./progress.js";

/** 10 s, which is repeated. */
const CLIP = "clips/autolaparo-zoom-in-1080p.mp4";
const [REPEATS, FRAMES, MOST_BYTES] = [720, "64", 400e6];

/** Plain JavaScript, so that no compiler is measured with it. */
const OURS = `
import { openRecording } from ${JSON.stringify(import.meta.resolve("@surgkit/video"))};
const recording = await openRecording(process.argv[1]);
let count = 0;
for await (const frame of recording.frames(recording.sample(Number(process.argv[2])))) count++;
console.log(count);`;

export async function benchFrames(): Promise<BenchResult> {
  const clip = join(REAL_DATA, CLIP);
  if (!existsSync(clip))
    return { cases: [], skipped: [{ name: "time", reason: `set SURGKIT_TEST_DATA to a folder that holds ${CLIP}` }] };
  const python = await peerPython();
  return inScratchFolder(async (folder) => {
    const video = join(folder, "long.mp4");
    showProgress({ stage: "Making two hours of video" });
    await measureProcess([
      "ffmpeg",
      "-v",
      "error",
      "-stream_loop",
      `${REPEATS - 1}`,
      "-i",
      clip,
      "-map",
      "0:v",
      "-c",
      "copy",
      video,
    ]);
    await measureProcess(["sync", video]);
    const time = async (name: string, ...command: string[]): Promise<ProcessRun> => {
      const run = await measureProcess([...command, video, FRAMES]);
      if (run.stdout.trim() !== FRAMES)
        throw new SurgkitError("ENGINE_FAILED", `${name} read ${run.stdout.trim()} frames.`);
      showProgress({ stage: `${name} took ${run.seconds.toFixed(1)} s` });
      return run;
    };
    const ours = await time("Surgkit", process.execPath, "--input-type=module", "--eval", OURS);
    const peers: number[] = [];
    for (const name of HAS_DECORD ? ["av", "decord"] : ["av"])
      peers.push((await time(name, python, "-B", join(import.meta.dirname, "frames.py"), name)).seconds);
    return compareProcesses(
      ours,
      { seconds: Math.min(...peers), peakBytes: MOST_BYTES, stdout: "" },
      { time: 1, memory: 1 },
    );
  });
}
