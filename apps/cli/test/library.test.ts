// The package's exports, called as a program would call them.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readSafetensors } from "@surgkit/core/weights";
import { writeQuestions } from "@surgkit/datasets";
import { readPredictions } from "@surgkit/eval";
import { STAMP, writeTimeline } from "@surgkit/timeline/format";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { questionSet, writeRows } from "../../../packages/eval/test/support.js";
import { drawnExamples, readyEngine, TINY_TRAINING } from "../../../packages/surgtemp/test/support.js";
import { COLOURS, TINY, tinyModel, writeFrames } from "../../../packages/videomae/test/support.js";
import * as surgkit from "../src/index.js";
import { scratch, tiny } from "./support.js";

const engine = await readyEngine();
const folder = scratch();
const at = (...names) => join(folder, ...names);
const writeJson = (name, value) => (writeFileSync(at(name), JSON.stringify(value)), at(name));
const video = writeFrames(
  at("recordings/B"),
  COLOURS.flatMap((colour) => Array(4).fill(colour)),
);

let writes;
beforeEach(() => {
  writes = [process.stdout, process.stderr].map((stream) => vi.spyOn(stream, "write"));
});
afterEach(() => {
  const printed = writes.flatMap(({ mock }) => mock.calls);
  vi.restoreAllMocks();
  expect(printed).toEqual([]);
});

test("importing it needs no set-up, and loads no addon", () => {
  const script = `process.dlopen = (_, file) => { throw new Error(file); };
    console.log(typeof (await import("surgkit")).loadSurgTemp);`;
  const options = { cwd: import.meta.dirname, env: { SURGKIT_CACHE: scratch() }, encoding: "utf8" };
  expect(execFileSync(process.execPath, ["--input-type=module", "--eval", script], options)).toBe("function\n");
});

test("a model is loaded on the engine that is named or given, and unknown options are refused", async () => {
  const model = tiny("smolvlm");
  using chosen = await surgkit.loadSurgTemp({ model, dtype: "float32", onNotice: vi.fn() });
  using given = await surgkit.loadSurgTemp({ model, engine });
  expect(chosen.engine).toMatchObject({ name: "torch", device: "cpu", dtype: "float32" });
  expect(given.engine).toBe(engine);
  await expect(surgkit.loadSurgTemp({ model, engine: "onnx" })).rejects.toThrow("torch");
  await expect(surgkit.loadSurgTemp({ modle: model })).rejects.toThrow("no option modle");
});

test("ask answers each question, and writes the report", async () => {
  const onAnswer = vi.fn();
  const options = { model: tiny("smolvlm"), engine, frames: 2, maxTokens: 2, report: at("ask.html"), onAnswer };
  const answers = await surgkit.ask(video, ["One?", "Two?"], options);
  expect(answers.map(({ question, frames }) => [question, frames.length])).toEqual([
    ["One?", 2],
    ["Two?", 2],
  ]);
  expect(onAnswer.mock.calls.map(([answer]) => answer)).toEqual(answers);
  expect(existsSync(at("ask.html"))).toBe(true);
  await expect(surgkit.ask(video, ["One?"], { ...options, signal: AbortSignal.abort() })).rejects.toThrow("abort");
});

test("extractFrames writes the frames that are named", async () => {
  expect(await surgkit.extractFrames(video, { indices: [5], out: at("frames") })).toMatchObject({
    frameCount: 12,
    frames: [{ index: 5, path: at("frames/000005.png") }],
  });
});

test("questions that were read earlier are recorded as their file's", async () => {
  const questions = questionSet(folder, 2);
  const questionsFile = writeRows(at("set.jsonl"), questions);
  const { out, record } = await surgkit.predict(questions, () => "Yes.", { out: at("yes.jsonl"), questionsFile });
  expect(record.data.file).toBe("set.jsonl");
  expect((await surgkit.evaluate(out)).count).toBe(4);
  await expect(surgkit.predict(questions, () => "No.", { out: questionsFile, questionsFile })).rejects.toThrow(
    "itself",
  );
});

test("trainAdapter forecasts a grid, and trains and scores a run", async () => {
  await writeQuestions(
    at("train.jsonl"),
    drawnExamples(scratch(), "A").map((example) => ({ ...example, provenance: undefined })),
  );
  await writeQuestions(at("test.jsonl"), questionSet(scratch(), 1));
  const data = { train: "train.jsonl", test: "test.jsonl" };
  const config = writeJson("adapter.json", { ...TINY_TRAINING, data, epochs: 1, predict: { maxTokens: 2 } });

  const onRun = vi.fn();
  const set = ["grid={ one: {}, two: { epochs: 2 } }"];
  const { runs: plans } = await surgkit.trainAdapter(config, { engine, set, forecast: true, onRun });
  expect(plans.map(({ settings }) => settings.epochs)).toEqual([1, 2]);
  expect(onRun).toHaveBeenLastCalledWith({ name: "two", index: 1, count: 2 });
  expect(existsSync(at("adapter-run"))).toBe(false);

  const { runs, scores } = await surgkit.trainAdapter(config, { engine });
  expect(runs).toMatchObject([{ adapter: at("adapter-run/adapter") }]);
  expect(scores.runs).toMatchObject([{ name: "adapter-run", metrics: { bleu: expect.any(Number) } }]);
});

test("an adapter is trained and tested on what timelines know, unless their model has seen the operation", async () => {
  const [train, test] = ["C", "D"].map((name) =>
    drawnExamples(mkdirSync(at(name), { recursive: true }), name).slice(0, 2),
  );
  for (const [name, rows] of Object.entries({ train, test }))
    await writeQuestions(
      at(`told-${name}.jsonl`),
      rows.map((row) => ({ ...row, provenance: undefined })),
    );
  const segments = [{ label: "disc", span: { from: 1, to: 3 }, confidence: 1, source: "predicted" }];
  const timeline = { ...STAMP, task: "shape", classes: ["disc"], multiLabel: true, segments, steps: [], notices: [] };
  const write = (operation, seen) =>
    writeTimeline(at("timelines", `${operation}.json`), { ...timeline, operation, seen });
  const data = { train: "told-train.jsonl", test: "told-test.jsonl", timelines: "timelines" };
  const config = writeJson("told.json", { ...TINY_TRAINING, data, predict: { maxTokens: 1 } });

  await Promise.all([write("C", true), write("D")]);
  await expect(surgkit.trainAdapter(config, { engine })).rejects.toThrow(
    /timelines of "?C\b.* trust timelines too far/,
  );
  await write("C");
  const { runs } = await surgkit.trainAdapter(config, { engine });
  using model = await surgkit.loadSurgTemp({ engine, adapter: runs[0].adapter });
  expect(model.contextTasks).toEqual(["shape"]);
  const { rows } = await readPredictions(at("told-run/predictions.jsonl"));
  expect(rows.map(({ context }) => context)).toEqual(["Timeline: shape: disc.", undefined]);
});

test("a classifier is fine-tuned, tested, and run over a recording with its true labels", async () => {
  const manifest = (operation) =>
    writeRows(
      at(`${operation}.jsonl`),
      COLOURS.map((colour, i) => ({
        ...{ format: "surgkit-clip", version: 1, id: `${operation}/${i}`, operation, source: operation },
        ...{ video: writeFrames(at(`${operation}${i}`), Array(4).fill(colour), operation.charCodeAt(0)) },
        ...{ dataset: "drawn", licence: "CC0-1.0", part: "train", task: "phase", labels: [colour], classIds: [i] },
        ...{ sourceSpan: { from: 0, to: 4 }, sourceFrames: { first: 0, last: 3 } },
        ...{ frameSeconds: 1, fps: 1, frames: 4, padding: 0, width: 24, height: 16 },
      })),
    );
  const options = { engine, workers: 1, onWarning: vi.fn() };
  const config = writeJson("phase.json", { ...TINY, data: { train: manifest("X") } });
  const { runs, report } = await surgkit.finetuneClassifier(config, options);
  expect(report).toBe(runs[0].report);
  expect(options.onWarning).toHaveBeenCalledWith(expect.stringContaining("could not be checked against exclusions"));
  const model = runs[0].folder;

  const testing = { ...options, clips: manifest("Y"), out: at("scores"), segments: 1 };
  const { evaluation, models } = await surgkit.testClassifiers([model], testing);
  expect([evaluation.count, models[0].name]).toEqual([3, "phase-run"]);

  const rows = COLOURS.map((colour, i) => `B,${4 * i},${4 * i + 4},${colour}\n`);
  writeFileSync(at("phases.csv"), `Case,Start,End,Phase\n${rows.join("")}`);
  const mapping = writeJson("mapping.json", { table: "phases.csv", recordings: "recordings" });
  const labels = await surgkit.openDataset("table", mapping);
  const { steps } = await surgkit.classify(video, { ...options, model, labels, out: [at("B.vtt")] });
  expect(steps.flatMap(({ labels }) => labels)).toEqual(COLOURS);
  expect(existsSync(at("B.vtt"))).toBe(true);
});

test("a model without classes gives embeddings", async () => {
  const options = { engine, workers: 1, model: tinyModel("pretrained"), embeddings: at("B.safetensors") };
  const { spans } = await surgkit.classify(video, options);
  expect((await readSafetensors(options.embeddings)).get("spans").shape).toEqual([spans.length, 2]);
});
