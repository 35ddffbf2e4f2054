// Frames from two hours of 1080p, beside PyAV with its threads on. Each side is one whole process.
import { existsSync } from "node:fs";
import { utimes } from "node:fs/promises";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { setup } from "@surgkit/video";
import { REAL_DATA } from "../workspace.js";
import type { BenchCase, BenchResult } from "./benchmark.js";
import { median } from "./measure.js";
import { peerPython } from "./peer.js";
import { inScratchFolder, measureProcess, type ProcessRun } from "./process.js";
import { showProgress } from "./progress.js";

/** 10 s, which is repeated. */
const CLIP = "clips/autolaparo-zoom-in-1080p.mp4";
export const CLIP_1080P = join(REAL_DATA, CLIP);
export const WITHOUT_1080P: BenchResult = {
  cases: [],
  skipped: [{ name: "time", reason: `set SURGKIT_TEST_DATA to a folder that holds ${CLIP}` }],
};
const [REPEATS, FRAMES, SECONDS, RUNS, MOST_BYTES] = [720, 64, 600, 3, 400e6];

/** Plain JavaScript, so that no compiler is measured with it. */
const program = (job: string): string[] => [
  ...[process.execPath, "--input-type=module", "--eval"],
  `import { openRecording } from ${JSON.stringify(import.meta.resolve("@surgkit/video"))};
  const [path, wanted] = [process.argv[1], Number(process.argv[2])];
  ${job}
  let count = 0;
  for await (const frame of frames) count++;
  console.log(count);`,
];
const SPREAD = program(`const recording = await openRecording(path);
  const frames = recording.frames(recording.sample(wanted));`);
const EVERY_SECOND = program(`const recording = await openRecording(path, { to: wanted });
  const refs = recording.sample(recording.frameCount);
  const firsts = refs.filter(({ time }, i) => Math.floor(time) !== Math.floor(refs[i - 1]?.time ?? -1));
  const frames = recording.frames(firsts, { resize: { width: 224, height: 224, filter: "bicubic" } });`);

async function compare(video: string, python: string): Promise<BenchResult> {
  async function time(name: string, command: readonly string[], count: number): Promise<ProcessRun> {
    const run = await measureProcess([...command, video, `${count}`]);
    if (run.stdout.trim() !== `${count}`)
      throw new SurgkitError("ENGINE_FAILED", `${name} read ${run.stdout.trim()} frames.`);
    showProgress({ stage: `${name} took ${run.seconds.toFixed(1)} s` });
    return run;
  }
  const pyav = (job: string, count: number): Promise<ProcessRun> =>
    time(`PyAV, ${job},`, [python, "-B", join(import.meta.dirname, "frames.py"), job], count);

  const [first, again, peers]: [ProcessRun[], ProcessRun[], ProcessRun[]] = [[], [], []];
  for (let run = 0; run < RUNS; run++) {
    // A file that has been touched is one that has not been opened.
    await utimes(video, run, run);
    first.push(await time("A first opening", SPREAD, FRAMES));
    again.push(await time("Opening again", SPREAD, FRAMES));
    peers.push(await pyav("spread", FRAMES));
  }
  const everySecond = await time("Every second", EVERY_SECOND, SECONDS);
  const bestPeer = Math.min((await pyav("decoding", SECONDS)).seconds, (await pyav("seeking", SECONDS)).seconds);

  const usual = (runs: readonly ProcessRun[]): number => median(runs.map(({ seconds }) => seconds));
  const cases: BenchCase[] = [
    { name: "time", ours: usual(first), peer: usual(peers), unit: "s", target: 1 },
    { name: "again time", ours: usual(again), peer: usual(peers), unit: "s", target: 1.3 },
    { name: "every second time", ours: everySecond.seconds, peer: bestPeer, unit: "s", target: 1.3 },
  ];
  const peak = Math.max(...[...first, ...again, everySecond].map(({ peakBytes = 0 }) => peakBytes));
  if (peak === 0) return { cases, skipped: [{ name: "memory", reason: "needs Linux" }] };
  const memory = { name: "memory", ours: peak / 1e6, peer: MOST_BYTES / 1e6, unit: "MB", target: 1 };
  return { cases: [...cases, memory], skipped: [] };
}

export async function repeatClip(times: number, video: string): Promise<void> {
  const copying = ["-stream_loop", `${times - 1}`, "-i", CLIP_1080P, "-map", "0:v", "-c", "copy", video];
  await measureProcess(["ffmpeg", "-v", "error", ...copying]);
  await measureProcess(["sync", video]);
}

export async function benchFrames(): Promise<BenchResult> {
  if (!existsSync(CLIP_1080P)) return WITHOUT_1080P;
  const python = await peerPython();
  await setup({ onProgress: showProgress });
  return inScratchFolder(async (folder) => {
    const video = join(folder, "long.mp4");
    showProgress({ stage: "Making two hours of video" });
    await repeatClip(REPEATS, video);
    return compare(video, python);
  });
}
