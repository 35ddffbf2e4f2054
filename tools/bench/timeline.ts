// Training the temporal network on 40 operations beside PyTorch, and a whole `timeline train` on three.
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { randomNormal, randomUniform, writeAtomically } from "@surgkit/base/internal";
import { createEngine, setup } from "@surgkit/engine-torch";
import type { Track } from "@surgkit/features";
import { exampleOf, sampleRows, standardizationOf, type Example } from "../../packages/timeline/src/learn/examples.js";
import { trainNetwork, updatesFor } from "../../packages/timeline/src/learn/train-network.js";
import { validate } from "../../packages/timeline/src/learn/validation.js";
import { scoreSteps } from "../../packages/timeline/src/model/network.js";
import { formatNpy } from "../npy.js";
import type { BenchCase, BenchResult } from "./benchmark.js";
import { peerPython } from "./peer.js";
import { inScratchFolder, measureProcess, measureSurgkit } from "./process.js";
import { showProgress } from "./progress.js";

/** As SigLIP 2's vectors, and about as long as Cholec80's operations. */
const [WIDTH, OPERATIONS, SECONDS] = [768, 40, 2300];
const TASK = { classes: ["a", "b", "c", "d", "e", "f", "g"], multiLabel: false };
const LAYERS = 10;
/** Both sides must have learnt as much, in percent of the steps of operations that they did not see. */
const MOST_DIFFERENCE = 5;

/** The phases in order, each a faint direction under noise that is partly slow, as a real encoder's errors are. */
function drawOperation(seed: number, seconds: number): { track: Track; phases: number[] } {
  const lengths = [...randomUniform({ seed, purpose: "lengths" }, TASK.classes.length)].map((draw) => 0.2 + draw);
  const total = lengths.reduce((sum, length) => sum + length);
  const phases = lengths.flatMap((length, phase) => Array<number>(Math.round((seconds * length) / total)).fill(phase));
  const directions = randomNormal({ seed: 0, purpose: "directions" }, TASK.classes.length * WIDTH);
  const noise = randomNormal({ seed, purpose: "noise" }, 2 ** 19);
  const starts = randomUniform({ seed, purpose: "starts" }, phases.length).map((draw) =>
    Math.floor(draw * (noise.length - WIDTH)),
  );
  const vectors = new Float32Array(phases.length * WIDTH).map((_, i) => {
    const [step, column] = [Math.floor(i / WIDTH), i % WIDTH];
    const slow = noise[starts[step - (step % 10)]! + WIDTH - 1 - column]!;
    return 0.1 * directions[phases[step]! * WIDTH + column]! + noise[starts[step]! + column]! + slow;
  });
  const times = Float64Array.from(phases.keys());
  return { track: { every: 1, times, ends: times.map((time) => time + 1), width: WIDTH, vectors }, phases };
}

async function besidePyTorch(folder: string): Promise<BenchCase> {
  const examples: Example[] = [];
  for (let i = 0; i < OPERATIONS + 4; i++) {
    const { track, phases } = drawOperation(i, SECONDS * (0.5 + (i % OPERATIONS) / OPERATIONS));
    examples.push(
      exampleOf(
        track,
        phases.map((phase) => [TASK.classes[phase]!]),
        TASK,
        0,
      ),
    );
    await writeAtomically(join(folder, `x${i}.npy`), formatNpy(track.vectors, WIDTH));
    await writeAtomically(join(folder, `y${i}.npy`), formatNpy(Float32Array.from(phases), 1));
  }
  const [train, test, compute] = [
    examples.slice(0, OPERATIONS),
    examples.slice(OPERATIONS),
    { engine: await createEngine() },
  ];
  showProgress({ stage: `Training on ${OPERATIONS} operations` });
  const started = performance.now();
  const standardization = standardizationOf(sampleRows(train, 12_000).flat());
  const job = { ...TASK, layers: LAYERS, causal: false, standardization, seed: 0 };
  const members = [await trainNetwork(train, job, compute)];
  const ours = (performance.now() - started) / 1000;
  const scores = [];
  for (const { track } of test) scores.push(await scoreSteps({ ...job, members }, track, compute));
  const { accuracy } = validate(test, scores, TASK);

  showProgress({ stage: "Training the same network in PyTorch" });
  const settings = { folder, train: train.length, test: test.length, layers: LAYERS, updates: updatesFor(train) };
  const { stdout } = await measureProcess([
    await peerPython(),
    "-B",
    join(import.meta.dirname, "timeline.py"),
    JSON.stringify(settings),
  ]);
  const peer = JSON.parse(stdout) as { seconds: number; accuracy: number };
  showProgress({ stage: `Held-out accuracy: ours ${accuracy.toFixed(1)}, PyTorch's ${peer.accuracy.toFixed(1)}` });
  if (accuracy < peer.accuracy - MOST_DIFFERENCE)
    throw new SurgkitError("ENGINE_FAILED", "Ours learnt less than the peer.");
  return { name: "train time", ours, peer: peer.seconds, unit: "s", target: 1 };
}

/** The whole command, with its cross-validation, on phases and instruments. */
async function threeOperations(folder: string): Promise<BenchCase> {
  const [phaseRows, instrumentRows] = [["operation,start,end,phase"], ["operation,start,end,instrument"]];
  for (const seed of [1, 2, 3]) {
    const { track, phases } = drawOperation(seed, 7200);
    await writeAtomically(join(folder, "features", `case${seed}.npy`), formatNpy(track.vectors, WIDTH));
    for (const [phase, name] of TASK.classes.entries()) {
      const [from, to] = [phases.indexOf(phase), phases.lastIndexOf(phase) + 1];
      phaseRows.push(`case${seed},${from},${to},${name}`);
      for (let start = from; start + 60 < to; start += 80)
        instrumentRows.push(`case${seed},${start},${start + 60},${name}`);
    }
  }
  const labels = [];
  for (const [name, rows] of Object.entries({ phaseRows, instrumentRows })) {
    await writeAtomically(join(folder, `${name}.csv`), rows.join("\n"));
    labels.push("--labels", join(folder, `${name}.csv`));
  }
  showProgress({ stage: "Training on three operations of two hours" });
  const { seconds } = await measureSurgkit(
    "timeline",
    "train",
    ...labels,
    "--features",
    join(folder, "features"),
    "--out",
    join(folder, "model"),
  );
  return { name: "three operations", ours: seconds, peer: 60, unit: "s", target: 1 };
}

export async function benchTimeline(): Promise<BenchResult> {
  await setup({ onProgress: showProgress });
  return { cases: [await inScratchFolder(besidePyTorch), await inScratchFolder(threeOperations)], skipped: [] };
}
