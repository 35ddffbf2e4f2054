// What the studio keeps and serves, as its recordings are renamed, copied, replaced and excluded.
import {
  copyFileSync,
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { cutClips, openRecording } from "@surgkit/video";
import { afterAll, describe, expect, test } from "vitest";
import { count, makeFolder, makeVideo, writeManifest } from "../../../packages/video/test/numbered.js";
import { writeFrames } from "../../../packages/videomae/test/support.js";
import { ROOT } from "../../../tools/workspace.js";
import { ask, ok, scratch, send, start } from "./support.js";

const [folder, cache] = [scratch(), { directory: scratch() }];
const studio = await start(folder, { cache });
afterAll(() => studio.close());

const at = (name) => join(folder, name);
const stored = () => readdirSync(cache.directory).filter((name) => !name.startsWith("."));
const within = (path) => readdirSync(path, { recursive: true }).map((name) => join(path, name));
const modesIn = (path) => new Set([path, ...within(path)].map((own) => statSync(own).mode.toString(8)));
const answersOf = async (recording, own = studio) => (await ok(own, "api/answers", { query: { recording } })).answers;
const reportOf = (recording, { id }, own = studio) => ok(own, `api/answers/${id}/report`, { query: { recording } });
const picturesIn = (report) => report.match(/data:image\/jpeg/g)?.length ?? 0;

test("an answer follows its recording to another folder, where an exclusion purges what was stored", async () => {
  mkdirSync(at("before"));
  await makeVideo(at("before/case.mp4"));
  const answer = await ask(studio, { recording: "before/case.mp4" });
  await ok(studio, "api/frame", { query: { recording: "before/case.mp4", index: 3 } });
  expect([stored().length, modesIn(at(".surgkit"))]).toEqual([7, new Set(["40700", "100600"])]);

  renameSync(at("before"), at("after"));
  const recording = "after/case.mp4";
  expect(await answersOf(recording)).toEqual([answer]);
  expect(picturesIn(await reportOf(recording, answer))).toBe(8);
  await ok(studio, "api/exclusions", { body: { recording, add: { exclude: [{ from: 0, to: 2.72 }] } } });
  expect([stored().length, picturesIn(await reportOf(recording, answer)) <= 2]).toEqual([1, true]);
});

test("an answer has no pictures once a frame that it saw is replaced, even under the same id, size and time", async () => {
  const recording = "stills";
  await makeFolder(at(recording), count(40, 100));
  const answer = await ask(studio, { recording, span: { from: 101, to: 102 } });
  const [{ id }, frame] = [await openRecording(at(recording)), at("stills/101.png")];
  const { atime, mtime } = statSync(frame);
  writeFileSync(frame, readFileSync(at("stills/120.png")));
  utimesSync(frame, atime, mtime);
  expect((await openRecording(at(recording))).id).toBe(id);

  expect(await answersOf(recording)).toMatchObject([
    { answer: answer.answer, unvouched: expect.stringContaining("has changed") },
  ]);
  const report = await reportOf(recording, answer);
  expect([picturesIn(report), report.includes("The recording has changed")]).toEqual([0, true]);
  const again = await ask(studio, { recording, span: { from: 101, to: 102 } });
  expect(again.frames[0].score).not.toBe(answer.frames[0].score);
});

test("an exclusion on one copy reaches the other at once, and is lifted only where no manifest gives it", async () => {
  mkdirSync(at("copies"));
  copyFileSync(await makeVideo(at("one.mp4"), undefined, { first: 200 }), at("copies/two.mp4"));
  const query = { recording: "copies/two.mp4" };
  for (const recording of ["one.mp4", query.recording])
    expect(await ok(studio, "api/recording", { query: { recording } })).toMatchObject({ direct: true });
  await ok(studio, "api/frame", { query: { ...query, index: 30 } });

  const span = { from: 1, to: 2 };
  await writeManifest(at("one.mp4.surgkit.json"), { exclude: [span] });
  expect((await send(studio, "api/frame", { query: { ...query, index: 30 } })).body.error.message).toContain(
    "excluded",
  );
  expect((await send(studio, "api/video", { query })).status).toBe(409);
  const { elsewhere } = await ok(studio, "api/recording", { query });
  expect(elsewhere).toMatchObject([{ span, manifest: "one.mp4.surgkit.json", owner: "one.mp4", inManifest: true }]);
  const lift = async (recording) =>
    (await send(studio, "api/exclusions", { body: { recording, lift: [elsewhere[0].handle] } })).status;
  await makeVideo(at("unrelated.mp4"), undefined, { first: 300 });
  expect([await lift(query.recording), await lift("unrelated.mp4")]).toEqual([400, 409]);
  const restored = { recording: "one.mp4", remove: { exclude: [span] } };
  await ok(studio, "api/exclusions", { body: restored });
  expect(await ok(studio, "api/recording", { query })).toMatchObject({ direct: true, elsewhere: [] });
});

async function expectWithdrawn(recording) {
  const query = { recording, index: 0, piece: 0, version: "any" };
  const refusals = await Promise.all([
    ...["recording", "video", "frame", "preview"].map((route) => send(studio, `api/${route}`, { query })),
    send(studio, "api/answers", { body: { recording, question: "What?" } }),
    send(studio, "api/timeline", { body: { recording } }),
  ]);
  for (const { status, body } of refusals)
    expect([status, body.error.message]).toEqual([410, expect.stringContaining("has since been excluded")]);
}

test("a clip is served by no route once its source is excluded", async () => {
  const source = await openRecording(await makeVideo(at("source.mp4"), undefined, { first: 400 }));
  await cutClips(source, [{ path: at("clip.mp4"), frames: source.at(count(10, 25)), fps: 25 }], { shortSide: 64 });
  await ok(studio, "api/video", { query: { recording: "clip.mp4" } });
  await writeManifest(at("source.mp4.surgkit.json"), { exclude: [{ from: 1.2, to: 2 }] });
  await expectWithdrawn("clip.mp4");
});

test("and nor is a clip of version 1, which does not say what it was cut from", async () => {
  cpSync(join(ROOT, "packages/datasets/test/clips/fixtures/build-v1"), at("build"), { recursive: true });
  const row = JSON.parse(readFileSync(at("build/train.jsonl"), "utf8"));
  writeFileSync(at("build/train.jsonl"), JSON.stringify({ ...row, source: "older.mp4", pseudonyms: undefined }));
  await makeVideo(at("older.mp4"), undefined, { first: 600 });
  await ok(studio, "api/video", { query: { recording: `build/${row.video}` } });
  await writeManifest(at("older.mp4.surgkit.json"), { exclude: [{ from: 1, to: 2 }] });
  await expectWithdrawn(`build/${row.video}`);
});

test("with the cache turned off nothing is left, and an earlier release's previews are removed", async () => {
  const state = scratch();
  for (const name of [`cache/${"a".repeat(24)}/b`, "scratch-4194305-abcdef", "purges"])
    mkdirSync(join(state, name), { recursive: true });
  await makeVideo(at("uncached.mp4"), undefined, { first: 500 });
  const query = { recording: "uncached.mp4" };
  await using own = await start(folder, { state, cache: false });
  const { version } = await ok(own, "api/recording", { query });
  await ok(own, "api/frame", { query: { ...query, index: 0 } });
  expect(
    (await send(own, "api/preview", { query: { ...query, version, piece: 0 }, headers: { range: "bytes=4-7" } })).body,
  ).toBe("ftyp");
  expect(readdirSync(state, { recursive: true })).toEqual(["history"]);
});

test("with the cache turned off a thumbnail is still drawn only once, until something is hidden", async () => {
  const state = scratch();
  await makeVideo(at("held.mp4"), undefined, { first: 700 });
  await using own = await start(folder, { state, cache: false });
  const draws = async () => {
    utimesSync(state, 0, 0);
    await ok(own, "api/frame", { query: { recording: "held.mp4", index: 0 } });
    return statSync(state).mtimeMs > 0;
  };
  expect([await draws(), await draws()]).toEqual([true, false]);
  await writeManifest(at("held.mp4.surgkit.json"), { exclude: [{ from: 0, to: 1 }] });
  expect((await send(own, "api/frame", { query: { recording: "held.mp4", index: 0 } })).body.error.message).toContain(
    "excluded",
  );
});

/** All that an earlier release stored, with the model's words no longer the answer. */
const asGuess = (stored) => ({
  ...stored,
  ...{ answer: expect.stringMatching(/^This is not established/), source: "none", value: null, guess: stored.answer },
  ...{ evidence: [stored.span], view: { spans: [stored.span], why: expect.any(String) } },
});

test("history of version 2 opens, under any name that its recording now has", async () => {
  const state = scratch();
  cpSync(join(import.meta.dirname, "fixtures/history-v2"), join(state, "history"), { recursive: true });
  cpSync(join(import.meta.dirname, "fixtures/history-v2-frames"), at("renamed"), { recursive: true });
  await using own = await start(folder, { state });
  const [answer] = await answersOf("renamed", own);
  const [file] = within(join(import.meta.dirname, "fixtures/history-v2"));
  expect(answer).toEqual(asGuess(JSON.parse(readFileSync(file, "utf8")).answer));
  const report = await reportOf("renamed", answer, own);
  expect([picturesIn(report), report.includes("Unverified guess")]).toEqual([5, true]);
  for (const change of [{ exclude: [{ from: 0, to: 1 }] }, { masks: [{ x: 0, y: 0, width: 4, height: 4 }] }]) {
    await ok(own, "api/exclusions", { body: { recording: "renamed", add: change } });
    const [{ withdrawn, guess }] = await answersOf("renamed", own);
    await ok(own, "api/exclusions", { body: { recording: "renamed", remove: change } });
    expect([withdrawn, guess]).toEqual([true, undefined]);
  }
});

describe("history of version 1", () => {
  const recording = "cases/frames";

  /** `asked` stands in for the time in the sample. */
  async function served(asked) {
    const own = scratch();
    writeFrames(join(own, recording), ["red", "red", "red"]);
    const history = join(own, ".surgkit/history");
    cpSync(join(import.meta.dirname, "fixtures/history-v1"), history, { recursive: true });
    const file = within(history).find((path) => path.endsWith(".json"));
    const saved = JSON.parse(readFileSync(file, "utf8"));
    saved.answer.asked = asked.toISOString();
    writeFileSync(file, JSON.stringify(saved), { mode: 0o644 });
    writeFileSync(join(file, "../damaged.json"), "{");
    return { own, answer: asGuess(saved.answer), studio: await start(own) };
  }

  test("opens whole and becomes private, and then follows its recording", async () => {
    const { own, answer, studio: started } = await served(new Date(Date.now() + 60_000));
    await using older = started;
    expect(modesIn(join(own, ".surgkit"))).toEqual(new Set(["40700", "100600"]));
    expect(await ok(older, "api/answers", { query: { recording } })).toMatchObject({
      answers: [answer],
      notices: [expect.stringContaining("damaged.json")],
    });
    renameSync(join(own, "cases"), join(own, "moved"));
    expect(await answersOf("moved/frames", older)).toEqual([answer]);
    expect(picturesIn(await reportOf("moved/frames", answer, older))).toBe(5);
  });

  test("has no pictures of files that were written after it was asked", async () => {
    const { answer, studio: started } = await served(new Date(Date.now() - 60_000));
    await using older = started;
    const [{ unvouched, ...kept }] = await answersOf(recording, older);
    expect([unvouched, kept]).toEqual([
      expect.stringContaining("may have changed"),
      { ...answer, notices: [unvouched, ...answer.notices] },
    ]);
    const report = await reportOf(recording, answer, older);
    expect([picturesIn(report), report.includes("Which colour?")]).toEqual([0, true]);
  });
});
