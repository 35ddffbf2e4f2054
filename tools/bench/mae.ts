// VideoMAE-Base on 16 frames of 224 px, beside transformers. Ours decodes a real clip as it goes, and the peer decodes nothing.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createEngine, setup } from "@surgkit/engine-torch";
import type { RunResult, Timeline } from "@surgkit/videomae";
import { joinResults, type BenchResult } from "./benchmark.js";
import { findClip, WITHOUT_CLIP } from "./first-answer.js";
import { peerPython } from "./peer.js";
import {
  compareProcesses,
  inScratchFolder,
  measureProcess,
  measureSurgkit,
  perStep,
  type ProcessRun,
} from "./process.js";
import { showProgress } from "./progress.js";

const [CLIPS_A_STEP, RUNS] = [3, 8];
const EQUAL = { time: 1, memory: 1 };

interface Setting {
  folder: string;
  clip: string;
  dtype: string;
}

async function runPeer(job: object): Promise<ProcessRun> {
  return measureProcess([await peerPython(), "-B", join(import.meta.dirname, "mae.py"), JSON.stringify(job)]);
}

async function timePeer(job: object): Promise<ProcessRun> {
  showProgress({ stage: "Timing transformers" });
  const run = await runPeer({ ...job, runs: RUNS });
  return perStep(run, JSON.parse(run.stdout) as number[]);
}

async function pretrain({ folder, clip, dtype }: Setting): Promise<BenchResult> {
  showProgress({ stage: `Timing ${RUNS} pretraining steps in ${dtype}` });
  await measureSurgkit("data", "build", "clips", "--unlabelled", clip, "--out", join(folder, "clips"));
  const [config, batch] = [join(folder, "config.json"), { batchSize: CLIPS_A_STEP, clipsAtOnce: CLIPS_A_STEP }];
  await writeFile(
    config,
    JSON.stringify({ preset: "base", model: null, data: { train: "clips" }, epochs: RUNS, ...batch }),
  );
  const ours = await measureSurgkit("mae", "pretrain", config, "--dtype", dtype);
  const { steps } = (JSON.parse(ours.stdout) as RunResult<unknown>).curves;
  const total = (key: "waited" | "seconds"): number => steps.reduce((sum, step) => sum + step[key], 0);
  const seconds = steps.map((step) => step.seconds);
  const { cases, skipped } = compareProcesses(
    perStep(ours, seconds),
    await timePeer({ clips: CLIPS_A_STEP, dtype }),
    EQUAL,
  );
  const wait = {
    name: "wait for data",
    ours: (100 * total("waited")) / total("seconds"),
    peer: 5,
    unit: "%",
    target: 1,
  };
  return { cases: [...cases, wait], skipped };
}

async function classify({ folder, clip, dtype }: Setting): Promise<BenchResult> {
  const model = join(folder, "classifier");
  await runPeer({ save: model });
  showProgress({ stage: `Timing a timeline in ${dtype}` });
  const timeline = async (...flags: string[]): Promise<ProcessRun & { steps: number }> => {
    const run = await measureSurgkit("mae", "classify", clip, "--model", model, "--dtype", dtype, ...flags);
    return { ...run, steps: (JSON.parse(run.stdout) as Timeline).steps.length };
  };
  // The difference leaves out starting and loading, as the peer's figure does.
  const [short, long] = [await timeline("--to", "4"), await timeline()];
  const ours = { ...long, seconds: (long.seconds - short.seconds) / (long.steps - short.steps) };
  return compareProcesses(ours, await timePeer({ model, dtype }), EQUAL);
}

export async function benchMae(): Promise<BenchResult> {
  const clip = findClip();
  if (!clip) return joinResults({ pretrain: WITHOUT_CLIP, classify: WITHOUT_CLIP });
  await setup({ onProgress: showProgress });
  const { dtype } = await createEngine();
  return inScratchFolder(async (folder) =>
    joinResults({
      pretrain: await pretrain({ folder, clip, dtype }),
      classify: await classify({ folder, clip, dtype }),
    }),
  );
}
