// TEMP, an answer and training steps at the papers' sizes, beside PyTorch. A rehearsal on the CPU takes small ones.
import { join } from "node:path";
import { measureProcess } from "../bench/process.js";
import type { Job, JobResult } from "./job.js";
import { SEVEN_B, writeRandomLlava, type Size } from "./random-llava.js";

const REHEARSAL: Size = {
  decoder: { width: 128, mlp: 256, layers: 2, heads: 4, keyHeads: 2, vocabulary: 1024 },
  tower: { width: 64, mlp: 128, layers: 2, heads: 2 },
};
/** The smallest such cards offer about 22.5 GiB, of which CUDA and the allocator take some. */
const CARD_BYTES = 21.5 * 2 ** 30;

const JOBS = {
  "TEMP, as a caller waits for it": { kind: "temp", runs: 500 },
  "an answer": { kind: "answer", runs: 4 },
  "the paper preset": { kind: "paper", runs: 4 },
  "the 24gb preset": { kind: "24gb", runs: 2 },
  "pretraining VideoMAE": { kind: "pretrain", runs: 8 },
} as const;

export type Measured = JobResult & { peakBytes: number };

const here = (name: string): string => join(import.meta.dirname, name);

const sizeOn = (device: string): Pick<Job, "frames" | "clips" | "dtype"> =>
  device === "cpu" ? { frames: 4, clips: 1, dtype: "float32" } : { frames: 64, clips: 64, dtype: "bfloat16" };

export function writeInputs(folder: string, device: string): Promise<void> {
  const tiny = here("../surgtemp/fixtures/models/llava-hf");
  return writeRandomLlava(folder, tiny, device === "cpu" ? REHEARSAL : SEVEN_B, sizeOn(device).frames);
}

export const describeStages = (seconds: Record<string, number>): string =>
  Object.entries(seconds)
    .map(([stage, time]) => `${stage} ${Number((1000 * time).toPrecision(3))} ms`)
    .join(", ");

async function measure(name: string, command: string[], job: Job & { tokens?: number[] }): Promise<Measured> {
  const run = await measureProcess([...command, JSON.stringify(job)]);
  const result = JSON.parse(run.stdout) as JobResult;
  const peakBytes = (job.device === "cpu" ? run.peakBytes : result.gpuBytes) ?? NaN;
  console.log(`  ${name}: ${describeStages(result.seconds)}; ${(peakBytes / 1e9).toFixed(1)} GB`);
  return { ...result, peakBytes };
}

/** `folder` is what `writeInputs` filled. `attempt` runs each job, and records any failure. */
export async function runLargeJobs(
  folder: string,
  device: string,
  results: Record<string, Measured>,
  attempt: (name: string, work: () => unknown) => Promise<boolean>,
): Promise<void> {
  for (const [name, own] of Object.entries(JOBS)) {
    const job = { folder, device, ...sizeOn(device), ...own, ...(device === "cpu" && { runs: 2 }) };
    const finished = await attempt(name, async () => {
      const { peakBytes } = (results[name] = await measure(name, [process.execPath, here("job.js")], job));
      if (job.kind === "24gb" && !(peakBytes <= CARD_BYTES)) throw new Error("That is more than a 24 GB card has.");
    });
    if (!finished || job.kind === "24gb") continue;
    const [peer, { tokens }] = [`${name} in PyTorch`, results[name]!];
    await attempt(peer, async () => {
      results[peer] = await measure(peer, ["python3", "-B", here("job.py")], { ...job, tokens });
    });
  }
}
