import { appendFileSync, copyFileSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openLabels, readLabels } from "@surgkit/datasets";
import { planLearning } from "@surgkit/study";
import { labelsOf, readTimelines, STAMP, writeTimeline } from "@surgkit/timeline/format";
import { openRecording, provenanceOf } from "@surgkit/video";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { ffmpeg, writeManifest } from "../../../packages/video/test/numbered.js";
import { Journal } from "../src/labels/journal.js";
import { ledgerOf } from "../src/labels/ledger.js";
import { labelOverview } from "../src/labels/overview.js";
import { planTaskEdit } from "../src/labels/task-edits.js";
import { Vocabulary } from "../src/labels/vocabulary.js";
import { identitiesOf } from "../src/study/identities.js";
import { openFolderStudy } from "../src/study/open.js";
import { listOperations } from "../src/study/recordings.js";
import { folderSources } from "../src/study/sources.js";
import { brief, clientOf, COLOURED, configOf, editOf, folderOf, mark, PHASE, TOOLS } from "./labels-support.js";
import { childIn, drawVideo, MARKUP, ok, scratch, send, start } from "./support.js";

let folder, studio, api, config;
const TABLE = "operation,phase,start,end\nfiled,red,0,12\nfiled,Blue,12,24\nabsent,Blue,0,5\n";

beforeAll(async () => {
  folder = await folderOf("filed.mp4", "a/case.mp4", "b/case.mp4");
  const labels = join(scratch(), "phases.csv");
  writeFileSync(labels, TABLE);
  config = configOf(folder, { labels });
  studio = await start(folder, { labels });
  api = clientOf(studio);
  await api.tasks({ do: "add task", ...PHASE });
  await api.tasks({ do: "add task", ...TOOLS });
  await api.tasks({ do: "rename class", task: "phase", label: "red", to: "Red" });
});
afterAll(() => studio.close());

async function newVideo(name) {
  await drawVideo(join(folder, name));
  return name;
}

/** What a question or a training is given of one recording. */
async function known(recording) {
  await using study = await openFolderStudy(config, { recordings: [join(folder, recording)] });
  const own = (await study.operations()).operations.find(({ footage }) => footage?.path === join(folder, recording));
  const spans = (task) => (own?.labels[task] ?? []).map(({ span, labels }) => ({ ...span, label: labels.join("+") }));
  const segments = (task) => (own?.tasks[task]?.segments ?? []).map(({ span, label }) => ({ ...span, label }));
  return { labels: (task) => brief(spans(task)), segments: (task) => brief(segments(task)) };
}

/** Red until 20 s, though hardly so from 9 to 12 s, and then unknown. */
async function predict(recording) {
  const operation = recording.replace(".mp4", "");
  const steps = Array.from({ length: 20 }, (_, from) => {
    const Red = from >= 9 && from < 12 ? 0.5 : 1;
    return { span: { from, to: from + 1 }, scores: { Red, Green: 1 - Red, Blue: 0 } };
  });
  await writeTimeline(join(folder, `.surgkit/predictions/${operation}.json`), {
    ...{ ...STAMP, operation, task: "phase", classes: PHASE.classes, multiLabel: false, notices: [], steps },
    segments: [{ span: { from: 0, to: 20 }, label: "Red", confidence: 0.9, source: "predicted" }],
    unknown: [{ from: 20, to: 24 }],
    footage: await provenanceOf(await openRecording(join(folder, recording))),
  });
}

const exclusions = async (recording, change) => ok(studio, "api/exclusions", { body: { recording, ...change } });

describe("edits", () => {
  it("are made once, on one track for each person, and keep markup as text", async () => {
    const video = await newVideo(`${MARKUP}.mp4`);
    await api.tasks({ do: "add task", name: MARKUP, multiLabel: false, classes: [MARKUP] });
    const body = editOf(video, "Ann  Lee", MARKUP, [mark(0, 9, MARKUP)]);
    await ok(studio, "api/labels", { body });
    await api.edit(video, "ann lee", MARKUP, [mark(0, 4, MARKUP)], [mark(0, 9, MARKUP)]);
    await ok(studio, "api/labels", { body });
    expect(await api.tracks(video)).toEqual({ [`${MARKUP} ann lee`]: `${MARKUP} 0-4` });
    expect((await api.read(video)).edits).toEqual([body.id, expect.any(String)]);
    expect(statSync(join(folder, ".surgkit/label-edits.jsonl")).mode & 0o777).toBe(0o600);
  });

  it("outlast a kill in the middle of a line, and a second studio", async () => {
    const video = await newVideo("killed.mp4");
    await api.edit(video, "Ann", "phase", [mark(0, 1, "Red")]);
    process.kill(childIn("labels"), "SIGKILL");
    appendFileSync(join(folder, ".surgkit/label-edits.jsonl"), '{"format":"surgkit-label-edit","ver');
    rmSync(join(folder, ".surgkit/labels"), { recursive: true });
    await using second = await start(folder);
    expect(await clientOf(second).tracks(video)).toEqual({ "phase Ann": "Red 0-1" });
    const seconds = Array.from({ length: 12 }, (_, i) => mark(i + 1, i + 2, "Blue"));
    await Promise.all(seconds.map((own, i) => (i % 2 ? api : clientOf(second)).edit(video, "Ann", "phase", [own])));
    expect(await api.tracks(video)).toEqual({ "phase Ann": `Red 0-1, ${brief(seconds)}` });
    expect((await readTimelines(join(folder, ".surgkit/labels/killed.json")))[0].segments).toHaveLength(13);
  });

  it("follow a recording that is moved, and not other footage that takes its name", async () => {
    const video = await newVideo("before.mp4");
    await api.edit(video, "Ann", "phase", [mark(0, 8, "Red")]);
    renameSync(join(folder, video), join(folder, "a/after.mp4"));
    await api.edit(video, "Ann", "phase", [mark(8, 9, "Blue")]);
    await newVideo(video);
    const { footage } = await api.read("a/after.mp4");
    const late = (...marks) =>
      send(studio, "api/labels", { body: { ...editOf(video, "Ann", "phase", marks), footage } });
    expect((await late(mark(9, 10, "Blue"))).status).toBe(200);
    renameSync(join(folder, "a/after.mp4"), join(folder, "a/after.away"));
    expect(await late(mark(10, 11, "Red"))).toMatchObject({
      status: 404,
      body: { error: { message: expect.stringMatching(/Put it back/) } },
    });
    renameSync(join(folder, "a/after.away"), join(folder, "a/after.mp4"));
    expect(await api.tracks("a/after.mp4")).toEqual({ "phase Ann": "Red 0-8, Blue 8-9, Blue 9-10" });
    expect(await api.tracks(video)).toEqual({});
    expect((await known("a/after.mp4")).labels("phase")).toBe("Red 0-8, Blue 8-10");
    expect((await known(video)).labels("phase")).toBe("");
    expect(readdirSync(join(folder, ".surgkit/labels")).filter((name) => /after|before/.test(name))).toEqual([
      "after.json",
    ]);
  });

  it("are shared by copies on one clock, and not by footage that is trimmed, joined or given a gap", async () => {
    const video = await newVideo("whole.mp4");
    await api.edit(video, "Ann", "phase", [mark(0, 8, "Red")]);
    const at = (name) => join(folder, name);
    await ffmpeg([["-i", at(video)], "-c copy", [at("remuxed.mkv")]]);
    expect(await api.tracks("remuxed.mkv")).toEqual({ "phase Ann": "Red 0-8" });

    await ffmpeg(["-ss 6", ["-i", at(video)], "-c copy", [at("trimmed.mp4")]]);
    expect(await api.read("trimmed.mp4")).toMatchObject({
      tracks: [],
      notices: [expect.stringMatching(/as whole.mp4/)],
    });
    await api.edit("trimmed.mp4", "Ann", "phase", [mark(0, 2, "Blue")]);
    expect(await api.tracks(video)).toEqual({ "phase Ann": "Red 0-8" });
    const listed = await listOperations(config);
    const { operations } = await folderSources(config, listed, listed);
    const patients = operations.filter(({ name }) => /^(whole|remuxed|trimmed)$/.test(name)).map((own) => own.patient);
    expect(patients).toEqual(Array(3).fill("hospital/remuxed"));

    const [joined, second] = ["joined.surgkit.json", await newVideo("second.mp4")];
    await writeManifest(at(joined), { files: [{ path: video }, { path: second }] });
    expect((await api.read(joined)).notices).toEqual([expect.stringMatching(/labelled as whole.mp4/)]);
    await api.edit(joined, "Ann", "phase", [mark(24, 40, "Green")]);
    await writeManifest(at(joined), { files: [{ path: video }, { path: second, gap: 10 }] });
    await expect.poll(() => api.tracks(joined)).toEqual({});
    await writeManifest(at(joined), { files: [{ path: video }, { path: second }] });
    await expect.poll(() => api.tracks(joined)).toEqual({ "phase Ann": "Green 24-40" });
    for (const name of [joined, "remuxed.mkv", "trimmed.mp4"]) rmSync(at(name));
  });

  it("are applied after their class or task was renamed or removed, which loses no mark", async () => {
    const video = await newVideo("renamed.mp4");
    await api.tasks({ do: "add task", name: "old", multiLabel: false, classes: ["one", "two"] });
    await api.edit(video, "Ann", "old", [mark(0, 2, "one")]);
    await api.tasks({ do: "rename class", task: "old", label: "one", to: "first" });
    await api.tasks({ do: "remove class", task: "old", label: "two" });
    await api.tasks({ do: "rename task", task: "old", to: "new" });
    await api.edit(video, "Ann", "old", [mark(0, 3, "one"), mark(3, 4, "two")], [mark(0, 2, "one")]);
    expect(await api.tracks(video)).toEqual({ "new Ann": "first 0-3, two 3-4" });
    for (const change of [{ do: "remove task" }, { do: "remove class", label: "first" }]) {
      const { status, body } = await api.tryTasks({ task: "new", ...change });
      expect([status, body.error.message]).toEqual([409, expect.stringContaining("renamed.mp4 by Ann")]);
    }
    // An older model, or an edit that still waits, means the renamed one by it.
    for (const change of [
      { do: "rename class", task: "new", label: "two", to: "First" },
      { do: "rename class", task: "new", label: "two", to: "one" },
      { do: "add class", task: "new", label: "One" },
      { do: "add task", name: "old", multiLabel: false, classes: ["other"] },
      { do: "add task", name: "instrument", multiLabel: true, classes: ["other"] },
      { do: "rename task", task: "Tools", to: "old" },
    ])
      expect((await api.tryTasks(change)).body.error.code).toBe("NAME_TAKEN");
    await api.tasks({ do: "rename class", task: "new", label: "first", to: "one" });
  });

  it("are refused without the token, outside the folder, as predictions, and of unknown classes", async () => {
    const bare = { url: new URL("/", studio.url).href };
    for (const route of ["api/tasks", "api/labels"]) {
      expect((await send(bare, route)).status).toBe(401);
      expect((await send(bare, route, { body: {} })).status).toBe(401);
    }
    expect((await send(studio, "api/labels", { query: { recording: "../x.mp4" } })).status).toBe(403);
    const statusOf = async (recording, own) =>
      (await send(studio, "api/labels", { body: editOf(recording, "Ann", "phase", [own]) })).status;
    expect(await statusOf("../x.mp4", mark(0, 1, "Red"))).toBe(403);
    expect(await statusOf("filed.mp4", mark(0, 1, "Red", "predicted"))).toBe(400);
    expect(await statusOf("filed.mp4", mark(90, 91, "Red"))).toBe(400);
    expect(await statusOf("filed.mp4", mark(0, 1, "Mauve"))).toBe(409);
  });

  it("say that nothing was saved where nothing can be written", async () => {
    const lock = join(folder, ".surgkit/label-edits.jsonl.lock");
    symlinkSync("nowhere", lock);
    const { body } = await send(studio, "api/labels", {
      body: editOf("filed.mp4", "Ann", "phase", [mark(0, 1, "Blue")]),
    });
    rmSync(lock);
    expect(body.error.message).toMatch(/^Nothing was saved, because the studio cannot write/);
  });

  it("are read past a damaged line, and not past one of a later release", () => {
    const lines = readFileSync(join(import.meta.dirname, "fixtures/label-edits-v1.jsonl"), "utf8").split("\n");
    const file = join(scratch(), "edits.jsonl");
    writeFileSync(file, lines.with(1, lines[1].replace('"from"', '"frnm"')).with(2, "{").join("\n"));
    const journal = new Journal(file);
    expect([journal.read().entries.map(({ id }) => id), journal.damaged]).toEqual([
      ["edit-0001", "edit-0004"],
      [2, 3],
    ]);
    writeFileSync(file, `${lines[0].replace('"version":1', '"version":2')}\n`);
    expect(() => new Journal(file).read()).toThrow(/version/);
  });

  it("open as version 1 stored them", async () => {
    const state = scratch();
    copyFileSync(join(import.meta.dirname, "fixtures/label-edits-v1.jsonl"), join(state, "label-edits.jsonl"));
    copyFileSync(join(import.meta.dirname, "fixtures/recording-ids-v1.json"), join(state, "recording-ids.json"));
    const old = configOf(folder, { state });
    const { vocabulary } = await labelOverview(old);
    expect(vocabulary.tasks).toEqual([{ name: "phase", multiLabel: false, classes: ["Exposure"] }]);
    const { tracks } = vocabulary.ledger.footage.get(await identitiesOf(old).lastAt(join(folder, "case1.mp4")));
    expect(brief([...tracks.values()][0].get("ann").marks)).toBe("Exposure 0-7");
    expect([...vocabulary.ledger.people]).toEqual(["Ann", "Bob"]);
  });
});

describe("the folder's study", () => {
  it("takes a person's marks over a file's, which is never rewritten", async () => {
    await api.edit("filed.mp4", "Ann", "phase", [mark(8, 16, "Green")]);
    expect(await api.tracks("filed.mp4")).toEqual({
      "phase Ann": "Green 8-16",
      "phase phases.csv": "Red 0-12, Blue 12-24",
    });
    expect((await known("filed.mp4")).labels("phase")).toBe(brief(COLOURED));
    expect((await api.tryTasks({ do: "remove class", task: "phase", label: "Blue" })).status).toBe(409);
    await api.tasks({ do: "rename class", task: "phase", label: "Blue", to: "Navy" });
    expect((await api.tracks("filed.mp4"))["phase phases.csv"]).toBe("Red 0-12, Navy 12-24");
    expect((await api.tryTasks({ do: "add class", task: "phase", label: "blue" })).status).toBe(409);
    await api.tasks({ do: "rename class", task: "phase", label: "Navy", to: "Blue" });
    expect(readFileSync(config.labels, "utf8")).toBe(TABLE);
  });

  it("adds no class of which a file of several at once would seem to deny everything", () => {
    const vocabulary = new Vocabulary(ledgerOf(configOf(scratch())), [TOOLS], []);
    const add = (label) => planTaskEdit(vocabulary, { do: "add class", task: "Tools", label });
    expect(() => add("Bag")).toThrow("does not say where “Bag” is absent");
    expect(add("hook")).toEqual([{ do: "define", ...TOOLS }]);
  });

  it("leaves disputed time out, and no prediction fills it or replaces a mark", async () => {
    const video = await newVideo("disputed.mp4");
    await api.edit(video, "Ann", "phase", [mark(0, 4, "Green"), mark(4, 8, "Blue")]);
    await api.edit(video, "Bob", "phase", [mark(2, 4.5, "Green")]);
    await predict(video);
    expect((await api.read(video)).disputes).toEqual([{ task: "phase", span: { from: 4, to: 4.5 } }]);
    expect(await api.tracks(video)).toMatchObject({ "phase Ann": "Green 0-4, Blue 4-8", "phase model": "Red 8-20" });
    const { labels, segments } = await known(video);
    expect(labels("phase")).toBe("Green 0-4, Blue 4.5-8");
    expect(segments("phase")).toBe("Green 0-4, Blue 4.5-8, Red 8-20");
    const own = (await labelOverview(config)).operations.find(({ name }) => name === "disputed");
    expect(own).toMatchObject({ authors: ["Ann", "Bob"], hasDisputes: true });
  });

  it("leads to the least certain stretch first, until all are checked", async () => {
    const video = await newVideo("doubtful.mp4");
    await predict(video);
    const doubts = async () => (await api.read(video)).doubts.map(({ span, label }) => ({ ...span, label }));
    expect(brief(await doubts())).toBe("null 20-24, Red 9-12, Red 0-9, Red 12-20");
    for (const { from, to, label } of await doubts())
      await api.edit(video, "Ann", "phase", [mark(from, to, label, "confirmed")]);
    expect(await doubts()).toEqual([]);
    expect((await known(video)).labels("phase")).toBe("Red 0-20");
  });

  it("shows no prediction of other footage", async () => {
    const video = await newVideo("replaced.mp4");
    await predict(video);
    rmSync(join(folder, video));
    await newVideo(video);
    expect(await api.read(video)).toMatchObject({ tracks: [], notices: [expect.stringContaining("other footage")] });
    expect((await known(video)).segments("phase")).toBe("");
  });

  it("learns absence only from watched time", async () => {
    const video = await newVideo("tools.mp4");
    await api.edit(video, "Ann", "Tools", [mark(2, 6, "Hook"), mark(10, 12, "Clipper")]);
    expect((await known(video)).labels("Tools")).toBe("");
    expect((await api.read(video)).notices).toEqual([expect.stringContaining("not marked as watched")]);
    await api.edit(video, "Ann", "Tools", [mark(0, 8, null)]);
    await api.edit(video, "Bob", "Tools", [mark(5, 7, "Hook")]);
    expect((await known(video)).labels("Tools")).toBe(" 0-2, Hook 2-6,  7-8");
    const [kept] = await readTimelines(join(folder, ".surgkit/labels/tools.json"));
    expect(labelsOf(kept).map(({ span }) => span.to)).toEqual([2, 6, 8]);
  });

  it("takes no class for absent from time that was watched before it was added", async () => {
    const video = await newVideo("late.mp4");
    await api.tasks({ do: "add task", name: "event", multiLabel: true, classes: ["smoke", "fog"] });
    await api.edit(video, "Ann", "event", [mark(0, 8, null), mark(2, 4, "smoke")]);
    await api.tasks({ do: "rename class", task: "event", label: "fog", to: "mist" });
    expect((await known(video)).labels("event")).toBe(" 0-2, smoke 2-4,  4-8");
    await api.tasks({ do: "add class", task: "event", label: "bleeding" });
    await api.edit(video, "Ann", "event", [{ ...mark(8, 10, null), sought: ["smoke", "fog"] }, mark(20, 24, null)]);
    expect((await known(video)).labels("event")).toBe(" 20-24");
    expect((await api.read(video)).notices).toEqual([expect.stringMatching(/^For 10 s nobody has looked for every/)]);
    const [kept] = await readTimelines(join(folder, ".surgkit/labels/late.json"));
    expect(labelsOf(kept)).toEqual([{ span: { from: 20, to: 24 }, labels: [] }]);
    // Ann still denies what she did look for.
    await api.edit(video, "Bob", "event", [mark(0, 8, null), mark(2, 5, "smoke"), mark(6, 8, "bleeding")]);
    expect((await known(video)).labels("event")).toBe(" 0-2, smoke 2-4,  5-6, bleeding 6-8,  20-24");
  });

  it("says nothing of excluded time, whose marks come back", async () => {
    const video = await newVideo("private.mp4");
    await api.edit(video, "Ann", "phase", [mark(0, 16, "Green")]);
    await predict(video);
    const hidden = { exclude: [{ from: 4, to: 8 }] };
    await exclusions(video, { add: hidden });
    expect(await api.tracks(video)).toEqual({ "phase Ann": "Green 0-4, Green 8-16" });
    expect((await api.read(video)).notices.join()).toMatch(/Predict it again.*Marks in excluded time/);
    expect((await known(video)).segments("phase")).toBe("Green 0-4, Green 8-16");
    await api.edit(
      video,
      "Ann",
      "phase",
      [mark(0, 4, "Green"), mark(4, 16, "Blue")],
      [mark(0, 4, "Green"), mark(8, 16, "Green")],
    );
    await exclusions(video, { remove: hidden });
    expect(await api.tracks(video)).toEqual({ "phase Ann": "Green 0-8, Blue 8-16", "phase model": "Red 16-20" });
  });

  it("lists no link, manifest or file that is not the folder's own operation", async () => {
    const other = await folderOf("one.mp4", "state/reels/reel.mp4");
    const own = configOf(other, { state: join(other, "state") });
    symlinkSync(join(folder, "filed.mp4"), join(other, "link.mp4"));
    symlinkSync(join(folder, "a"), join(other, "linked"));
    writeFileSync(join(other, "far.surgkit.json"), JSON.stringify({ files: [{ path: join(folder, "filed.mp4") }] }));
    expect((await listOperations(own)).map(({ name }) => name)).toEqual(["one"]);
    rmSync(join(other, "one.mp4"));
    await using study = await openFolderStudy(own);
    expect([await study.recordings(), (await study.operations()).operations]).toEqual([[], []]);
  });

  it("trains on marks alone, and predicts a part of the folder under the whole's names", async () => {
    const small = await folderOf("one.mp4", "two.mp4", "ONE_.mp4", "a/case.mp4", "b/case.mp4");
    await using own = await start(small);
    const client = clientOf(own);
    await client.tasks({ do: "add task", ...PHASE });
    await client.tasks({ do: "add task", ...TOOLS });
    for (const video of ["one.mp4", "two.mp4"]) await client.edit(video, "Ann", "phase", COLOURED);
    const options = configOf(small);
    await using whole = await openFolderStudy(options, { onWarning: () => undefined });
    const model = await whole.train();
    const out = join(small, ".surgkit/predictions");
    await using part = await openFolderStudy(options, { recordings: [join(small, "b/case.mp4")] });
    expect((await part.predict(model, { out })).timelines).toMatchObject([
      { operation: "b/case", path: join(out, "b_case.json") },
    ]);
    expect((await client.read("b/case.mp4")).tracks).toMatchObject([{ kind: "model" }]);
    expect((await client.read("a/case.mp4")).tracks).toEqual([]);
    await using again = await openFolderStudy(options, {
      recordings: ["one.mp4", "b/case.mp4"].map((name) => join(small, name)),
      onWarning: () => undefined,
    });
    const { operations } = await again.operations();
    expect(operations.flatMap(({ name, labels }) => (labels.phase ? name : []))).toEqual(["one", "two"]);
    expect(operations.find(({ name }) => name === "b/case").tasks.phase.predicted).not.toEqual([]);
    // The same, as the command line would plan it.
    const labels = await readLabels(await openLabels([join(small, ".surgkit/labels")]));
    const plan = await planLearning(labels, {
      recordings: ["one.mp4", "two.mp4", "b"].map((name) => join(small, name)),
    });
    expect(plan.operations.map(({ footage }) => footage.path)).toEqual(
      ["one.mp4", "two.mp4"].map((name) => join(small, name)),
    );
  });
});
