import { join } from "node:path";
import { openRecording } from "@surgkit/video";
import { describe, expect, test } from "vitest";
import {
  findOperation,
  loaderNames,
  openDataset,
  openFootage,
  registerLoader,
  registerLoaderModule,
  writeFootageManifest,
} from "../../src/index.js";
import { layout, lines, load, png } from "./support.js";

const licence = { name: "ours", terms: "Internal.", credit: "Us", redistributable: false };
const record = (more) => ({
  operation: "ours/1",
  footage: { path: "/absent/a.mp4", kind: "video", fps: 10 },
  labels: { phase: ["a"] },
  origin: { file: "a.csv", line: 4 },
  ...more,
});
const loaderOf = (...records) => ({
  name: "ours",
  licence,
  async *read() {
    yield* records;
  },
});
const empty = layout({ "README.txt": "" });

test.each(loaderNames())("%s refuses a folder with nothing of its own, and names it", async (name) => {
  await expect(load(name, empty)).rejects.toMatchObject({
    name: "SurgkitError",
    message: expect.stringContaining(empty),
  });
});

test("an unknown name lists the known ones, and an absent path is named", async () => {
  await expect(openDataset("cholec81", empty)).rejects.toThrow(/No dataset is named "cholec81".*cholec80/);
  await expect(openDataset("cholec80", join(empty, "absent"))).rejects.toThrow(/absent/);
});

test("two copies of a dataset in one folder are refused", async () => {
  const text = lines("Frame\tPhase", "0\tPreparation");
  await expect(load("cholec80", layout({ "a/video01-phase.txt": text, "b/video01-phase.txt": text }))).rejects.toThrow(
    /one copy/,
  );
});

describe("a user's loader", () => {
  test("is found by name, and its records are completed", async () => {
    registerLoader(loaderOf(record({ frame: 5 })));
    expect((await load("Ours", empty)).records).toMatchObject([{ dataset: "ours", licence: "ours", time: 0.5 }]);
    expect(() => registerLoader({ ...loaderOf(), name: "Cholec-80" })).toThrow(/already a loader named cholec80/);
  });

  test("comes from a module", async () => {
    const root = layout({
      "a.mjs": `export default { name: "theirs", licence: ${JSON.stringify(licence)}, async *read() {} };`,
      "b.mjs": "export default { name: 'b' };",
    });
    await registerLoaderModule(join(root, "a.mjs"));
    expect(loaderNames()).toContain("theirs");
    await expect(registerLoaderModule(join(root, "b.mjs"))).rejects.toThrow(/b\.mjs: licence/);
  });

  const other = { footage: { path: "/absent/b.mp4", kind: "video" } };
  test.each([
    [[{ span: { from: 2, to: 1 } }], /a\.csv, line 4: span/],
    [[{ frame: 2 }, { frame: 1 }], /frame 1 comes after frame 2/],
    [[{}, other, {}], /resume after other footage/],
    [[{ footage: { path: "a.mp4", kind: "video" } }], /relative path/],
  ])("is held to the record model: %j", async (records, message) => {
    await expect(load(loaderOf(...records.map(record)), empty)).rejects.toThrow(message);
  });

  test("is read as its records are taken, and stops on a signal", async () => {
    let made = 0;
    const endless = {
      ...loaderOf(),
      async *read() {
        for (;;) yield record({ frame: made++ });
      },
    };
    const stop = new AbortController();
    const records = (await openDataset(endless, empty)).records({ signal: stop.signal })[Symbol.asyncIterator]();
    await records.next();
    expect(made).toBe(1);
    stop.abort();
    await expect(records.next()).rejects.toMatchObject({ name: "AbortError" });
  });
});

test("an operation is found by its source's name for it", () => {
  const known = ["cholec/70", "cholec/05", "endoscapes/70", "heichole/07"];
  const found = ["VID70", "video05.mp4", "Hei-Chole7", "endoscapes/3"].map((name) => findOperation(name, known));
  expect(found).toEqual(["cholec/70", "cholec/05", "heichole/07", "cholec/70"]);
  expect(() => findOperation("70", known)).toThrow(/could be cholec\/70 or endoscapes\/70/);
});

test("footage opens with its own frames alone, directly and through its manifest", async () => {
  const root = layout({
    "train/7_25.png": png(),
    "train/7_50.png": png(),
    "train/17_25.png": png(),
    "train/70_75.png": png(),
  });
  const footage = { path: join(root, "train"), kind: "frames", fps: 25, prefix: "7_" };
  expect((await openFootage(footage)).sample(9)).toEqual([
    { index: 25, time: 1 },
    { index: 50, time: 2 },
  ]);
  await writeFootageManifest(join(root, "out/7.json"), footage, { exclude: [{ from: 0, to: 1.5 }] });
  expect((await openRecording(join(root, "out/7.json"))).sample(9)).toEqual([{ index: 50, time: 2 }]);
});
