// Answers about a real clip, beside transformers on every frame, and computed answers beside a limit.
import { join } from "node:path";
import { createEngine, setup } from "@surgkit/engine-torch";
import type { Answer } from "@surgkit/surgtemp";
import { ROOT } from "../workspace.js";
import { joinResults, type BenchResult } from "./benchmark.js";
import { benchComputed } from "./computed.js";
import { costOfFast } from "./fast-cost.js";
import { checkLength, findClip, firstAnswer, JOB, WITHOUT_CLIP } from "./first-answer.js";
import { peerPython } from "./peer.js";
import { compareProcesses, measureProcess, measureSurgkit, type ProcessRun } from "./process.js";
import { showProgress } from "./progress.js";

async function transformers(clip: string, dtype: string): Promise<ProcessRun> {
  const python = await peerPython();
  showProgress({ stage: `Timing transformers in ${dtype}` });
  const run = (job: object, env?: NodeJS.ProcessEnv): Promise<ProcessRun> =>
    measureProcess(
      [python, "-B", join(import.meta.dirname, "ask.py"), JSON.stringify({ ...JOB, clip, dtype, ...job })],
      {
        PYTHONPATH: join(ROOT, "packages/surgtemp/test/fixtures"),
        ...env,
      },
    );
  await run({ frames: 1, tokens: 1 });
  const peer = await run({}, { HF_HUB_OFFLINE: "1" });
  checkLength("transformers", Number(peer.stdout));
  return peer;
}

/** The video's encoding takes no part in it, so that may come from the cache. */
async function furtherQuestion(clip: string): Promise<number> {
  showProgress({ stage: "Timing a further question" });
  const questions = ["Which instruments appear?", JOB.question];
  const { stdout } = await measureSurgkit(
    "ask",
    clip,
    ...questions,
    "--model",
    JOB.model,
    "--max-tokens",
    `${JOB.tokens}`,
  );
  const { timings, tokens } = (JSON.parse(stdout) as Answer[])[1]!;
  checkLength("surgkit", tokens.answer);
  return timings.memory + timings.prompt + timings.generate;
}

/** With the defaults and with `--fast`. Both sides run in this processor's faster type. */
export async function benchAsk(): Promise<BenchResult> {
  const [computed, clip] = [await benchComputed(), findClip()];
  if (!clip) return joinResults({ "": WITHOUT_CLIP, computed });
  await setup({ onProgress: showProgress });
  const engine = await createEngine();
  const [ours, fast] = [await firstAnswer(clip, []), await firstAnswer(clip, ["--fast"])];
  const further = {
    name: "further question",
    ours: await furtherQuestion(clip),
    peer: ours.seconds,
    unit: "s",
    target: 10,
  };
  const peer = await transformers(clip, engine.dtype);
  const first = compareProcesses(ours, peer, { time: 1.2, memory: 1 });
  return joinResults({
    "": { ...first, cases: [...first.cases, further] },
    fast: compareProcesses(fast, peer, { time: 3, memory: 1 }),
    "fast:": await costOfFast(engine, { fast: fast.answer, exact: ours.answer }),
    computed,
  });
}

/** The same work on both sides: the plain model, in float32. */
export async function benchFullMemory(): Promise<BenchResult> {
  const clip = findClip();
  if (!clip) return WITHOUT_CLIP;
  const ours = await firstAnswer(clip, ["--memory", "full", "--dtype", "float32"]);
  return compareProcesses(ours, await transformers(clip, "float32"), { time: 1, memory: 1 / 0.6 });
}
