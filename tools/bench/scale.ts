// What each layer of the 7B model adds to a training step's memory, from steps at its full widths with few layers.
import { join } from "node:path";
import { createEngine, setup } from "@surgkit/engine-torch";
import { setup as setupKernels } from "@surgkit/temp-kernels";
import type { Job, JobResult } from "../gpu-check/job.js";
import { SEVEN_B, writeRandomLlava } from "../gpu-check/random-llava.js";
import { ROOT } from "../workspace.js";
import type { BenchResult } from "./benchmark.js";
import { inScratchFolder, measureProcess } from "./process.js";
import { showProgress } from "./progress.js";

/** As many as are selected, so that the prompt has nearly the paper's length. */
const FRAMES = 10;

/** In MB: the peak that was measured, and the forecast. */
function measureStep(decoderLayers: number, towerLayers: number): Promise<number[]> {
  showProgress({
    stage: `A step with ${decoderLayers} of the language model's layers and ${towerLayers} of the tower's`,
  });
  return inScratchFolder(async (folder) => {
    const size = {
      decoder: { ...SEVEN_B.decoder, layers: decoderLayers },
      tower: { ...SEVEN_B.tower, layers: towerLayers },
    };
    await writeRandomLlava(folder, join(ROOT, "packages/surgtemp/test/fixtures/models/llava-hf"), size, FRAMES);
    const job: Job = { kind: "paper", folder, device: "cpu", dtype: "bfloat16", frames: FRAMES, clips: 0, runs: 1 };
    const { peakBytes, stdout } = await measureProcess([
      process.execPath,
      ...process.execArgv,
      join(ROOT, "tools/gpu-check/job.ts"),
      JSON.stringify(job),
    ]);
    return [peakBytes! / 1e6, (JSON.parse(stdout) as JobResult).forecastBytes! / 1e6];
  });
}

export async function benchScale(): Promise<BenchResult> {
  await setup({ onProgress: showProgress });
  await setupKernels({ onProgress: showProgress });
  if ((await createEngine()).dtype !== "bfloat16" || process.platform !== "linux") {
    return {
      cases: [],
      skipped: [{ name: "memory", reason: "needs Linux, and a processor with bfloat16 instructions" }],
    };
  }
  const [least, deeper, taller] = [await measureStep(1, 1), await measureStep(2, 1), await measureStep(1, 4)];
  const [decoder, tower] = [deeper.map((own, i) => own - least[i]!), taller.map((own, i) => (own - least[i]!) / 3)];
  const whole = least.map(
    (own, i) => own + (SEVEN_B.decoder.layers - 1) * decoder[i]! + (SEVEN_B.tower.layers - 1) * tower[i]!,
  );
  const rows = {
    "one layer of each": least,
    "a further language layer": decoder,
    "a further tower layer": tower,
    "every layer, extrapolated": whole,
  };
  return {
    cases: Object.entries(rows).map(([name, [ours, peer]]) => ({
      name,
      ours: ours!,
      peer: peer!,
      unit: "MB",
      target: 0,
    })),
    skipped: [],
  };
}
