// The time for each token of an answer, after a prompt as long as a first answer's.
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { findProgram } from "@surgkit/base/internal";
import { createEngine } from "@surgkit/engine-torch";
import type { Answer } from "@surgkit/surgtemp";
import type { BenchResult } from "./benchmark.js";
import { findClip, JOB, warmUp, WITHOUT_CLIP } from "./first-answer.js";
import { median } from "./measure.js";
import { peerPython } from "./peer.js";
import { inScratchFolder, measureProcess, measureSurgkit } from "./process.js";
import { showProgress } from "./progress.js";

const [TOKENS, RUNS] = [64, 3];

export async function benchTokens(): Promise<BenchResult> {
  const clip = findClip();
  if (!clip) return WITHOUT_CLIP;
  await warmUp(clip, []);
  const [{ dtype }, python, llama] = [await createEngine(), await peerPython(), findProgram("llama-bench")];
  showProgress({ stage: `Timing tokens in ${dtype}` });
  const questions = Array<string>(RUNS).fill(JOB.question);
  const answers = JSON.parse(
    (await measureSurgkit("ask", clip, ...questions, "--model", JOB.model, "--max-tokens", `${TOKENS}`)).stdout,
  ) as Answer[];
  // The clock starts at the first token, and an answer that ends by itself has one more, which is not counted.
  const ours = median(
    answers.map(
      ({ timings, tokens, stopReason }) => (1000 * timings.generate) / (tokens.answer - Number(stopReason !== "end")),
    ),
  );
  const { prompt } = answers[0]!.tokens;

  return inScratchFolder(async (folder) => {
    const gguf = join(folder, "model.gguf");
    const job = JSON.stringify({ model: JOB.model, dtype, prompt, tokens: TOKENS, gguf });
    const peer = Number((await measureProcess([python, "-B", join(import.meta.dirname, "tokens.py"), job])).stdout);
    const cases = [{ name: "transformers", ours, peer, unit: "ms", target: 1.5 }];
    if (!llama) return { cases, skipped: [{ name: "llama.cpp", reason: "put its llama-bench on PATH" }] };
    const cache = dtype === "float32" ? "f32" : "f16";
    const flags = {
      m: gguf,
      p: 0,
      n: TOKENS,
      d: prompt,
      r: RUNS,
      t: availableParallelism(),
      ctk: cache,
      ctv: cache,
      ngl: 0,
      o: "json",
    };
    const { stdout } = await measureProcess([
      llama,
      ...Object.entries(flags).flatMap(([flag, value]) => [`-${flag}`, `${value}`]),
    ]);
    const [{ samples_ts: rates }] = JSON.parse(stdout) as [{ samples_ts: number[] }];
    return {
      cases: [...cases, { name: "llama.cpp", ours, peer: 1000 / median(rates), unit: "ms", target: 0.8 }],
      skipped: [],
    };
  });
}
