import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { encodeImage, openRecording } from "@surgkit/video";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../../tools/testing/scratch.js";
import { readQuestionSet } from "../../src/index.js";
import { openDataset } from "../../src/registry/registry.js";
import { build, datasetOf, from, operationOf, range } from "./support.js";

const scratch = scratchFolders();

const operations = (folder, count, extra = () => ({})) =>
  range(count).flatMap((i) => operationOf(folder, `op${i}`, "g h h g").map((record) => ({ ...record, ...extra(i) })));

const sizes = ({ sides }) => Object.values(sides).map((side) => side.operations.length);

const bytesOf = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => /\.jsonl?$/.test(name))
    .sort()
    .map((name) => [name, readFileSync(join(folder, name), "utf8")]);

test("splits 7:1:2 by operation, and one seed gives the same bytes", async () => {
  const folder = scratch();
  const dataset = await datasetOf(folder, operations(folder, 10));
  expect(sizes(await build(dataset, join(folder, "a")))).toEqual([7, 1, 2]);
  await build(dataset, join(folder, "b"), { seed: 1 });
  expect(bytesOf(join(folder, "b"))).not.toEqual(bytesOf(join(folder, "a")));
  await build(dataset, join(folder, "b"));
  expect(bytesOf(join(folder, "b"))).toEqual(bytesOf(join(folder, "a")));
});

test("every wording adds to the training side alone", async () => {
  const folder = scratch();
  const dataset = await datasetOf(folder, operations(folder, 3));
  const sideOf = async (name, side, everyWording) => {
    await build(dataset, join(folder, name), { test: ["op0"], everyWording });
    return readFileSync(join(folder, name, `${side}.jsonl`), "utf8")
      .trim()
      .split("\n");
  };
  expect(await sideOf("every", "test", true)).toEqual(await sideOf("one", "test"));
  const [one, every] = [await sideOf("one", "train"), await sideOf("every", "train", true)];
  expect(every).toEqual(expect.arrayContaining(one));
  const pairs = every.map((line) => JSON.parse(line));
  expect(new Set(pairs.map(({ id }) => id)).size).toBe(pairs.length);
  const { id } = pairs.find((pair) => pair.id.endsWith("/phase"));
  const wordings = pairs.filter((pair) => pair.id.startsWith(id)).map(({ provenance }) => provenance.wording);
  expect(wordings).toEqual(["phase/1", "phase/2", "phase/3"]);
});

test("keeps a source's own sides, and moves a patient's operations together", async () => {
  const folder = scratch();
  const extra = (i) => ({ part: ["train", "train", "val", "test"][i], patient: i < 2 ? "p" : undefined });
  const dataset = await datasetOf(folder, operations(folder, 4, extra));
  expect(sizes(await build(dataset, join(folder, "set")))).toEqual([2, 1, 1]);
  const named = await build(dataset, join(folder, "set"), { test: ["op0"] });
  expect(named.sides.test.operations).toEqual(["own/op0", "own/op1", "own/op3"]);
  expect(named.warnings.join()).toMatch(/left the side .* own\/op0, own\/op1/);
  const split = { partOf: (operation) => (operation === "own/op0" ? "test" : "train") };
  await expect(build(dataset, join(folder, "set"), { split })).rejects.toMatchObject({ code: "DATA_LEAK" });
});

test("leaves out what a split does not list, and says so", async () => {
  const folder = scratch();
  const dataset = await datasetOf(folder, operations(folder, 3));
  await build(dataset, join(folder, "set"));
  const split = { partOf: (operation) => ({ "own/op0": "train", "own/op1": "test" })[operation] };
  const { warnings } = await build(dataset, join(folder, "set"), { split });
  expect(warnings).toContain("Left out, since the split does not list them: own/op2.");
  expect(readdirSync(join(folder, "set/recordings"))).toEqual(["own-op0.json", "own-op1.json"]);
});

test("the audit stops a build whose test side has a re-encoded copy", async () => {
  const folder = scratch();
  const records = ["a", "b"].flatMap((name) => operationOf(folder, name, "g h g h g h g h"));
  for (const frame of range(8)) {
    const data = new Uint8Array(96 * 64 * 3).map((_, i) => {
      const [x, y] = [Math.floor(i / 3) % 96, Math.floor(i / 288)];
      return (
        128 + 50 * Math.sin(x / (4 + frame) + Math.cos(y / 5) * 2) + 50 * Math.sin((x * y) / (150 + 40 * frame) + frame)
      );
    });
    writeFileSync(join(folder, `frames/a/${frame}.png`), encodeImage({ width: 96, height: 64, data }, "png"));
    writeFileSync(
      join(folder, `frames/b/${frame}.png`),
      encodeImage({ width: 96, height: 64, data: data.map((value) => value + 1) }, "png"),
    );
  }
  const building = build(await datasetOf(folder, records), join(folder, "set"), { pixels: true });
  await expect(building).rejects.toMatchObject({ code: "DATA_LEAK" });
});

test("a set works after it moves alone, or with the footage beside it", async () => {
  const [home, elsewhere, root] = [scratch(), scratch(), scratch()];
  const dataset = await datasetOf(home, operations(home, 1));
  const opens = async (set) => (await openRecording((await readQuestionSet(set))[0].video)).frameCount;
  await build(dataset, join(elsewhere, "set"));
  await build(dataset, join(home, "set"));
  mkdirSync(join(root, "deep/er"), { recursive: true });
  renameSync(join(elsewhere, "set"), join(root, "deep/er/set"));
  expect(await opens(join(root, "deep/er/set"))).toBe(4);
  renameSync(home, join(root, "deep/project"));
  expect(await opens(join(root, "deep/project/set"))).toBe(4);
});

test.each([
  [{ tasks: ["XY"] }, /A task must be one of TP, AP/],
  [{ tasks: ["dfa"] }, /support none of the tasks/],
  [{ test: ["op9"] }, /No operation is named "op9"/],
  [{ sendKeyframes: true }, /none is named/],
  [{ refine: true }, /no reviews to refine from/],
])("refuses %j", async (options, message) => {
  const folder = scratch();
  await expect(build(await datasetOf(folder, operations(folder, 1)), join(folder, "set"), options)).rejects.toThrow(
    message,
  );
});

test("refuses a folder of other files", async () => {
  const folder = scratch();
  await expect(build(await datasetOf(folder, operations(folder, 1)), folder)).rejects.toThrow(/new or empty folder/);
});

const real = process.env.SURGKIT_TEST_DATA;

test.skipIf(!real)("builds from the real CholecT50 and Endoscapes", { timeout: 60_000 }, async () => {
  const datasets = [
    await openDataset("cholect50", join(real, "cholect50-val")),
    await openDataset("endoscapes", join(real, "endoscapes-seg50")),
  ];
  const { questions, sides } = await build(datasets, join(scratch(), "set"), { test: ["VID70", "VID73"] });
  expect(from(questions, "cvs")).toHaveLength(493 * 3);
  const met = from(questions, "cvs").filter(({ part, label }) => part === "test" && label.values[0] === "achieved");
  expect(met).toHaveLength(13 + 5 + 11);
  expect(sides.test.operations).toEqual(expect.arrayContaining(["cholec/70", "cholec/73"]));
});
