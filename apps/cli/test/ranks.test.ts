// Real processes under mpirun.
import { spawn } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram } from "@surgkit/base/internal";
import { writeQuestions } from "@surgkit/datasets";
import { describe, expect, test, vi } from "vitest";
import { drawnExamples, TINY_TRAINING } from "../../../packages/surgtemp/test/support.js";
import {
  furthest,
  readJson,
  readTensors,
  readyEngine,
  TINY,
  writeFrames,
} from "../../../packages/videomae/test/support.js";
import { CLI } from "../../../tools/workspace.js";
import { finish, json, scratch } from "./support.js";

const engine = await readyEngine();

const CLIP = {
  ...{ operation: "A", dataset: "drawn", licence: "CC0-1.0", part: "train", task: "colour", classIds: [], source: "A" },
  ...{ sourceSpan: { from: 0, to: 2 }, sourceFrames: { first: 0, last: 1 } },
  ...{ frameSeconds: 1, fps: 1, frames: 2, padding: 0, width: 24, height: 16 },
};

function launchNode(...args) {
  const flags = [
    "-n",
    "2",
    "--oversubscribe",
    "--allow-run-as-root",
    "--mca",
    "btl",
    "self,vader",
    "--mca",
    "pml",
    "ob1",
  ];
  return spawn("mpirun", [...flags, process.execPath, ...args], { stdio: ["ignore", "pipe", "pipe"] });
}

const launch = (args) => launchNode(CLI, ...args, "--json");

const JOIN = `
import { createEngine } from "@surgkit/engine-torch";
const engine = await createEngine({ dtype: "float32", distributed: true });`;

async function expectSameWeights(...files) {
  const [ours, theirs] = await Promise.all(files.map((file) => readTensors(engine, file)));
  for (const [name, values] of theirs) expect(furthest(ours.get(name), values), name).toBeLessThan(1e-5);
}

describe.skipIf(!findProgram("mpirun") || process.platform !== "linux")("two ranks", () => {
  test("sum tensors that fill several buckets, and share one machine's memory in the forecast", async () => {
    const script = `${JOIN}
import { sumOverRanks } from "@surgkit/core/internal";
import { forecastTraining } from "@surgkit/core/training";
const { availableBytes } = forecastTraining(engine, { frozenWeights: 1, trainedWeights: 1, activationBytes: 1, flops: 1 });
const share = availableBytes / engine.memory().availableBytes;
const tensors = [[2000, 2000], [3e6], [5], [7e6], [2, 3]].map((shape, i) => engine.full(shape, i + 10 * engine.rank));
sumOverRanks(engine, tensors);
const sums = tensors.map((tensor) => [tensor.shape, ...new Set(tensor.toFloat32Array())]);
if (engine.rank === 0) console.log(JSON.stringify({ sums, share }));`;
    const { stdout, stderr, code } = await finish(launchNode("--input-type=module", "--eval", script));
    expect(code, stderr).toBe(0);
    const { sums, share } = JSON.parse(stdout);
    expect(sums).toEqual([[2000, 2000], [3e6], [5], [7e6], [2, 3]].map((shape, i) => [shape, 2 * i + 10]));
    expect(share).toBeCloseTo(0.5, 0.5);
  });

  test("that Open MPI has not joined are refused", async () => {
    const script = `process.env.OMPI_COMM_WORLD_SIZE = "16";${JOIN}`;
    const { stderr, code } = await finish(launchNode("--input-type=module", "--eval", script));
    expect([code === 0, stderr]).toEqual([false, expect.stringContaining("16 processes were started")]);
  });

  test("train an adapter as one does, speak once, and share its test", async () => {
    const folder = scratch();
    for (const [side, operation] of [
      ["train", "A"],
      ["test", "B"],
    ]) {
      await writeQuestions(
        join(folder, `${side}.jsonl`),
        drawnExamples(scratch(), operation).map((own) => ({ ...own, provenance: undefined })),
      );
    }
    // Six examples make a step of four and one of two, and the grounding steps leave a rank idle.
    const settings = {
      ...TINY_TRAINING,
      curriculum: false,
      batchSize: 4,
      epochs: 2,
      keep: "latest",
      grounding: { weight: 1, steps: 2, frames: 4 },
    };
    const data = { train: "train.jsonl", validation: "test.jsonl", test: "test.jsonl" };
    writeFileSync(
      join(folder, "config.json"),
      JSON.stringify({ ...settings, data, predict: { maxTokens: 2, controls: false } }),
    );
    const args = (output) => [
      "train",
      join(folder, "config.json"),
      "--dtype",
      "float32",
      "--no-cache",
      "--set",
      `output=${join(folder, output)}`,
    ];
    const { stdout, stderr, code } = await finish(launch(args("two")));
    expect(code, stderr).toBe(0);
    const [[two], [one]] = [JSON.parse(stdout).runs, (await json(args("one"))).runs];
    const figures = ({ curves }) =>
      [...curves.steps, ...curves.validation].flatMap(({ loss = 0, gradientNorm = 1, metrics }) => [
        loss,
        Math.log(gradientNorm),
        ...Object.entries(metrics)
          .sort()
          .map(([, value]) => value),
      ]);
    expect(furthest(figures(two), figures(one))).toBeLessThan(1e-5);
    await expectSameWeights(...[two, one].map(({ adapter }) => join(adapter, "adapter_model.safetensors")));
    expect(readFileSync(join(folder, "two/predictions.jsonl"), "utf8").trim().split("\n")).toHaveLength(6);
  });

  test("share the embedding of a frozen backbone's clips, and stop if none can be read", async () => {
    const folder = scratch();
    for (const [i, colour] of ["red", "green", "red"].entries()) writeFrames(join(folder, `${i}`), [colour, colour], i);
    const rows = ["red", "green", "red"].map((colour, i) => ({
      ...CLIP,
      id: `${i}`,
      video: `${i}`,
      labels: [colour],
    }));
    const args = (command, output, clips) => {
      writeFileSync(join(folder, `${output}.jsonl`), clips.map((row) => JSON.stringify(row)).join("\n"));
      const file = join(folder, `${output}.json`);
      writeFileSync(file, JSON.stringify({ ...TINY, data: { train: `${output}.jsonl` }, output }));
      return ["mae", command, file, "--dtype", "float32", "--skip-unreadable"];
    };
    const two = await finish(launch([...args("finetune", "two", rows), "--no-cache"]));
    expect(two.code, two.stderr).toBe(0);
    await json([...args("finetune", "one", rows), "--no-cache"]);
    await expectSameWeights(...["two", "one"].map((name) => join(folder, name, "model/model.safetensors")));

    const absent = rows.map((row) => ({ ...row, video: "absent.mp4" }));
    const { code, stderr } = await finish(launch(args("pretrain", "none", absent)));
    expect([code === 0, stderr]).toEqual([false, expect.stringContaining("None of the 3 clips")]);
  });

  test("stop when one dies, and that run resumes alone to an unbroken one's weights", async () => {
    const folder = scratch();
    const video = writeFrames(join(folder, "frames"), ["red", "green", "blue", "red"]);
    await json(["data", "build", "clips", "--unlabelled", video, "--short-side", "16", "--out", join(folder, "clips")]);
    const args = (output) => {
      const file = join(folder, `${output}.json`);
      writeFileSync(
        file,
        JSON.stringify({
          ...TINY,
          batchSize: 2,
          clipsAtOnce: 1,
          epochs: 16,
          saveEverySeconds: 0,
          data: { train: "clips" },
          output,
        }),
      );
      return ["mae", "pretrain", file, "--dtype", "float32"];
    };
    const [job, record] = [launch(args("killed")), join(folder, "killed/checkpoints/run.json")];
    const ended = finish(job);
    await vi.waitUntil(() => existsSync(record) && readJson(record).step >= 2, { timeout: 60_000, interval: 2 });
    const ranks = readFileSync(`/proc/${job.pid}/task/${job.pid}/children`, "utf8").match(/\d+/g);
    expect(ranks).toHaveLength(2);
    process.kill(Number(ranks[1]), "SIGKILL");
    expect([(await ended).code === 0, readJson(record).step < 8]).toEqual([false, true]);
    const results = await Promise.all(["killed", "unbroken"].map((output) => json(args(output))));
    await expectSameWeights(...results.map((result) => join(result.folder, "model.safetensors")));
  });
});
