import { existsSync } from "node:fs";
import { cp, readFile, rename, rm, truncate, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { buildClips, buildSurgBench, openDataset, readClipBuild, readClips, readSplit } from "@surgkit/datasets";
import { encodeImage } from "@surgkit/video";
import { beforeAll, describe, expect, test } from "vitest";
import { scratchFolders } from "../../../../tools/testing/scratch.js";
import { count, drawNumber, ffmpeg, makeFolder } from "../../../video/test/numbered.js";
import { contentsOf, datasetOf, droppedIn, numbersIn, OPEN, rowsIn, sidesOf, SMALL, videoAt } from "./support.js";

const scratch = scratchFolders();
const NAMES = ["Ann Abel", "Bo Birch", "Cy Cole", "Di Dunn"];
const RATIOS = { train: 1, test: 1 };

/** Four operations of 14 frames at 1 fps: 12 of `common`, with a hook in the last 2, and then 2 of `rare`. */
function hospital(folder) {
  const records = NAMES.flatMap((name) =>
    count(14).map((frame) => ({
      ...{ path: join(folder, name), kind: "frames", fps: 1, frame },
      ...{ operation: name, patient: `MRN ${name}`, surgeon: "Dr Zed" },
      labels: {
        phase: [frame < 12 ? "common" : "rare"],
        tool: frame < 10 ? [] : frame < 12 ? ["grasper", "hook"] : ["hook"],
      },
    })),
  );
  return datasetOf(folder, records);
}

let [source, datasets, first, expected] = [];
const options = { ...SMALL, ratios: RATIOS, seconds: 1, imbalance: 1 };

beforeAll(async () => {
  source = scratch();
  for (const [i, name] of NAMES.entries()) {
    await makeFolder(join(source, name), count(14));
    // Equal footage would make one operation of them.
    await writeFile(join(source, name, "13.png"), encodeImage(drawNumber(100 + i), "png"));
  }
  datasets = [await hospital(source)];
  first = await buildClips(datasets, { ...options, out: scratch() });
  expected = await contentsOf(first.out);
});

describe("a build of a user's own labels", () => {
  test("keeps every class, splits a clip of two classes into two rows, and repeats in training alone", async () => {
    expect(first.classes.map(({ label, rows }) => [label, rows.train, rows.test])).toEqual([
      ["common", 4, 4],
      ["rare", 4, 2],
      ["grasper", 4, 2],
      ["hook", 4, 4],
    ]);
    const rows = await rowsIn(first.out);
    expect(new Set(rows.map(({ id }) => id)).size).toBe(rows.length);
    const [grasper] = rows.filter(({ labels }) => labels[0] === "grasper");
    expect(rows.filter(({ video, repeat }) => video === grasper.video && !repeat).map(({ labels }) => labels)).toEqual([
      ["common"],
      ["grasper"],
      ["hook"],
    ]);
    expect(first.audits.test).toMatchObject({ passed: true, testRows: 12, leakedRows: 0 });
    expect(expected["test.csv"]).toMatch(/^(clips\/[\w-]+\/[\w-]+\.mp4 [0-3]\n){12}$/);
    const split = await readSplit(join(first.out, "split.json"));
    expect(rows.filter(({ operation, part }) => split.partOf(operation) !== part)).toEqual([]);
  });

  test("has the same bytes from the same seed, wherever its sources lie and however many jobs run", async () => {
    const [copy, out] = [scratch(), scratch()];
    await cp(source, copy, { recursive: true });
    await buildClips([await hospital(copy)], { ...options, out, jobs: 3 });
    expect(await contentsOf(out)).toEqual(expected);
  });

  test("works after its folder moves, and cuts again only what was lost", async () => {
    const out = join(scratch(), "moved");
    await rename(first.out, out);
    const rows = await rowsIn(out);
    expect(await numbersIn(rows.slice(0, 1), scratch())).toEqual([count(10)]);
    await rm(rows[0].video);
    await truncate(rows.at(-1).video, 100);
    expect((await buildClips(datasets, { ...options, out })).written).toBe(2);
    expect(await contentsOf(out)).toEqual(expected);
    await rename(out, first.out);
  });

  test("resumes where it was stopped", async () => {
    const [out, stop] = [scratch(), new AbortController()];
    const onProgress = ({ stage, done }) => stage === "Cutting clips" && done > 0 && stop.abort();
    await expect(buildClips(datasets, { ...options, out, signal: stop.signal, onProgress })).rejects.toThrow("aborted");
    expect(Object.keys(await contentsOf(out))).toEqual(Array(3).fill(expect.stringMatching(/\.mp4$/)));
    expect((await buildClips(datasets, { ...options, out })).written).toBe(first.written - 3);
    expect(await contentsOf(out)).toEqual(expected);
  });

  test("follows a given split, can keep classes together, and pretrains on no held-out operation", async () => {
    const [out, extra] = [scratch(), scratch()];
    await videoAt(extra, "spare.mp4", { frames: 30 });
    const split = sidesOf({ "Ann Abel": "train", "Bo Birch": "val", "Cy Cole": "test" });
    const unlabelled = [extra, join(source, "Cy Cole")];
    const built = await buildClips(datasets, { out, ...SMALL, split, tasks: ["tool"], multiLabel: true, unlabelled });
    expect((await rowsIn(out, ["val"])).map(({ operation, labels }) => [operation, ...labels])).toEqual([
      ["Bo Birch"],
      ["Bo Birch", "grasper", "hook"],
      ["Bo Birch", "hook"],
    ]);
    const seen = (await rowsIn(out, ["pretrain"])).map(({ source }) => source);
    expect(seen.sort()).toEqual(["Ann Abel", "Di Dunn", "spare.mp4"]);
    expect(droppedIn(built)).toMatchObject({ "operation is not in the split": 3, "already in a dataset": 1 });
    expect(Object.keys(built.audits)).toEqual(["val", "test"]);
  });

  test("with pseudonyms holds no name, and its key gives them back", async () => {
    const [out, key] = [scratch(), join(scratch(), "key.json")];
    await buildClips(datasets, { ...options, out, pseudonyms: key });
    const journal = await readFile(join(out, ".build/journal.jsonl"), "utf8");
    const names = /Abel|Birch|Cole|Dunn|MRN |Dr Zed/;
    expect(JSON.stringify(expected)).toMatch(names);
    expect(JSON.stringify(expected)).not.toMatch(/MRN |Dr Zed/);
    expect(JSON.stringify(await contentsOf(out)) + journal).not.toMatch(names);
    const people = (rows) =>
      rows.map(({ operation, patient, surgeon, source }) => [operation, patient, surgeon, source].join()).sort();
    expect(people(await readClips(join(out, "test.jsonl"), { key }))).toEqual(
      people(await readClips(join(first.out, "test.jsonl"), { key: true })),
    );
    await expect(buildClips(datasets, { ...options, out, rebuild: true })).rejects.toThrow("other pseudonyms, or none");
    await expect(buildClips(datasets, { ...options, out, pseudonyms: join(out, "key.json") })).rejects.toThrow(
      "would be shared",
    );
  });
});

test("bad requests are refused, and harm nothing", async () => {
  const busy = scratch();
  await writeFile(join(busy, "train.csv"), "mine");
  const refused = (more, phrase) =>
    expect(buildClips(datasets, { ...options, out: scratch(), ...more })).rejects.toThrow(phrase);
  await refused({ out: busy }, "not a build's");
  await refused({ out: join(source, "clips") }, "overlaps the source");
  await refused({ out: first.out, seed: 1 }, "other settings (seed)");
  await refused({ tasks: ["phases"] }, "They have phase, tool");
  await refused({ seconds: 0.5 }, "from 1 to 60");
  await refused({ ratios: undefined, split: sidesOf({}) }, /No clip could be cut[^]*not in the split/);
  expect(await contentsOf(busy)).toEqual({ "train.csv": "mine" });
  expect(await contentsOf(first.out)).toEqual(expected);
});

test("unreadable footage stops a build, or is counted if the user says so", async () => {
  const folder = scratch();
  await makeFolder(join(folder, "good"), [0]);
  await makeFolder(join(folder, "torn"), [0, 1]);
  await truncate(join(folder, "torn/1.png"), 150);
  await writeFile(join(folder, "empty.mp4"), "not a video");
  const records = ["good", "torn", "empty.mp4", "absent.mp4"].map((name) => ({
    path: join(folder, name),
    operation: name,
    labels: { phase: ["a"] },
  }));
  const given = [await datasetOf(folder, records)];
  await expect(buildClips(given, { out: scratch(), ...SMALL })).rejects.toThrow(/empty\.mp4.*--skip-unreadable/);
  const built = await buildClips(given, { out: scratch(), ...SMALL, skipUnreadable: true });
  expect(droppedIn(built)).toEqual({ "footage is missing": 1, "footage is unreadable": 1, "frames are damaged": 1 });
  expect((await rowsIn(built.out)).map(({ operation }) => operation)).toEqual(["good"]);
});

test("a re-encoded copy planted across the split fails the audit, and no manifest is written", async () => {
  const [folder, out] = [scratch(), scratch()];
  await ffmpeg([["-i", await videoAt(folder, "a.mp4", { frames: 100 })], "-preset ultrafast", [join(folder, "b.mp4")]]);
  const records = ["a", "b"].map((name) => ({
    path: join(folder, `${name}.mp4`),
    operation: name,
    labels: { phase: ["a"] },
  }));
  const work = buildClips([await datasetOf(folder, records)], { out, ...SMALL, ratios: RATIOS, auditPixels: true });
  await expect(work).rejects.toHaveProperty("code", "DATA_LEAK");
  expect(existsSync(join(out, "test.jsonl"))).toBe(false);
});

describe("SurgBench", () => {
  test("for sharing leaves out sources that forbid it, labelled or not", async () => {
    const from = (name, label, redistributable) => {
      const record = {
        path: join(source, NAMES[0]),
        kind: "frames",
        fps: 1,
        operation: name,
        labels: { finding: [label] },
      };
      return datasetOf(source, [record], { name, licence: { ...OPEN, redistributable } });
    };
    const given = [
      await from("hyper-kvasir", "upper-ulcer", true),
      await from("colonoscopic", "adenoma", false),
      await from("avos", "", false),
    ];
    const built = await buildSurgBench(given, { out: scratch(), share: true });
    expect(Object.keys(built.manifests)).toEqual(["train", "pretrain-1", "pretrain-2", "pretrain-3", "pretrain-4"]);
    expect(built.dropped.map(({ dataset, reason }) => `${dataset}: ${reason}`)).toEqual([
      "avos: licence forbids sharing",
      "colonoscopic: licence forbids sharing",
    ]);
    const contents = await contentsOf(built.out);
    expect(Object.keys(contents).filter((name) => name.endsWith(".mp4"))).toEqual([
      expect.stringContaining("hyper-kvasir"),
    ]);
    expect(contents["LICENCES.txt"]).toContain("hyper-kvasir: CC-BY-4.0");
    // The paper's number is in the manifest, and the released lists' in the list.
    expect([(await rowsIn(built.out))[0].classIds, contents["train.csv"].split(" ")[1]]).toEqual([[41], "54\n"]);
  });

  test("speeds a hemicolectomy up three times, and squeezes a video that has a polyp somewhere", async () => {
    const [folder, out] = [scratch(), scratch()];
    const path = await videoAt(folder, "case.mp4", { frames: 90, rate: "30" });
    const long = await makeFolder(join(folder, "long"), count(10));
    const phase = "1_establishment_of_abdominal_surgical_environment";
    const given = [
      await datasetOf(folder, [{ path, operation: "one", labels: { class: [phase] } }], { name: "folder" }),
      await datasetOf(
        folder,
        [
          { path, operation: "one", labels: { finding: ["polyp"] } },
          { path: long, kind: "frames", operation: "one", labels: { finding: ["no polyp"] } },
        ],
        { name: "ldpolypvideo" },
      ),
    ];
    await buildSurgBench(given, { out, pretraining: false });
    const rows = (await rowsIn(out)).sort((a, b) => a.classIds[0] - b.classIds[0]);
    expect(rows.map(({ classIds, frames, fps, frameSeconds }) => [classIds[0], frames, fps, frameSeconds])).toEqual([
      [64, 25, 25, 0.04],
      [65, 45, 30, 0.033333],
      [65, 45, 30, 0.033333],
      [66, 30, 30, 0.1],
    ]);
  });

  test.skipIf(!process.env.SURGKIT_TEST_DATA)(
    "from the real CholecT50 gives clips whose every frame has the label",
    async () => {
      const dataset = await openDataset("cholect50", join(process.env.SURGKIT_TEST_DATA, "cholect50-val"));
      const built = await buildSurgBench([dataset], { out: scratch(), pretraining: false });
      const labels = new Map();
      for await (const record of dataset.records()) labels.set(`${record.operation} ${record.frame}`, record.labels);
      for (const { operation, task, labels: own, sourceFrames, frames, padding } of await rowsIn(built.out)) {
        for (const frame of count(frames - padding, sourceFrames.first))
          expect(labels.get(`${operation} ${frame}`)[task]).toContain(own[0]);
      }
      expect(built.manifests.train.operations + built.manifests.test.operations).toBe(5);
      expect(built.audits.test.passed).toBe(true);
    },
  );
});

test("version 1 of a build still opens, and a newer one is refused", async () => {
  const fixture = join(import.meta.dirname, "fixtures/build-v1");
  const [clip] = await readClips(join(fixture, "train.jsonl"), { key: join(fixture, "../key-v1.json") });
  expect(clip).toMatchObject({ operation: "case 1", labels: ["dissection"], fps: 25, frames: 30 });
  expect((await readClipBuild(fixture)).classes).toMatchObject([{ id: 0, label: "dissection" }]);

  const out = scratch();
  await cp(fixture, out, { recursive: true });
  // The refusal rests on what the old journal says.
  await expect(buildClips(datasets, { ...options, out })).rejects.toThrow("other pseudonyms");
  await writeFile(
    join(out, "train.jsonl"),
    (await readFile(join(out, "train.jsonl"), "utf8")).replace('"version":1', '"version":3'),
  );
  await expect(readClips(join(out, "train.jsonl"))).rejects.toThrow(/version 3/);
});
