// Clips, embeddings and timelines answer to the footage that they came from.
import { cpSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { evaluateClassifications } from "@surgkit/eval";
import { embed, Extraction, Store } from "@surgkit/features";
import { changeExclusions, cutClips, openRecording } from "@surgkit/video";
import { exportVideoMae, finetuneVideoMae, loadVideoMae, pretrainVideoMae, writeTimeline } from "@surgkit/videomae";
import { expect, test, vi } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { Loader } from "../src/data/loader.js";
import { drawnClips, fixture, readJson, readyEngine, TINY, tinyModel, writeFrames } from "./support.js";

const engine = await readyEngine();
const scratch = scratchFolders();
const model = await loadVideoMae({ engine, model: tinyModel("classifier-v1") });
const finetune = (clips, more) =>
  finetuneVideoMae({ engine, clips, folder: scratch(), cache: false, settings: TINY, ...more });
const WITHDRAWN = {
  code: "EXCLUDED_FOOTAGE",
  message: expect.stringMatching(/: 1 \(C\/green\).*data build.*--skip-unreadable/),
};

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((file) => statSync(file).isFile());
const textIn = (folder) =>
  filesIn(folder)
    .map((file) => readFileSync(file, "latin1"))
    .join();

/** A recording of four red frames and four green ones. `seed` tells it from others. */
const recordingOf = (seed) =>
  writeFrames(join(scratch(), "case"), [...Array(4).fill("red"), ...Array(4).fill("green")], seed);
const excludeGreen = async (video) =>
  changeExclusions(await openRecording(video), (own) => ({ ...own, exclude: [{ from: 5, to: 6 }] }));

async function clipsOf(video, operation = "C") {
  const [recording, folder] = [await openRecording(video), scratch()];
  const clips = ["red", "green"].map((colour) => ({
    id: `${operation}/${colour}`,
    video: join(folder, `${colour}.mp4`),
    operation,
    labels: [colour],
  }));
  const cuts = clips.map(({ video: path }, i) => ({
    path,
    frames: recording.sample(8).slice(4 * i, 4 * i + 4),
    fps: 1,
  }));
  await cutClips(recording, cuts, { shortSide: 16 });
  return clips;
}

test("clips are refused under another name if their source was trained on, and so is its timeline", async () => {
  const video = recordingOf(100);
  using trained = await loadVideoMae({ engine, model: (await finetune(await clipsOf(video))).folder });
  const copy = join(scratch(), "other");
  cpSync(video, copy, { recursive: true });
  await expect(trained.test(await clipsOf(copy, "D"))).rejects.toThrow(/trained on D.*another name.*--allow-seen/);
  const reference = [{ span: { from: 0, to: 4 }, labels: ["red"] }];
  await expect(trained.classify(copy, { reference })).rejects.toMatchObject({ code: "DATA_LEAK" });
});

test("a clip whose source has been excluded is not trained on or scored, on resuming or from the store", async () => {
  const [video, folder, cache] = [recordingOf(110), scratch(), scratch()];
  const clips = await clipsOf(video);
  await finetune(clips, { folder, cache });
  const entries = () => readdirSync(cache).filter((name) => /^[0-9a-f]{64}$/.test(name));
  expect(entries()).toHaveLength(2);
  await excludeGreen(video);
  for (const run of [
    () => finetune(clips, { folder, cache }),
    () => finetune(clips, { cache, skipUnreadable: true }),
    () => pretrainVideoMae({ engine, stages: [{ name: "all", clips }], folder: scratch(), settings: TINY }),
    () => model.test(clips, { cache, skipUnreadable: true }),
  ])
    await expect(run()).rejects.toMatchObject(WITHDRAWN);
  expect(entries()).toHaveLength(1);
});

test.each(["frozen", "trained"])("an exclusion during a run stops it, with a %s backbone", async (backbone) => {
  const [video, folder] = [recordingOf(backbone === "frozen" ? 120 : 130), scratch()];
  const manifest = { format: "surgkit-recording", version: 1, exclude: [{ from: 5, to: 6 }] };
  const onProgress = ({ unit, done }) =>
    unit === "steps" && done === 1 && writeFileSync(`${video}.surgkit.json`, JSON.stringify(manifest));
  const run = finetune(await clipsOf(video), {
    folder,
    onProgress,
    skipUnreadable: true,
    settings: { ...TINY, backbone, epochs: 12 },
  });
  await expect(run).rejects.toMatchObject(WITHDRAWN);
  expect(existsSync(join(folder, "model"))).toBe(false);
});

test("a run and an export name nobody, nor those of first weights of version 1", async () => {
  const [first, folder, exported] = [scratch(), scratch(), scratch()];
  cpSync(tinyModel("pretrained-v1"), first, { recursive: true });
  const config = readJson(join(first, "config.json"));
  config.surgkit.operations.trained = ["Jane Roe"];
  writeFileSync(join(first, "config.json"), JSON.stringify(config));
  const clips = drawnClips(scratch(), "John Doe");
  const absent = { ...clips[0], id: "John Doe/absent", video: "John Doe.mp4" };
  await finetune([...clips, absent], { folder, skipUnreadable: true, settings: { ...TINY, model: first } });
  await exportVideoMae({ engine, model: first, folder: exported });
  expect(textIn(folder) + textIn(exported)).not.toMatch(/Jane Roe|John Doe/);
  using trained = await loadVideoMae({ engine, model: join(folder, "model") });
  expect(trained.operations.trained).toEqual(["Jane Roe", "John Doe"]);
  const { notices } = await trained.test([...clips, absent], { allowSeen: true, skipUnreadable: true, cache: false });
  expect(notices.join()).toMatch(/trained on this operation.*unreadable: 1\.$/);
});

test("a run that version 1 left unfinished resumes, and no run does after a replacement of the same size", async () => {
  const [clips, folder, other] = [drawnClips(scratch(), "A"), scratch(), scratch()];
  for (const own of [folder, other]) cpSync(fixture("run-v1"), join(own, "checkpoints"), { recursive: true });
  const { curves } = await finetune(clips, { folder });
  expect(curves.steps.slice(0, 2)).toEqual(readJson(fixture("run-v1/run.json")).curves.steps);
  expect(readJson(join(folder, "checkpoints/run.json"))).toMatchObject({ version: 2, step: 3 });

  const file = join(clips[0].video, "2.png");
  const bytes = readFileSync(file);
  bytes[bytes.length - 1] ^= 1;
  writeFileSync(file, bytes);
  for (const own of [folder, other])
    await expect(finetune(clips, { folder: own })).rejects.toThrow("other settings: data");
});

test("a second test or timeline decodes nothing, and gives the same", async () => {
  const [clips, video, cache] = [drawnClips(scratch(), "E"), recordingOf(140), scratch()];
  const run = async (cache) => [await model.test(clips, { cache }), await model.classify(video, { cache, crops: 2 })];
  const computed = await run(false);
  expect(await run(cache)).toEqual(computed);
  using reads = vi.spyOn(Loader.prototype, "read");
  expect(await run(cache)).toEqual(computed);
  expect(reads).not.toHaveBeenCalled();
});

test("the encoder gives a window the embedding that a scan does", async () => {
  const video = recordingOf(150);
  const [recording, encoder] = [await openRecording(video), model.encoder()];
  const { embeddings } = await model.embed(video, { cache: false });
  const job = new Extraction(encoder, new Store({ directory: scratch() }));
  const found = [];
  for await (const features of job.of(recording, [recording.at([4, 5, 6, 7])], {})) found.push(features);
  expect(found).toEqual([{ data: embeddings[1], shape: [1, 16] }]);
  const { steps } = await embed(encoder, video, { cache: false, from: 4, to: 8, frames: 1 });
  expect(steps).toEqual([{ time: 4, vector: embeddings[1] }]);
});

test("a test's rows tell eval when their footage has been excluded since", async () => {
  const video = recordingOf(170);
  const { rows } = await model.test(await clipsOf(video), { cache: false });
  const file = join(scratch(), "rows.json");
  writeFileSync(file, JSON.stringify(rows));
  await excludeGreen(video);
  const { warnings } = await evaluateClassifications([{ name: "m", files: [file] }]);
  expect(warnings.join()).toMatch(/1 row made from footage that has been excluded.*C\/green/);
});

test("a timeline is neither scored nor written again once its footage is excluded", async () => {
  const [video, file] = [recordingOf(160), join(scratch(), "timeline.json")];
  const timeline = await model.classify(video, {
    reference: [{ span: { from: 0, to: 8 }, labels: ["red"] }],
    cache: false,
  });
  await writeTimeline(file, timeline);
  const score = () => evaluateClassifications([{ name: "m", files: [file] }]);
  await score();
  await excludeGreen(video);
  await expect(score()).rejects.toMatchObject({ code: "EXCLUDED_FOOTAGE" });
  await expect(writeTimeline(join(scratch(), "timeline.html"), timeline)).rejects.toThrow("has been excluded since");
});
