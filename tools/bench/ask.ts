// A first answer with our defaults, beside transformers on every frame. Both run in this processor's faster type.
import { join } from "node:path";
import { createEngine, setup } from "@surgkit/engine-torch";
import { ROOT } from "../workspace.js";
import type { BenchResult } from "./benchmark.js";
import { checkLength, findClip, firstAnswer, JOB, WITHOUT_CLIP } from "./first-answer.js";
import { peerPython } from "./peer.js";
import { compareProcesses, measureProcess, type ProcessRun } from "./process.js";
import { showProgress } from "./progress.js";

export async function benchAsk(): Promise<BenchResult> {
  const clip = findClip();
  if (!clip) return WITHOUT_CLIP;
  await setup({ onProgress: showProgress });
  const { dtype } = await createEngine();
  const python = await peerPython();
  const ours = await firstAnswer(clip, ["--dtype", dtype]);

  showProgress({ stage: `Timing transformers in ${dtype}` });
  const runPeer = (job: object, env?: NodeJS.ProcessEnv): Promise<ProcessRun> =>
    measureProcess([python, join(import.meta.dirname, "ask.py"), JSON.stringify({ ...JOB, clip, dtype, ...job })], {
      PYTHONPATH: join(ROOT, "packages/surgtemp/test/fixtures"),
      ...env,
    });
  await runPeer({ frames: 1, tokens: 1 });
  const peer = await runPeer({}, { HF_HUB_OFFLINE: "1" });
  checkLength("transformers", Number(peer.stdout));
  return compareProcesses(ours, peer, { time: 1, memory: 1 });
}
