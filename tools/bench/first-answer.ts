// The job that "a first answer" means in every benchmark.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { REAL_DATA, ROOT } from "../workspace.js";
import type { BenchResult } from "./benchmark.js";
import { measureProcess, measureSurgkit, type ProcessRun } from "./process.js";
import { showProgress } from "./progress.js";

export const JOB = {
  model: "HuggingFaceTB/SmolVLM2-256M-Video-Instruct",
  question: "Describe the video in detail.",
  frames: 64,
  tokens: 32,
};

const CLIP = "clips/cholec80-video43-32s.mp4";

export function findClip(): string | undefined {
  const path = join(REAL_DATA, CLIP);
  return existsSync(path) ? path : undefined;
}

export const WITHOUT_CLIP: BenchResult = {
  cases: [],
  skipped: ["time", "memory"].map((name) => ({ name, reason: `set SURGKIT_TEST_DATA to a folder that holds ${CLIP}` })),
};

/** An answer that ends early would make its side look faster. */
export function checkLength(who: string, tokens: number): void {
  if (tokens !== JOB.tokens)
    throw new SurgkitError("ENGINE_FAILED", `${who} wrote ${tokens} tokens, not ${JOB.tokens}.`);
}

const asking = (clip: string, flags: readonly string[], frames: number, tokens: number): string[] => [
  ...["ask", clip, JOB.question, "--model", JOB.model, "--no-cache", ...flags],
  ...["--frames", String(frames), "--max-tokens", String(tokens)],
];

/** A short run, which sets up whatever is missing and fills the system's file cache. */
export async function warmUp(clip: string, flags: readonly string[]): Promise<void> {
  await measureProcess([join(ROOT, "surgkit"), ...asking(clip, flags, 1, 1)]);
}

/** Times `surgkit ask` with `flags`. */
export async function firstAnswer(clip: string, flags: readonly string[]): Promise<ProcessRun & { answer: string }> {
  showProgress({ stage: `Timing surgkit ask ${flags.join(" ")}` });
  await warmUp(clip, flags);
  const run = await measureSurgkit(...asking(clip, flags, JOB.frames, JOB.tokens));
  const { guess: answer, tokens } = JSON.parse(run.stdout) as { guess: string; tokens: { answer: number } };
  checkLength("surgkit", tokens.answer);
  return { ...run, answer };
}
