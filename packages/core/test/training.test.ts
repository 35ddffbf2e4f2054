import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Linear, Lora, Parameter, ParameterSet, scope } from "@surgkit/core";
import { forecastTraining, readRun, train } from "@surgkit/core/training";
import { loadTensor, readSafetensors } from "@surgkit/core/weights";
import { createEngine, setup } from "@surgkit/engine-torch";
import { describe, expect, test, vi } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";

const disk = vi.hoisted(() => ({ beforeChange: undefined }));
vi.mock("node:fs/promises", async (importOriginal) => {
  const fs = await importOriginal();
  const watched =
    (change) =>
    (...args) => (disk.beforeChange?.(), change(...args));
  return { ...fs, rename: watched(fs.rename), rm: watched(fs.rm), writeFile: watched(fs.writeFile) };
});

await setup();
const engine = await createEngine({ dtype: "float32" });
const scratch = scratchFolders();

/** Fits y = 2x - 1 from noisy batches. */
async function fit(folder, overrides = {}) {
  const on = overrides.engine ?? engine;
  using slope = scope(() => new Parameter(on.full([1], 0.5)));
  using offset = scope(() => new Parameter(on.zeros([1])));
  const run = await train({
    engine,
    folder,
    settings: { data: { seed: 1 } },
    operations: ["A", "B"],
    groups: [
      { name: "slope", parameters: [["slope", slope]], learningRate: 0.1, weightDecay: 0.01 },
      { name: "offset", parameters: [["offset", offset]], learningRate: 0.05 },
    ],
    stages: [
      { name: "first", batches: 5, accumulation: 2, learningRates: { offset: 0 } },
      { name: "second", batches: 3, restart: true },
    ],
    optimizer: { warmUp: 0.1, clipNorm: 1 },
    batch: async ({ step, sample }) => on.randomNormal([8], { seed: 10 * step + sample }),
    loss: (x) => ({ loss: x.mul(slope.value).add(offset.value).sub(x.mul(2).sub(1)).square().mean() }),
    ...overrides,
  });
  return { run, weights: [slope.value.item(), offset.value.item()] };
}

const withoutTimes = ({ curves }) => [
  curves.steps.map((point) => ({ ...point, seconds: 0, waited: 0 })),
  curves.validation,
];
const validation = (...losses) => ({ metric: "loss", operations: ["C"], run: async () => ({ loss: losses.shift() }) });

describe("the plan", () => {
  test("gives each batch once, freezes a group, and restarts the schedule", async () => {
    const seen = [];
    const batch = (at) => (seen.push(Object.values(at).join("")), engine.tensor([1]));
    const { run } = await fit(scratch(), { batch, optimizer: { warmUp: 0.3, floor: 0.2 } });
    expect(seen).toEqual(["0000", "0101", "0210", "0311", "0420", "1030", "1140", "1250"]);
    expect(run.curves.steps.map(({ rate }) => rate)).toEqual([0, 1, 0.6, 0, 1, 0.6].map((r) => expect.closeTo(r)));
    const frozen = await fit(scratch(), { stages: [{ name: "one", batches: 4, learningRates: { offset: 0 } }] });
    expect(frozen.weights).toEqual([expect.closeTo(0.75, 0), 0]);
  });

  test("accumulating batches equals one batch of them all", async () => {
    const values = [1, -2, 0.5, 3];
    const whole = await fit(scratch(), { stages: [{ name: "s", batches: 3 }], batch: () => engine.tensor(values) });
    const parts = await fit(scratch(), {
      stages: [{ name: "s", batches: 6, accumulation: 2 }],
      batch: ({ sample }) => engine.tensor(values.slice(2 * sample, 2 * sample + 2)),
    });
    expect(parts.weights).toEqual(whole.weights.map((weight) => expect.closeTo(weight, 6)));
    expect(parts.run.curves.steps[0].gradientNorm).toBeCloseTo(whole.run.curves.steps[0].gradientNorm, 5);
  });

  test("batches load ahead, are used in order, and are freed also when the run fails", async () => {
    const before = engine.memory().tensors;
    let [loading, most] = [0, 0];
    const batch = async ({ step, sample }) => {
      most = Math.max(most, ++loading);
      await sleep(sample === 0 ? 8 : 1);
      loading--;
      if (step === 1) throw new Error("unreadable clip");
      return engine.tensor([1]);
    };
    const steps = [];
    const failing = fit(scratch(), { batch, prefetch: 4, onStep: ({ step }) => steps.push(step) });
    await expect(failing).rejects.toThrow("unreadable clip");
    expect([most, steps, engine.memory().tensors]).toEqual([5, [1], before]);
  });
});

describe("checkpoints", () => {
  test("a second run into a folder that is in use is refused, and changes nothing", async () => {
    const folder = scratch();
    const prepare = async () => {
      const refusal = {
        code: "IN_USE",
        message: expect.stringContaining(`${folder} is in use by process ${process.pid}`),
      };
      await expect(fit(folder, { settings: "other" })).rejects.toMatchObject(refusal);
    };
    expect((await fit(folder, { prepare })).weights).toEqual((await fit(scratch())).weights);
  });

  test("a kill before any change on disk resumes to the same weights and curves", async () => {
    const [folder, snapshots] = [scratch(), []];
    disk.beforeChange = () => {
      snapshots.push(scratch());
      cpSync(folder, snapshots.at(-1), { recursive: true, filter: (path) => !path.endsWith(".lock") });
    };
    const options = { saveEvery: { steps: 2 } };
    const unbroken = await fit(folder, options).finally(() => (disk.beforeChange = undefined));
    expect(snapshots.filter((each) => readdirSync(each).some((name) => name.endsWith(".tmp")))).toHaveLength(12);
    for (const snapshot of snapshots) {
      const resumed = await fit(snapshot, options);
      expect(resumed.weights).toEqual(unbroken.weights);
      expect(withoutTimes(resumed.run)).toEqual(withoutTimes(unbroken.run));
      expect(readdirSync(snapshot).filter((name) => name.endsWith(".tmp"))).toEqual([]);
    }
  });

  test.each(["float32", "bfloat16"])("an abort saves, and resumes to the same weights, in %s", async (dtype) => {
    const options = { engine: await createEngine({ dtype }) };
    const [folder, controller] = [scratch(), new AbortController()];
    const onStep = ({ step }) => step === 2 && controller.abort();
    await expect(fit(folder, { ...options, onStep, signal: controller.signal })).rejects.toThrow("aborted");
    expect((await readRun(folder)).step).toBe(2);
    const [resumed, unbroken] = [await fit(folder, options), await fit(scratch(), options)];
    expect(readFileSync(resumed.run.weights.latest)).toEqual(readFileSync(unbroken.run.weights.latest));
  });

  test("float32 master weights keep updates that bfloat16 would round away", async () => {
    const on = await createEngine({ dtype: "bfloat16" });
    using weight = scope(() => new Parameter(on.full([1], 1)));
    const { run } = await fit(scratch(), {
      engine: on,
      tf32: true,
      groups: [{ name: "all", parameters: [["weight", weight]], learningRate: 1e-3 }],
      stages: [{ name: "s", batches: 50 }],
      optimizer: { floor: 1 },
      loss: () => ({ loss: weight.value.sum().neg() }),
    });
    expect(weight.value.item()).toBeCloseTo(1.05, 2);
    using master = loadTensor(engine, (await readSafetensors(run.weights.latest)).get("weight"));
    expect(master.item()).toBeCloseTo(1.05, 5);
  });

  test("the best and the latest are kept, and nothing else", async () => {
    const folder = scratch();
    writeFileSync(join(folder, "weights-notes.txt"), "");
    const { run } = await fit(folder, { validation: { ...validation(3, 1, 2, 2), every: 2 } });
    expect(run.curves.validation.map(({ step }) => step)).toEqual([2, 3, 4, 6]);
    expect(run).toMatchObject({ best: { step: 3, value: 1 }, operations: { trained: ["A", "B"], validated: ["C"] } });
    const files = ["optimizer-6.safetensors", "run.json", "weights-3.safetensors", "weights-6.safetensors"];
    expect(readdirSync(folder).sort()).toEqual([...files, "weights-notes.txt"]);
  });

  test.each([3, 6])("stopped in the validation of step %d, it saves, and validates on resuming", async (step) => {
    const [folder, controller] = [scratch(), new AbortController()];
    const [before, after] = step === 3 ? [[], [1, 2]] : [[2], [1]];
    const run = async ({ signal }) => {
      if (before.length === 0) controller.abort();
      signal.throwIfAborted();
      return { loss: before.shift() };
    };
    const stopping = { validation: { ...validation(), run }, signal: controller.signal };
    await expect(fit(folder, stopping)).rejects.toThrow("aborted");
    expect((await readRun(folder)).step).toBe(step);
    await fit(folder, { validation: validation(...after) });
    const { best, curves } = await readRun(folder);
    expect([best.step, curves.validation.map((point) => point.step)]).toEqual([step, [3, 6]]);
  });

  test("a loss that is not finite stops the run, and keeps the last checkpoint", async () => {
    const folder = scratch();
    const batch = ({ step }) => engine.tensor([step === 4 ? NaN : 1]);
    await expect(fit(folder, { batch })).rejects.toMatchObject({
      code: "TRAINING_DIVERGED",
      message: expect.stringContaining("NaN at step 5. The checkpoint of step 3 is kept"),
    });
    expect(existsSync((await readRun(folder)).weights.latest)).toBe(true);
  });

  test("resuming names what changed, and a newer run is refused", async () => {
    const folder = scratch();
    await fit(folder);
    await expect(fit(folder, { settings: { data: { seed: 2 } } })).rejects.toThrow("data.seed was 1, and is now 2");
    await expect(fit(folder, { optimizer: { warmUp: 0.1 } })).rejects.toThrow("optimizer.clipNorm was 1");
    const sample = join(import.meta.dirname, "fixtures/run-v1");
    expect(await readRun(sample)).toMatchObject({ step: 1, best: { step: 1 } });
    const newer = { ...JSON.parse(readFileSync(join(sample, "run.json"), "utf8")), version: 3 };
    writeFileSync(join(folder, "run.json"), JSON.stringify(newer));
    await expect(readRun(folder)).rejects.toThrow("newer Surgkit");
  });
});

test("a run's folder names no operation, and one of version 1 loses its names when it is resumed", async () => {
  const [folder, operations] = [scratch(), ["Jane Roe"]];
  const { run } = await fit(folder, { operations });
  const file = join(folder, "run.json");
  const written = readFileSync(file, "utf8");
  expect([written.includes("Roe"), (await readRun(folder)).operations.trained]).toEqual([false, operations]);
  await expect(fit(folder, { operations: ["John Doe"] })).rejects.toThrow('was "Jane Roe"');

  const old = { version: 1, pseudonyms: undefined, operations: run.operations, settings: { size: 1 } };
  writeFileSync(file, JSON.stringify({ ...JSON.parse(written), ...old }));
  const resume = (size) => fit(folder, { operations, settingsInVersion1: async () => ({ size }) });
  await expect(resume(2)).rejects.toThrow("size was 1, and is now 2");
  await resume(1);
  expect(JSON.parse(readFileSync(file, "utf8"))).toEqual(JSON.parse(written));
});

test("validating on an operation that is trained on is refused unless the caller insists", async () => {
  const leaking = { ...validation(1, 1), operations: ["B", "C"] };
  await expect(fit(scratch(), { validation: leaking })).rejects.toMatchObject({ code: "DATA_LEAK" });
  expect((await fit(scratch(), { validation: { ...leaking, allowSeen: true } })).run.step).toBe(6);
});

test("the forecast counts the optimizer's state, and grows with the work", () => {
  const size = { frozenWeights: 1e9, trainedWeights: 1e8, activationBytes: 1e9, flops: 1e15 };
  const { bytes, seconds } = forecastTraining(engine, size);
  expect(bytes).toBe(600e6 + 4e9 + 2e9 + 1e9);
  expect(seconds).toBeGreaterThan(1);
});

test("LoRA starts as no change, merges into the same function, and leaves when disposed", () => {
  using model = new ParameterSet();
  const layer = new Linear(model.under("layer"), 3, 2);
  model.declare("table.weight", [2, 3]);
  scope(() => {
    model.entries().forEach(([, parameter], seed) => parameter.assign(engine.randomNormal(parameter.shape, { seed })));
    const output = () => layer.forward(engine.tensor([1, -2, 3], [1, 3]), "silu").toArray();
    const close = (values) => values.map((value) => expect.closeTo(value, 5));
    const plain = output();
    const adapt = () => {
      const lora = new Lora(model, () => ({ rank: 2, scale: 0.5 }));
      lora.initialise(0);
      expect([[...lora.layers.keys()], output()]).toEqual([["layer"], close(plain)]);
      lora.parameters.entries()[1][1].assign(engine.full([2, 2], 1));
      return lora;
    };
    adapt().dispose();
    expect(output()).toEqual(plain);
    const lora = adapt();
    const adapted = output();
    expect(adapted).not.toEqual(close(plain));
    expect(lora.merge()).toBeLessThan(1e-6);
    expect(output()).toEqual(close(adapted));
  });
});
