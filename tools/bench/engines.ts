// A first answer on the tfjs engine, beside the torch engine. Both run in float32, which is all that tfjs has.
import { SurgkitError } from "@surgkit/base";
import type { BenchResult } from "./benchmark.js";
import { findClip, firstAnswer, WITHOUT_CLIP } from "./first-answer.js";
import { compareProcesses } from "./process.js";

/** tfjs may take half as much again as torch. */
const TARGET = 1 / 1.5;

export async function benchEngines(): Promise<BenchResult> {
  const clip = findClip();
  if (!clip) return WITHOUT_CLIP;
  const tfjs = await firstAnswer(clip, ["--engine", "tfjs"]);
  const torch = await firstAnswer(clip, ["--engine", "torch", "--dtype", "float32"]);
  if (tfjs.answer !== torch.answer) {
    throw new SurgkitError("ENGINE_FAILED", `The engines disagree.\ntfjs: ${tfjs.answer}\ntorch: ${torch.answer}`);
  }
  return compareProcesses(tfjs, torch, { time: TARGET, memory: TARGET });
}
