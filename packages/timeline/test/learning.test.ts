import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { randomNormal } from "@surgkit/base/internal";
import { writeSafetensors } from "@surgkit/core/weights";
import { createEngine, setup } from "@surgkit/engine-torch";
import { findFeatureFiles, loadTimelineModel, readFeatureFile, trainTimelineModel } from "@surgkit/timeline";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { formatNpy } from "../../../tools/npy.js";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { exampleOf, labelsByStep, sampleRows, standardizationOf } from "../src/learn/examples.js";
import { assignFolds } from "../src/learn/folds.js";
import { fitHeads, PENALTIES } from "../src/learn/head.js";
import { calibrate, fitCalibration } from "../src/model/calibration.js";
import { scoreSteps, shapesOf } from "../src/model/network.js";
import { accuracyOf, firstSteps, labelAt, operationOf, PHASES, TASKS, trackOf, usualRuns } from "./support.js";

const scratch = scratchFolders();
const fixture = (name) => join(import.meta.dirname, "fixtures", name);
const expected = JSON.parse(readFileSync(fixture("learning.json"), "utf8"));
let engine;

beforeAll(async () => {
  await setup();
  engine = await createEngine();
});

const train = (operations, options = {}) => trainTimelineModel(operations, { engine, tasks: TASKS, ...options });
const predict = async (model, { track, operation = "new" }) => (await model.predict(track, { operation }))[0];
const furthest = (a, b) => Math.max(...b.map((value, i) => Math.abs(value - a[i])));

describe("the parts", () => {
  const pattern = (count) => Float32Array.from({ length: count }, (_, i) => 0.2 * Math.sin(i * i + count));

  test.each(["causal", "centred"])("the %s network equals PyTorch's, across its blocks", async (kind) => {
    const shapes = Object.entries(shapesOf(3, 5, 2));
    const weights = Object.fromEntries(
      shapes.map(([name, shape]) => [name, { data: pattern(shape[0] * (shape[1] ?? 1)), shape }]),
    );
    const network = { layers: 5, causal: kind === "causal", multiLabel: false, members: [weights] };
    const scores = await scoreSteps(
      network,
      trackOf(
        pattern(1800).map((value) => 5 * value),
        3,
      ),
      { engine },
    );
    expect(
      furthest(
        scores.filter((_, i) => (i >> 1) % 7 === 0),
        expected[kind],
      ),
    ).toBeLessThan(1e-4);
  });

  test.each([
    ["all", false, 2],
    ["withoutFirstHalf", false, 0],
    ["several", true, 2],
  ])("a head equals scikit-learn's logistic regression: %s", async (name, multiLabel, member) => {
    const [{ x, classes }, task] = [expected.heads, { classes: ["0", "1", "2"], multiLabel, folds: 2 }];
    const labels = classes.map((own) => [String(own)]);
    const halves = [0, 1].map((fold) =>
      exampleOf(trackOf(x.slice(120 * fold, 120 * fold + 120), 4), labels.slice(30 * fold, 30 * fold + 30), task, fold),
    );
    const [rows, fitted] = [sampleRows(halves, 100).flat(), []];
    for await (const heads of fitHeads(rows, standardizationOf(rows), task, { engine })) fitted.push(heads[member]);
    const head = { layers: 0, causal: false, multiLabel, members: [fitted[PENALTIES.indexOf(0.01)]] };
    expect(furthest(await scoreSteps(head, trackOf(x, 4), { engine }), expected.heads[name])).toBeLessThan(5e-3);
  });

  test.each([false, true])(
    "calibration brings overconfident claims down to how often they are right (several: %s)",
    (multiLabel) => {
      const shape = { classes: 2, multiLabel };
      const rows = Array.from({ length: 200 }, (_, i) => (i < 100 ? [0.99, i < 80] : [0.8, i < 160]));
      const scores = Float32Array.from(rows.flatMap(([claim]) => [claim, 1 - claim]));
      const targets = Float32Array.from(rows.flatMap(([, isRight]) => [+isRight, +!isRight]));
      const calibrated = calibrate(scores, shape, fitCalibration(scores, targets, shape).calibration);
      expect(furthest([calibrated[0], calibrated[200]], [0.8, 0.6])).toBeLessThan(0.02);
    },
  );

  test("no fold parts an operation, a patient or copies of one footage", () => {
    const recording = fc.record({
      operation: fc.nat(30),
      patient: fc.option(fc.nat(20), { nil: undefined }),
      footage: fc.nat(30),
    });
    fc.assert(
      fc.property(fc.array(recording, { maxLength: 12 }), (all) => {
        const given = all.map((own) => ({
          operation: `case${own.operation}`,
          patient: own.patient?.toString(),
          track: { sourceIds: [`${own.footage}`] },
        }));
        const { folds, foldOf } = assignFolds(given, 0);
        expect(new Set(foldOf).size).toBe(folds);
        const isTied = (a, b) => Object.keys(a).some((key) => a[key] !== undefined && a[key] === b[key]);
        expect(all.flatMap((a, i) => all.filter((b, j) => isTied(a, b) && foldOf[i] !== foldOf[j]))).toEqual([]);
      }),
    );
  });
});

describe("a model of three operations", () => {
  const [operations, unseen] = [[1, 2, 3].map((seed) => operationOf(seed)), operationOf(4)];
  const folder = join(scratch(), "model");
  let model, tested;

  beforeAll(async () => {
    const tensors = engine.memory().tensors;
    ({ model, test: tested } = await train(operations, { test: [unseen] }));
    await model.save(folder);
    expect(engine.memory().tensors).toBe(tensors);
  });

  test("finds the phases of another, and reports how well", async () => {
    const timeline = await predict(model, unseen);
    expect(timeline.segments.map(({ label, source }) => [label, source])).toEqual(
      PHASES.map((label) => [label, "predicted"]),
    );
    expect(accuracyOf(timeline, unseen.seconds)).toBeGreaterThan(0.95);
    expect(tested.phase.accuracy).toBeCloseTo(100 * accuracyOf(timeline, unseen.seconds), 6);
    expect(timeline).toMatchObject({ seen: false, calibrated: true, unknown: [], validation: { operations: 3 } });
    expect(timeline.validation.classes.access.seconds).toBe(
      operations.reduce((sum, own) => sum + own.labels.phase[0].span.to, 0),
    );
  });

  test("follows phases that repeat or are absent, and a clip from the middle", async () => {
    const odd = operationOf(5, {
      runs: [
        ["access", 60],
        ["dissection", 70],
        ["access", 60],
        ["closure", 60],
      ],
    });
    expect((await predict(model, odd)).segments.map(({ label }) => label)).toEqual([
      "access",
      "dissection",
      "access",
      "closure",
    ]);
    const clip = operationOf(6, { runs: [["clipping", 25]] });
    expect((await predict(model, clip)).segments.map(({ label }) => label)).toEqual(["clipping"]);
  });

  test("gives no phase to footage that is unlike its training", async () => {
    const track = {
      ...unseen.track,
      vectors: unseen.track.vectors.map((value, i) => (i >> 3 >= 100 && i >> 3 < 130 && i % 8 > 5 ? 6 : value)),
    };
    const timeline = await predict(model, { track });
    expect(timeline.unknown).toEqual([{ from: 100, to: 130 }]);
    expect([99, 100, 129, 130].map((time) => labelAt(timeline, time) !== undefined)).toEqual([
      true,
      false,
      false,
      true,
    ]);
    const other = await predict(model, {
      track: trackOf(
        randomNormal({ seed: 0, purpose: "other" }, 800).map((draw) => draw - 1),
        8,
      ),
    });
    expect(other).toMatchObject({
      segments: [],
      steps: [],
      unknown: [{ from: 0, to: 100 }],
      notices: [expect.stringMatching(/^All of this/)],
    });
  });

  test("is the same once stored, and names nobody", async () => {
    expect(await predict(await loadTimelineModel(folder, { engine }), unseen)).toEqual(await predict(model, unseen));
    for (const name of readdirSync(folder))
      expect(readFileSync(join(folder, name), "latin1")).not.toMatch(/smith|ward/);
  });

  test("knows an operation that it has seen, by its name or by its footage", async () => {
    const [renamed, encodedAgain] = [
      { ...operations[0], operation: "other" },
      { ...unseen, operation: "smith1" },
    ];
    for (const own of [renamed, encodedAgain]) {
      expect((await predict(model, own)).seen).toBe(true);
      await expect(model.test([own])).rejects.toMatchObject({ code: "DATA_LEAK" });
    }
  });

  test.each([
    [{ encoder: "theirs" }, /made elsewhere/],
    [trackOf(Array(12).fill(0), 6), /are 6 wide, and the model's are 8/],
    [{ every: 2 }, /2 s apart/],
    [{ vectors: unseen.track.vectors.with(19, NaN) }, /NaN or infinity at 2 s/],
  ])("refuses other features: %#", async (change, message) => {
    await expect(predict(model, { track: { ...unseen.track, ...change } })).rejects.toThrow(message);
  });

  test("is refused if it is damaged or newer, and replaces nothing but a model", async () => {
    const record = JSON.parse(readFileSync(join(folder, "model.json"), "utf8"));
    for (const [change, message] of [
      [{ version: 2 }, /newer Surgkit/],
      [{ width: 9 }, /does not fit/],
      [{ weights: "../x" }, /weights/],
      [{ format: "theirs" }, /theirs/],
    ]) {
      const copy = scratch();
      cpSync(folder, copy, { recursive: true });
      writeFileSync(join(copy, "model.json"), JSON.stringify({ ...record, ...change }));
      await expect(loadTimelineModel(copy, { engine })).rejects.toThrow(message);
      if (change.format) await expect(model.save(copy)).rejects.toThrow(/would be lost/);
    }
  });
});

test("a model of version 1 still opens, and predicts as it did", async () => {
  const timeline = await predict(await loadTimelineModel(fixture("model-v1"), { engine }), operationOf(4));
  const segments = JSON.parse(readFileSync(fixture("model-v1.segments.json"), "utf8"));
  expect(timeline.segments.map(({ span, label }) => ({ span, label }))).toEqual(segments);
});

test("a causal network tells apart phases that look alike, and never changes when later footage is added", async () => {
  const lookalike = (seed, scale) =>
    operationOf(seed, { runs: usualRuns(seed, scale), noise: 0.3, looks: { clipping: "access" } });
  const { model } = await train(
    [1, 2].map((seed) => lookalike(seed, 40)),
    { causal: true },
  );
  expect(accuracyOf(await predict(model, lookalike(3, 40)), lookalike(3, 40).seconds)).toBeGreaterThan(0.9);
  expect(model.tasks[0].method).toBe("network");
  // Long enough to fill more than one of the network's blocks.
  const { track } = lookalike(4, 800);
  const whole = await predict(model, { track });
  expect(whole.smoothing.lookedAhead).toBe(false);
  for (const steps of [1, 2, 257, 4100]) {
    const part = await predict(model, { track: firstSteps(track, steps) });
    expect(part.steps).toEqual(whole.steps.filter(({ span }) => span.to <= steps));
  }
});

test("an unlabelled second is no negative", async () => {
  const withHook = (seed) => {
    const { operation, track } = operationOf(seed, { noise: 0.1 });
    const at = (phase, labels) =>
      operationOf(seed)
        .labels.phase.slice(phase, phase + 1)
        .map(({ span: { from } }) => ({ span: { from, to: from + 4 }, labels }));
    return {
      operation,
      track,
      labels: { instrument: [...at(0, []), ...at(1, ["hook"]), ...at(2, ["hook", "clipper"]), ...at(3, [])] },
    };
  };
  const { model, warnings } = await train([1, 2, 3].map(withHook), {
    tasks: { instrument: { classes: ["hook", "clipper", "stapler"], multiLabel: true }, ...TASKS },
  });
  const { track, labels } = operationOf(4, { noise: 0.1 });
  const [, dissection, clipping] = labels.phase.map(({ span }) => span);
  expect((await predict(model, { track })).segments.map(({ label, span }) => [label, span])).toEqual([
    ["hook", { from: dissection.from, to: clipping.to }],
    ["clipper", clipping],
  ]);
  expect(warnings).toEqual([
    expect.stringMatching(/phase cover no footage.*left out/),
    expect.stringMatching(/instrument rests on only 3 operations/),
    expect.stringMatching(/never predicted: stapler/),
  ]);
});

test("an event that is shorter than a step labels that step", () => {
  const track = { every: 5, times: Float64Array.of(0, 5, 10), ends: Float64Array.of(5, 10, 15) };
  const event = [
    [0, 7],
    [7, 8, "clip"],
    [8, Infinity],
  ].map(([from, to, ...labels]) => ({ span: { from, to }, labels }));
  expect(labelsByStep(track, { event }, "event", true)).toEqual([[], ["clip"], []]);
});

test("training refuses what could not be validated honestly", async () => {
  const [a, b, c] = [1, 2, 3].map((seed) => operationOf(seed));
  await expect(train([a])).rejects.toThrow(/only one operation or patient/);
  await expect(train([a, { ...a, operation: "copy" }])).rejects.toThrow(/only one operation or patient/);
  await expect(train([{ ...a, patient: "P-1" }, b], { test: [{ ...c, patient: "p1" }] })).rejects.toMatchObject({
    code: "DATA_LEAK",
  });
  await expect(train([a, { ...b, track: { ...b.track, encoder: "other" } }])).rejects.toThrow(/different encoders/);
  await expect(train([a, b], { signal: AbortSignal.abort() })).rejects.toMatchObject({ name: "AbortError" });
});

describe("features that were made elsewhere", () => {
  const MATRIX = { width: 3, times: Float64Array.of(0, 1), vectors: Float32Array.of(0, 1, 2, 3, 4, 120) };

  test.each(["float16", "float64-by-column", "big-endian", "int64", "batch-axis"])("NumPy's %s", async (name) => {
    expect(await readFeatureFile(fixture(`${name}.npy`), { engine })).toMatchObject(MATRIX);
  });

  test("safetensors, with or without spans", async () => {
    const folder = scratch();
    using values = engine.tensor(MATRIX.vectors, [2, 3], "float32");
    using spans = engine.tensor([4, 5, 9, 10], [2, 2], "float32");
    await writeSafetensors(join(folder, "case10.safetensors"), { anything: values });
    await writeSafetensors(join(folder, "case2.safetensors"), { embeddings: values, spans });
    writeFileSync(join(folder, "._case2.npy"), "junk");
    const [timed, plain] = await Promise.all(
      (await findFeatureFiles(folder)).map(({ path }) => readFeatureFile(path, { engine })),
    );
    expect([plain, timed]).toMatchObject([MATRIX, { ...MATRIX, times: Float64Array.of(4, 9) }]);
    writeFileSync(join(folder, "Case_02.npy"), "");
    await expect(findFeatureFiles(folder)).rejects.toThrow(/name one operation/);
  });

  test("a damaged file is read or refused, and never crashes", async () => {
    const [file, sound] = [join(scratch(), "case.npy"), formatNpy(MATRIX.vectors, 3)];
    await fc.assert(
      fc.asyncProperty(fc.nat(sound.length - 1), fc.nat(255), fc.boolean(), async (place, byte, isCut) => {
        writeFileSync(file, isCut ? sound.subarray(0, place) : sound.with(place, byte));
        const read = await readFeatureFile(file, { engine }).catch((error) => error);
        expect(read.code ?? read.vectors.length).toBeOneOf(isCut ? ["BAD_DATA"] : ["BAD_DATA", 6]);
      }),
    );
  });
});
