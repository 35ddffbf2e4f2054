// Fused TEMP's forward pass at the paper's size, beside PyTorch eager and beside one read of its input.
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { randomNormal, runSetupStep } from "@surgkit/base/internal";
import { setup, temp, type TempInputs } from "@surgkit/temp-kernels";
import { z } from "zod";
import type { BenchResult } from "./benchmark.js";
import { median, timeRuns } from "./measure.js";
import { peerPython } from "./peer.js";
import { showProgress } from "./progress.js";

const SIZE = { frames: 64, side: 14, width: 3584, textTokens: 24, topK: 10 };
/** The two sides take turns, so that a busy spell of the machine falls on both. */
const ROUNDS = 3;

const peerTimes = z.object({ eager: z.array(z.number()), read: z.array(z.number()) });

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

async function timePeer(python: string): Promise<z.infer<typeof peerTimes>> {
  const settings = JSON.stringify({ ...SIZE, threads: availableParallelism() });
  const lines: string[] = [];
  const command = [python, join(import.meta.dirname, "temp.py"), settings];
  await runSetupStep("time PyTorch", command, { onLine: (line) => lines.push(line) });
  return peerTimes.parse(JSON.parse(lines.findLast((line) => line.startsWith("{")) ?? "null"));
}

export async function benchTemp(): Promise<BenchResult> {
  await setup({ onProgress: showProgress });
  const python = await peerPython();
  showProgress({ stage: "Timing" });
  const inputs = makeInputs();
  const times: Record<"ours" | "eager" | "read", number[]> = { ours: [], eager: [], read: [] };
  for (let round = 0; round < ROUNDS; round++) {
    // Each call allocates its result, as PyTorch does.
    times.ours.push(...timeRuns(() => temp(inputs, { topK: SIZE.topK }), { warmUps: 5, runs: 30 }));
    const { eager, read } = await timePeer(python);
    times.eager.push(...eager);
    times.read.push(...read);
  }
  const ours = median(times.ours);
  return {
    cases: [
      { name: "eager", ours, peer: median(times.eager), unit: "ms", target: 10 },
      { name: "read", ours, peer: median(times.read), unit: "ms", target: 0.5 },
    ],
    skipped: [],
  };
}
