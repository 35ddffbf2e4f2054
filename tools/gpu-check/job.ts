// One job on a folder that random-llava.ts wrote. It has a process of its own, so that its memory can be measured.
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import type { Engine } from "@surgkit/core";
import { createEngine } from "@surgkit/engine-torch";
import { loadSurgTemp, trainSurgTemp } from "@surgkit/surgtemp";
import { loadTorch } from "../../packages/engine-torch/src/addon.js";

export interface Job {
  /** An answer, or training with that preset. */
  kind: "answer" | "paper" | "24gb";
  folder: string;
  device: string;
  dtype: "float32" | "bfloat16";
  frames: number;
  /** The last is timed. */
  runs: number;
}

export interface JobResult {
  seconds: number;
  /** Of the prompt, or of the example. */
  tokens: number;
  forecastBytes?: number;
  /** The most that tensors held on the GPU. */
  gpuBytes?: number;
}

const [QUESTION, REFERENCE, ANSWER_TOKENS] = ["What is the hook doing?", "The hook is dissecting the cystic duct.", 32];

async function run(engine: Engine, { kind, folder, frames, runs }: Job): Promise<JobResult> {
  const [model, video] = [join(folder, "model"), join(folder, "frames")];
  if (kind !== "answer") {
    const { curves, longestExample, forecast } = await trainSurgTemp({
      engine,
      folder: mkdtempSync(join(folder, "run-")),
      examples: [{ id: "only", video, question: QUESTION, reference: REFERENCE }],
      settings: { preset: kind, model, frames, batchSize: 1, epochs: runs, curriculum: false },
    });
    return { seconds: curves.steps.at(-1)!.seconds, tokens: longestExample, forecastBytes: forecast.bytes };
  }
  using loaded = await loadSurgTemp({ engine, model, cache: false });
  for (let done = 1; ; done++) {
    const { timings, tokens } = await loaded.ask(await loaded.encode(video, { frames }), QUESTION, {
      maxTokens: ANSWER_TOKENS,
    });
    if (tokens.answer < ANSWER_TOKENS)
      throw new Error(`The answer ended after ${tokens.answer} tokens, so its time cannot be compared.`);
    if (done === runs) return { seconds: Object.values(timings).reduce((a, b) => a + b), tokens: tokens.prompt };
  }
}

const job = JSON.parse(process.argv[2]!) as Job;
const engine = await createEngine({ device: job.device, dtype: job.dtype });
const result = await run(engine, job);
if (engine.device !== "cpu") result.gpuBytes = loadTorch().addon.peakGpuMemory(engine.device);
console.log(JSON.stringify(result));
