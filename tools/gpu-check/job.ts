// One job on a folder that random-llava.ts wrote. It has a process of its own, so that its memory can be measured.
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { mean } from "@surgkit/base/internal";
import { Parameter, scope, valueAndGrad, type Engine, type Tensor } from "@surgkit/core";
import { train, type TrainingRun } from "@surgkit/core/training";
import { createEngine } from "@surgkit/engine-torch";
import { loadSurgTemp, trainSurgTemp } from "@surgkit/surgtemp";
import { temp } from "@surgkit/temp-kernels/tensor";
import { loadTorch } from "../../packages/engine-torch/src/addon.js";
import { loadNetwork } from "../../packages/videomae/src/checkpoint/load.js";
import { openSource } from "../../packages/videomae/src/checkpoint/open.js";
import { tubeMask } from "../../packages/videomae/src/model/mask.js";
import { pixelsOf } from "../../packages/videomae/src/model/tubelets.js";
import { median, timeRuns } from "../bench/measure.js";

export interface Job {
  /** TEMP alone, SurgTEMP's answer, its training with that preset, or VideoMAE's pretraining. */
  kind: "temp" | "answer" | "paper" | "24gb" | "pretrain";
  folder: string;
  device: string;
  dtype: "float32" | "bfloat16";
  frames: number;
  clips: number;
  /** The first is not timed. */
  runs: number;
}

export interface JobResult {
  /** By stage. */
  seconds: Record<string, number>;
  /** Of each run's prompt or example, for the peer to match. */
  tokens: number[];
  forecastBytes?: number;
  /** The most that tensors held on the GPU. */
  gpuBytes?: number;
}

const [QUESTION, REFERENCE, ANSWER_TOKENS] = ["What is the hook doing?", "The hook is dissecting the cystic duct.", 32];

const secondsAStep = ({ steps }: TrainingRun["curves"]): number =>
  median(steps.slice(1).map(({ seconds, waited }) => seconds - waited));

function timeTemp(engine: Engine, { frames, runs }: Job): JobResult {
  const time = (work: () => unknown): number =>
    median(timeRuns(() => scope(() => void work()), { warmUps: runs, runs })) / 1000;
  const draw = (seed: number, ...shape: number[]): Tensor => engine.randomNormal([...shape, 3584], { seed });
  return scope(() => {
    // Broadcast, because the values are drawn in JavaScript, which would take long for all of them.
    using visual = new Parameter(draw(0, 1, 14, 14).add(draw(1, frames, 1, 1)));
    const inputs = { text: draw(2, 24), separators: { grid: draw(3), frame: draw(4) } };
    // The kernels wait for the device by themselves.
    const forward = (): Tensor => temp({ ...inputs, visual: visual.value }, { topK: 10 }).memory;
    const bothWays = (): unknown => valueAndGrad(() => forward().sum(), [visual]);
    return { seconds: { forward: time(forward), "forward and backward": time(bothWays) }, tokens: [] };
  });
}

async function answer(engine: Engine, { folder, frames, runs }: Job): Promise<JobResult> {
  using model = await loadSurgTemp({ engine, model: join(folder, "model"), cache: false });
  const answers = [];
  for (let run = 0; run < runs; run++) {
    const video = await model.encode(join(folder, "frames"), { frames });
    // Each prompt has another length, as real ones do, so that nothing planned for one serves the next.
    answers.push(await model.ask(video, QUESTION.repeat(1 + 2 * run), { maxTokens: ANSWER_TOKENS }));
  }
  if (answers.some(({ tokens }) => tokens.answer < ANSWER_TOKENS))
    throw new Error("An answer ended early, so its time cannot be compared.");
  const timed = answers.slice(1).map(({ timings }) => timings);
  const seconds = {
    "reading and encoding frames": median(timed.map(({ encode }) => encode)),
    "memory and prompt": median(timed.map(({ memory, prompt }) => memory + prompt)),
    "each token": median(timed.map(({ generate }) => generate)) / (ANSWER_TOKENS - 1),
  };
  return { seconds, tokens: answers.map(({ tokens }) => tokens.prompt) };
}

async function trainAdapter(
  engine: Engine,
  { folder, frames, runs }: Job,
  preset: "paper" | "24gb",
): Promise<JobResult> {
  const { curves, longestExample, forecast } = await trainSurgTemp({
    engine,
    folder: mkdtempSync(join(folder, "run-")),
    examples: [{ id: "only", video: join(folder, "frames"), question: QUESTION, reference: REFERENCE }],
    settings: { preset, model: join(folder, "model"), frames, batchSize: 1, epochs: runs, curriculum: false },
  });
  const seconds = { "reading frames": mean(curves.steps.map(({ waited }) => waited)), step: secondsAStep(curves) };
  return { seconds, tokens: Array<number>(runs).fill(longestExample), forecastBytes: forecast.bytes };
}

/** VideoMAE-Base, on clips that are already decoded. */
async function pretrain(engine: Engine, { folder, clips, runs }: Job): Promise<JobResult> {
  using network = await loadNetwork(await openSource({ model: null }), { pretrain: true }, { engine });
  const { config } = network;
  const views = Array.from({ length: clips }, (_, clip) =>
    new Uint8Array(3 * config.frames * config.imageSize ** 2).map((_, i) => (i * (clip + 1)) % 251),
  );
  const { curves } = await train({
    engine,
    folder: mkdtempSync(join(folder, "run-")),
    settings: {},
    operations: [],
    groups: [{ name: "all", parameters: network.parameters.entries(), learningRate: 1e-4 }],
    stages: [{ name: "pretraining", batches: runs }],
    batch: ({ step }) => views.map((_, sample) => tubeMask(config, 0.9, { seed: 0, purpose: "mask", step, sample })),
    loss: (masks) => ({ loss: scope(() => network.reconstructionLoss(pixelsOf(engine, views, config), masks)) }),
  });
  return { seconds: { step: secondsAStep(curves) }, tokens: [] };
}

function run(engine: Engine, job: Job): JobResult | Promise<JobResult> {
  if (job.kind === "temp") return timeTemp(engine, job);
  if (job.kind === "answer") return answer(engine, job);
  return job.kind === "pretrain" ? pretrain(engine, job) : trainAdapter(engine, job, job.kind);
}

const job = JSON.parse(process.argv[2]!) as Job;
const engine = await createEngine({ device: job.device, dtype: job.dtype });
const result = await run(engine, job);
if (engine.device !== "cpu") result.gpuBytes = loadTorch().addon.peakGpuMemory(engine.device);
console.log(JSON.stringify(result));
