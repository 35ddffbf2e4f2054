// The guide to timelines, from a hospital's folder to a scored operation, with a tiny model.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readSafetensors } from "@surgkit/core/weights";
import { beforeAll, expect, test, vi } from "vitest";
import { COLOURS, tinyModel, writeFrames } from "../../../packages/videomae/test/support.js";
import { finish, json, run, scratch, start } from "./support.js";

const folder = scratch();
const at = (...names) => join(folder, ...names);
const LABELS = `table=${at("mapping.json")}`;
const FLOAT = ["--dtype", "float32"];

function config(name, fields) {
  writeFileSync(
    at(`${name}.json`),
    JSON.stringify({ model: tinyModel("pretrained"), frames: 4, batchSize: 2, output: name, ...fields }),
  );
  return at(`${name}.json`);
}

beforeAll(async () => {
  const rows = ["A", "B"].flatMap((name, seed) => {
    writeFrames(
      at("recordings", name),
      COLOURS.flatMap((colour) => Array(4).fill(colour)),
      7 * seed,
    );
    return COLOURS.map((colour, i) => `${name},${4 * i},${4 * i + 4},${colour}\n`);
  });
  writeFileSync(at("phases.csv"), `Case,Start,End,Phase\n${rows.join("")}`);
  writeFileSync(at("mapping.json"), JSON.stringify({ table: "phases.csv", recordings: "recordings" }));
  await json(["data", "split", LABELS, "--test", "B", "--ratios", "1:0:0", "--out", at("split.json")]);
  await json([
    "data",
    "build",
    "clips",
    LABELS,
    "--split",
    at("split.json"),
    "--pretraining",
    "--short-side",
    "16",
    "--out",
    at("clips"),
  ]);
});

test("pretraining that is killed resumes to an unbroken run's weights", async () => {
  const args = (name) => [
    "mae",
    "pretrain",
    config(name, { data: { train: "clips" }, epochs: 12, saveEverySeconds: 0 }),
    ...FLOAT,
  ];
  const child = start(args("killed"));
  const ended = finish(child);
  await vi.waitUntil(() => existsSync(at("killed/checkpoints/run.json")), { timeout: 60_000, interval: 2 });
  process.kill(-child.pid, "SIGKILL");
  await ended;
  expect(existsSync(at("killed/model"))).toBe(false);
  const weightsOf = async (name) => readFileSync(join((await json(args(name))).folder, "model.safetensors"));
  expect(await weightsOf("killed")).toEqual(await weightsOf("unbroken"));
});

test("classifiers are compared, tested side by side, and give a timeline that eval scores", async () => {
  const grid = { general: {}, still: { model: tinyModel("vit") } };
  const { report } = await json([
    "mae",
    "finetune",
    config("phase", { data: { train: "clips/train.jsonl" }, epochs: 30, learningRate: 0.03, grid }),
    ...FLOAT,
  ]);
  expect(readFileSync(report, "utf8")).toContain("general, still");

  const models = Object.keys(grid).map((name) => at("phase", name, "model"));
  const testing = (side) => [
    "mae",
    "test",
    ...models,
    "--clips",
    at("clips", `${side}.jsonl`),
    "--out",
    at("scores"),
    ...FLOAT,
  ];
  const [{ runs }, seen] = await Promise.all([json(testing("test")), run(testing("train"))]);
  expect(runs.map(({ name, metrics }) => [name, metrics.top1])).toEqual([
    ["general", 100],
    ["still", 100],
  ]);
  const [page, predictions] = ["scores.html", "general.predictions.jsonl"].map((name) =>
    readFileSync(at("scores", name), "utf8"),
  );
  const idsIn = (text) =>
    text
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).id);
  expect(idsIn(predictions)).toEqual(idsIn(readFileSync(at("clips/test.jsonl"), "utf8")));
  for (const id of idsIn(predictions)) expect(page).not.toContain(id.split("/")[0]);
  expect(seen).toMatchObject({ code: 1, stderr: expect.stringContaining("--allow-seen") });

  const outputs = ["--out", at("B.json"), "--out", at("B.csv"), "--embeddings", at("B.safetensors")];
  const { segments } = await json([
    "mae",
    "classify",
    at("recordings/B"),
    "--model",
    models[0],
    "--labels",
    LABELS,
    ...outputs,
    ...FLOAT,
  ]);
  expect(segments.map(({ label }) => label)).toEqual(COLOURS);
  expect((await readSafetensors(at("B.safetensors"))).get("embeddings").shape).toEqual([3, 16]);
  expect((await json(["eval", at("B.json")])).metrics.top1).toBe(100);
  expect(readFileSync(at("B.csv"), "utf8")).toMatch(/^\ufeffoperation,task,from,to,predicted,.*,score:blue,source/);
});

test("a .pth file is given its architecture and its classes' names by an export", async () => {
  const names = ["red", "green", "light blue"];
  writeFileSync(at("classes.txt"), `\ufeff${names.join("\r\n")}\r\n`);
  const size = "{ encoder: { width: 16, layers: 2, heads: 2, mlpWidth: 24 }, imageSize: 16, patchSize: 4 }";
  const flags = ["--classes", at("classes.txt"), "--architecture", size];
  await json(["mae", "export", tinyModel("classifier.pth"), at("exported"), ...flags]);
  expect(Object.values(JSON.parse(readFileSync(at("exported/config.json"), "utf8")).id2label)).toEqual(names);
});
