// The job that "a first answer" means in every benchmark.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { CLI, REAL_DATA, ROOT } from "../workspace.js";
import type { BenchResult } from "./benchmark.js";
import { measureProcess, type ProcessRun } from "./process.js";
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

/** Times `surgkit ask` with `flags`, after a short run that sets it up and fills the system's file cache. */
export async function firstAnswer(clip: string, flags: readonly string[]): Promise<ProcessRun & { answer: string }> {
  const ask = (frames: number, tokens: number): string[] => [
    ...["ask", clip, JOB.question, "--model", JOB.model, "--no-cache", "--json", ...flags],
    ...["--frames", String(frames), "--max-tokens", String(tokens)],
  ];
  showProgress({ stage: `Timing surgkit ask ${flags.join(" ")}` });
  await measureProcess([join(ROOT, "surgkit"), ...ask(1, 1)]);
  const run = await measureProcess([process.execPath, CLI, ...ask(JOB.frames, JOB.tokens)]);
  const { answer, tokens } = JSON.parse(run.stdout) as { answer: string; tokens: { answer: number } };
  checkLength("surgkit", tokens.answer);
  return { ...run, answer };
}
