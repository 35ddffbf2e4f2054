// Fused TEMP at the paper's size, beside PyTorch eager, torch.compile, and one read of its input.
import { spawn } from "node:child_process";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { SurgkitError } from "@surgkit/base";
import { randomNormal } from "@surgkit/base/internal";
import { Parameter, scope, valueAndGrad, type Tensor } from "@surgkit/core";
import { createEngine, setup as setupEngine } from "@surgkit/engine-torch";
import { setup, temp, type TempInputs } from "@surgkit/temp-kernels";
import { temp as tempOnTensors } from "@surgkit/temp-kernels/tensor";
import { z } from "zod";
import type { BenchResult } from "./benchmark.js";
import { median, timeRuns } from "./measure.js";
import { peerPython } from "./peer.js";
import { showProgress } from "./progress.js";

const SIZE = { frames: 64, side: 14, width: 3584, textTokens: 24, topK: 10 };
/** The two sides take turns, so that a busy spell of the machine falls on both. */
const ROUNDS = 15;

const peerTimes = z.object({ eager: z.array(z.number()), compiled: z.array(z.number()), read: z.array(z.number()) });

function makeInputs(): TempInputs {
  const { frames, side, width, textTokens } = SIZE;
  const draw = (purpose: string, count: number): Float32Array => randomNormal({ seed: 0, purpose }, count);
  // Drawing every value would take longer than the benchmark, so each frame is a shifted copy of one draw.
  const frameSize = side * side * width;
  const pool = draw("visual", frameSize + frames);
  const data = new Float32Array(frames * frameSize);
  for (let frame = 0; frame < frames; frame++) data.set(pool.subarray(frame, frame + frameSize), frame * frameSize);
  return {
    visual: { data, shape: [frames, side, side, width] },
    text: { data: draw("text", textTokens * width), shape: [textTokens, width] },
    separators: { grid: draw("grid", width), frame: draw("frame", width) },
  };
}

/** A forward and a backward pass, with a gradient for every input. */
async function differentiating({ visual, text, separators }: TempInputs): Promise<() => void> {
  await setupEngine({ onProgress: showProgress });
  const engine = await createEngine({ dtype: "float32" });
  const inputs = [visual, text, ...[separators.grid, separators.frame].map((data) => ({ data, shape: [SIZE.width] }))];
  const leaves = inputs.map(({ data, shape }) => scope(() => new Parameter(engine.tensor(data, shape))));
  const loss = (): Tensor => {
    const [visual, text, grid, frame] = leaves.map(({ value }) => value) as [Tensor, Tensor, Tensor, Tensor];
    return tempOnTensors({ visual, text, separators: { grid, frame } }, { topK: SIZE.topK }).memory.sum();
  };
  return () => scope(() => void valueAndGrad(loss, leaves));
}

type Times = Record<"ours" | "bothWays" | "eager" | "compiled" | "read", number[]>;

async function timeInTurns(python: string): Promise<Times> {
  const inputs = makeInputs();
  const bothWays = await differentiating(inputs);
  const settings = JSON.stringify({ ...SIZE, threads: availableParallelism() });
  const peer = spawn(python, [join(import.meta.dirname, "temp.py"), settings], { stdio: ["pipe", "pipe", "inherit"] });
  // A peer that did not start, or has ended, is reported below when its answer is missing.
  for (const emitter of [peer, peer.stdin]) emitter.on("error", () => undefined);
  const answers = createInterface({ input: peer.stdout })[Symbol.asyncIterator]();
  const times: Times = { ours: [], bothWays: [], eager: [], compiled: [], read: [] };
  try {
    for (let round = 0; round < ROUNDS; round++) {
      peer.stdin.write("\n");
      const answer = await answers.next();
      if (answer.done)
        throw new SurgkitError("SETUP_FAILED", `Could not time the peer. Check that ${python} has PyTorch.`);
      const { eager, compiled, read } = peerTimes.parse(JSON.parse(answer.value));
      times.eager.push(...eager);
      times.compiled.push(...compiled);
      times.bothWays.push(...timeRuns(bothWays, { warmUps: 1, runs: 3 }));
      times.read.push(...read);
      // Each call allocates its result, as PyTorch does.
      times.ours.push(...timeRuns(() => temp(inputs, { topK: SIZE.topK }), { warmUps: 3, runs: 15 }));
    }
  } finally {
    peer.stdin.end();
  }
  return times;
}

export async function benchTemp(): Promise<BenchResult> {
  await setup({ onProgress: showProgress });
  const python = await peerPython();
  showProgress({ stage: "Timing" });
  const times = await timeInTurns(python);
  const ours = median(times.ours);
  return {
    cases: [
      { name: "eager", ours, peer: median(times.eager), unit: "ms", target: 10 },
      { name: "read", ours, peer: median(times.read), unit: "ms", target: 0.5 },
      {
        name: "forward and backward",
        ours: median(times.bothWays),
        peer: median(times.compiled),
        unit: "ms",
        target: 1.5,
      },
    ],
    skipped: [{ name: "on an H100, in 80 µs", reason: '"npm run gpu-check" times it on a GPU' }],
  };
}
