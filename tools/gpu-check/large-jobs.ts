// An answer and a training step at the 7B model's size, beside PyTorch. A rehearsal on the CPU takes a small one.
import { join } from "node:path";
import { inScratchFolder, measureProcess } from "../bench/process.js";
import type { Job, JobResult } from "./job.js";
import { SEVEN_B, writeRandomLlava, type Size } from "./random-llava.js";

const REHEARSAL: Size = {
  decoder: { width: 128, mlp: 256, layers: 2, heads: 4, keyHeads: 2, vocabulary: 1024 },
  tower: { width: 64, mlp: 128, layers: 2, heads: 2 },
};
/** The smallest such cards offer about 22.5 GiB, of which CUDA and the allocator take some. */
const CARD_BYTES = 21.5 * 2 ** 30;

export type Measured = JobResult & { peakBytes: number };

async function measure(command: string[], job: Job & { tokens?: number }): Promise<Measured> {
  const { stdout, peakBytes } = await measureProcess([...command, JSON.stringify(job)]);
  const result = JSON.parse(stdout) as JobResult;
  return { ...result, peakBytes: (job.device === "cpu" ? peakBytes : result.gpuBytes) ?? NaN };
}

/** `attempt` runs each job, and records any failure. */
export function runLargeJobs(
  device: string,
  attempt: (name: string, work: () => unknown) => Promise<boolean>,
): Promise<Record<string, Measured>> {
  const here = (name: string): string => join(import.meta.dirname, name);
  return inScratchFolder(async (folder) => {
    const shared = {
      folder,
      device,
      runs: 2,
      ...(device === "cpu" ? ({ frames: 4, dtype: "float32" } as const) : ({ frames: 64, dtype: "bfloat16" } as const)),
    };
    await writeRandomLlava(folder, here("tiny"), device === "cpu" ? REHEARSAL : SEVEN_B, shared.frames);
    const results: Record<string, Measured> = {};
    const run = (name: string, command: string[], job: Job & { tokens?: number }): Promise<boolean> =>
      attempt(name, async () => {
        const { seconds, peakBytes, tokens } = (results[name] = await measure(command, job));
        console.log(`  ${name}, ${tokens} tokens: ${seconds.toPrecision(3)} s, ${(peakBytes / 1e9).toFixed(1)} GB`);
        if (job.kind === "24gb" && !(peakBytes <= CARD_BYTES)) throw new Error("That is more than a 24 GB card has.");
      });
    for (const kind of ["answer", "paper", "24gb"] as const) {
      const name = kind === "answer" ? "an answer" : `a step of the ${kind} preset`;
      if (!(await run(name, [process.execPath, here("job.js")], { ...shared, kind })) || kind === "24gb") continue;
      await run(`${name} in PyTorch`, ["python3", "-B", here("job.py")], {
        ...shared,
        kind,
        tokens: results[name]!.tokens,
      });
    }
    return results;
  });
}
