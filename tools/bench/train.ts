// A training step of SmolVLM2-256M, beside PyTorch with peft on the same tokens. Each side is one whole process.
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { createEngine, setup } from "@surgkit/engine-torch";
import type { TrainingResult } from "@surgkit/surgtemp";
import { setup as setupKernels } from "@surgkit/temp-kernels";
import { encodeImage } from "@surgkit/video";
import { ROOT } from "../workspace.js";
import { joinResults, type BenchResult } from "./benchmark.js";
import { JOB } from "./first-answer.js";
import { peerPython } from "./peer.js";
import { compareProcesses, inScratchFolder, measureProcess, measureSurgkit, perStep } from "./process.js";
import { showProgress } from "./progress.js";

const SHARED = {
  model: JOB.model,
  question: JOB.question,
  reference: "The grasper lifts the gallbladder, and the hook dissects the cystic duct.",
  rank: 16,
};
const JOBS = {
  /** The small preset, with a prompt as long as the paper's. */
  "": { frames: 64, topK: 10, tower: false, steps: 7 },
  tower: { frames: 2, topK: 1, tower: true, steps: 5 },
};
type Job = (typeof JOBS)["tower"];

/** Every frame is one picture, so that the tower runs once where it is frozen. */
async function writeJob(
  folder: string,
  { frames, topK, tower, steps }: Job,
): Promise<{ config: string; image: string }> {
  const data = Uint8Array.from({ length: 3 * 448 * 252 }, (_, i) => (7 * i) % 251);
  const png = encodeImage({ width: 448, height: 252, data }, "png");
  await mkdir(join(folder, "frames"));
  for (let frame = 0; frame < frames; frame++) await writeFile(join(folder, `frames/${frame}.png`), png);
  const { model, question, reference, rank } = SHARED;
  await writeFile(join(folder, "train.jsonl"), JSON.stringify({ video: "frames", question, reference }));
  const settings = { model, frames, topK, lora: { rank }, learningRates: { tower: tower ? 1e-5 : 0 } };
  const config = join(folder, "config.json");
  await writeFile(config, JSON.stringify({ data: { train: "train.jsonl" }, ...settings, batchSize: 1, epochs: steps }));
  return { config, image: join(folder, "frames/0.png") };
}

async function compare(folder: string, job: Job, dtype: string, python: string): Promise<BenchResult> {
  const { config, image } = await writeJob(folder, job);
  showProgress({ stage: `Timing ${job.steps} steps on ${job.frames} frames in ${dtype}` });
  const ours = await measureSurgkit("train", config, "--dtype", dtype);
  const [{ curves, longestExample }] = (JSON.parse(ours.stdout) as { runs: [TrainingResult] }).runs;

  showProgress({ stage: "Timing them in PyTorch with peft" });
  const peer = await measureProcess(
    [python, "-B", join(import.meta.dirname, "train.py"), JSON.stringify({ ...SHARED, ...job, image, dtype })],
    { PYTHONPATH: join(ROOT, "packages/surgtemp/test/fixtures") },
  );
  const { tokens, seconds } = JSON.parse(peer.stdout) as { tokens: number; seconds: number[] };
  if (tokens !== longestExample) {
    throw new SurgkitError("ENGINE_FAILED", `Ours trained on ${longestExample} tokens, and the peer on ${tokens}.`);
  }
  const ourSeconds = curves.steps.map((step) => step.seconds);
  return compareProcesses(perStep(ours, ourSeconds), perStep(peer, seconds), { time: 1, memory: 1 });
}

export async function benchTrain(): Promise<BenchResult> {
  await setup({ onProgress: showProgress });
  await setupKernels({ onProgress: showProgress });
  const [{ dtype }, python] = [await createEngine(), await peerPython()];
  const results: Record<string, BenchResult> = {};
  for (const [name, job] of Object.entries(JOBS))
    results[name] = await inScratchFolder((folder) => compare(folder, job, dtype, python));
  return joinResults(results);
}
