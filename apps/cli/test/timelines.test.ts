// The path of docs/guides/timelines.md, with an encoder that sees only colour.
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { evaluate } from "@surgkit/eval";
import { openDataset, readLabels } from "@surgkit/datasets";
import { smoothTimelines } from "@surgkit/study";
import { writeTimeline } from "@surgkit/timeline/format";
import { encodeImage, openRecording, provenanceOf } from "@surgkit/video";
import { beforeAll, expect, test } from "vitest";
import { timelineOf } from "../../../packages/timeline/test/support.js";
import { H264, makeVideo } from "../../../packages/video/test/numbered.js";
import { formatNpy } from "../../../tools/npy.js";
import { confirmTimelines } from "../src/library/convert-timelines.js";
import { predictTimelines, trainTimelines } from "../src/library/timelines.js";
import { emptyCache, json, run, scratch } from "./support.js";

const [folder, env] = [scratch(), emptyCache()];
const at = (...names) => join(folder, ...names);
/** When each case turns from grey to red. Green shows from 4 s to 7 s. */
const CHANGES = { case1: 12, case2: 18, case3: 15, case4: 20 };
const colourAt = (name, second) => [
  second < CHANGES[name] ? 100 : 200,
  second >= 4 && second < 7 ? 200 : 100,
  100 + (second % 3),
];
const encoder = ["--encoder", at("colour.mjs")];
const brief = (segments) => segments.map(({ task, label, from, to }) => `${task} ${label} ${from}-${to}`);
const CASE4 = ["phase access 0-20", "phase dissection 20-30", "instrument hook 4-7"];
const table = async (name = "labels.csv") => [await openDataset("table", at("sheets", "own", name))];

beforeAll(() => {
  const rows = ["Case,Start,End,Phase,Instrument"];
  for (const name of ["sheets/own", "features"]) mkdirSync(at(name), { recursive: true });
  for (const [name, change] of Object.entries(CHANGES)) {
    const colours = Array.from({ length: 30 }, (_, second) => colourAt(name, second));
    mkdirSync(at("archive", name), { recursive: true });
    for (const [second, colour] of colours.entries()) {
      const data = Uint8Array.from([...colour, change, second, 0]);
      writeFileSync(at("archive", name, `${second}.png`), encodeImage({ width: 2, height: 1, data }, "png"));
    }
    writeFileSync(at("features", `${name}.npy`), formatNpy(Float32Array.from(colours.flat()), 3));
    rows.push(`${name},0,${change},access,`, `${name},${change},30,dissection,`, `${name},4,7,,hook`);
  }
  writeFileSync(at("sheets", "own", "labels.csv"), rows.join("\n"));
  writeFileSync(at("sheets", "own", "two.csv"), rows.slice(0, 7).join("\n"));
  const module = (id) =>
    `export default { id: "${id}", frames: 1, encode: async ([{ data }]) => ({ data: Float32Array.from(data.slice(0, 3)), shape: [3] }) };`;
  for (const id of ["colour", "other"]) writeFileSync(at(`${id}.mjs`), module(id));
});

test("from recordings and a spreadsheet to scored timelines", async () => {
  const labels = ["--labels", at("sheets", "own", "labels.csv")];
  const trained = await json(
    ["timeline", "train", at("archive"), ...labels, ...encoder, "--test", "case4", "--out", at("model")],
    env,
  );
  expect(trained).toMatchObject({
    validation: { phase: { operations: 3, accuracy: 100 } },
    test: { instrument: { meanAveragePrecision: 100 } },
  });

  writeFileSync(at("archive", "broken.mp4"), "junk");
  const { stdout, stderr, code } = await run(
    ["timeline", "predict", at("archive"), "--model", at("model"), ...encoder, "--out", at("all"), "--json"],
    env,
  );
  const { timelines, failed } = JSON.parse(stdout);
  expect([code, failed.length, readdirSync(at("all")).length]).toEqual([1, 1, 4]);
  expect(stderr).toMatch(/case1, case2, case3: The model was trained on this operation[^]*broken/);
  expect(brief(timelines[3].segments)).toEqual(CASE4);

  const { runs } = await json(["eval", at("all", "case4.json"), ...labels], env);
  expect(runs[0].tasks.find(({ name }) => name === "phase").timeline.accuracy.mean).toBe(100);
  expect(await run(["eval", at("all"), ...labels], env)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("--allow-seen"),
  });
});

test("a model takes only its own encoder, and never runs a module that it merely names", async () => {
  const options = { recordings: [at("archive", "case4")], model: at("model"), out: at("refused") };
  await expect(predictTimelines(options)).rejects.toThrow(
    /encoder of your own \(.*colour.mjs\). Give it with --encoder/,
  );
  await expect(predictTimelines({ ...options, encoder: at("other.mjs") })).rejects.toThrow(
    /these are of another \(other\)/,
  );
  await expect(predictTimelines({ ...options, recordings: [], features: at("features") })).rejects.toThrow(
    /Give it the recordings/,
  );
});

test("features need no video, and a prediction is trained on only once it is confirmed", async () => {
  const [features, out] = [at("features"), at("from-features")];
  await trainTimelines({ labels: await table("two.csv"), features, out });
  const predicting = { features: at("features", "case4.npy"), model: out, out: at("predicted") };
  expect(brief((await predictTimelines(predicting)).timelines[0].segments)).toEqual(CASE4);

  const withTimelines = async (name) =>
    trainTimelines({
      labels: [...(await table("two.csv")), await openDataset("timelines", at(name))],
      features,
      out: at("again"),
    });
  await expect(withTimelines("predicted")).rejects.toThrow(/confirm/);
  await confirmTimelines(at("predicted"), { out: at("confirmed") });
  expect((await withTimelines("confirmed")).validation.phase.operations).toBe(3);
  await expect(predictTimelines({ ...predicting, out: at("confirmed") })).rejects.toThrow(/would be lost/);
  writeFileSync(at("case4.json"), "{}");
  await expect(predictTimelines({ ...predicting, out: folder })).rejects.toThrow(/not a timeline, and would be lost/);
  expect(readFileSync(at("case4.json"), "utf8")).toBe("{}");
});

test("training says what is missing or amiss", async () => {
  const options = { labels: await table(), out: at("never") };
  await expect(trainTimelines(options)).rejects.toThrow(/No recording was found for case1, case2/);
  await expect(trainTimelines({ ...options, features: at("features"), tasks: ["step"] })).rejects.toThrow(
    /Choose from phase, instrument/,
  );
  await expect(trainTimelines({ ...options, features: at("features"), test: ["case9"] })).rejects.toThrow(
    /No labelled operation is named case9/,
  );
});

test("features at another pace are refused, and labels of the first half are not", async () => {
  const write = (rowsOf) => {
    const features = scratch();
    for (const name of Object.keys(CHANGES))
      writeFileSync(join(features, `${name}.npy`), formatNpy(Float32Array.from(rowsOf(name).flat()), 3));
    return { features, out: scratch(), tasks: ["phase"] };
  };
  const twice = write((name) => Array.from({ length: 60 }, (_, row) => colourAt(name, row >> 1)));
  await expect(trainTimelines({ ...twice, labels: await table() })).rejects.toThrow(
    /about 2 rows for each second.*--every, such as 0.5/,
  );
  const longer = write((name) => Array.from({ length: 60 }, (_, second) => colourAt(name, second)));
  expect((await trainTimelines({ ...longer, labels: await table() })).validation.phase.accuracy).toBe(100);
});

test("cases in folders of their own, with spot checks for labels", async () => {
  const root = scratch();
  const rows = ["Case,Start,End,Phase"];
  for (const [name, change] of Object.entries(CHANGES)) {
    cpSync(at("archive", name), join(root, "ops", name, "frames"), { recursive: true });
    for (let time = 0; time < 30; time += 2)
      rows.push(`${name}/frames,${time},${time},${time < change ? "access" : "dissection"}`);
  }
  writeFileSync(join(root, "labels.csv"), rows.join("\n"));
  const labels = [await openDataset("table", join(root, "labels.csv"))];
  const [model, out, encoder] = [join(root, "model"), join(root, "out"), at("colour.mjs")];
  const folderOf = (name) => join(root, "ops", name);
  const { validation, warnings } = await trainTimelines({
    labels,
    recordings: ["case1", "case2"].map(folderOf),
    encoder,
    out: model,
  });
  expect([validation.phase.operations, warnings]).toEqual([
    2,
    expect.arrayContaining([expect.stringMatching(/left out.*case3.*case4/)]),
  ]);
  for (const name of ["case3", "case4"]) await predictTimelines({ recordings: [folderOf(name)], model, encoder, out });
  expect(readdirSync(out)).toEqual(["case3_frames.json", "case4_frames.json"]);
  expect((await evaluate([out], { labels })).runs[0].tasks[0]).toMatchObject({ operations: 2, metrics: { top1: 100 } });
  await confirmTimelines(join(out, "case4_frames.json"), { out: root });
  const { operations } = await readLabels([await openDataset("timelines", join(root, "case4_frames.json"))]);
  expect(operations.map(({ footage }) => footage.path)).toEqual([join(folderOf("case4"), "frames")]);
});

test("smoothing takes the order of phases from other operations alone", async () => {
  const rows = ["0,8,access", "8,9,dissection", "9,20,access", "20,30,dissection"].map((row) => `case4,${row}`);
  writeFileSync(at("theirs.csv"), ["operation,start,end,phase", ...rows].join("\n"));
  const labels = await readLabels(await table());
  const { timelines } = await smoothTimelines(at("theirs.csv"), { labels, out: at("smoothed") });
  expect(brief(timelines[0].segments)).toEqual(CASE4.slice(0, 2));
  expect((await evaluate([at("smoothed")], { labels: await table() })).runs[0].tasks[0].timeline.accuracy.mean).toBe(
    100,
  );
  const own = { ...labels, operations: labels.operations.slice(3) };
  await expect(smoothTimelines(at("theirs.csv"), { labels: own, out: at("never") })).rejects.toThrow(
    /labels of other operations/,
  );
  await expect(smoothTimelines(at("smoothed"), { labels, out: at("smoothed") })).rejects.toThrow(
    /would be written over/,
  );
});

test("a timeline is not scored against another case whose recorder gave its file the same name", async () => {
  const root = scratch();
  const videos = ["case1", "case6"].map((name) => join(root, name, "VID001.mp4"));
  for (const [i, video] of videos.entries()) {
    mkdirSync(dirname(video));
    await makeVideo(video, H264, { frames: 10, rate: "1", first: 100 * i });
  }
  writeFileSync(join(root, "labels.csv"), "Case,Start,End,Phase\ncase1,0,10,access");
  const labels = [await openDataset("table", join(root, "labels.csv"))];
  const score = async (video) => {
    const footage = await provenanceOf(await openRecording(video));
    await writeTimeline(join(root, "VID001.json"), {
      ...timelineOf(Array(10).fill("access")),
      operation: "VID001",
      footage,
    });
    return evaluate([join(root, "VID001.json")], { labels });
  };
  expect((await score(videos[0])).runs[0].metrics.top1).toBe(100);
  await expect(score(videos[1])).rejects.toThrow(/predicts "phase" for "VID001"/);
});
