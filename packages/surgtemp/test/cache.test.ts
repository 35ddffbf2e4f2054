import { cpSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readSafetensors } from "@surgkit/core/weights";
import { Extraction, Store } from "@surgkit/features";
import { forgetFeatures, loadSurgTemp } from "@surgkit/surgtemp";
import { changeExclusions, openRecording } from "@surgkit/video";
import { expect, test, vi } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { editedModel, readyEngine, tinyModel, writeFrames } from "./support.js";

const engine = await readyEngine();
const scratch = scratchFolders();
const frames = writeFrames(scratch(), [0, 1, 2, 3]);
const filesIn = (directory) => readdirSync(directory).filter((name) => !name.startsWith("."));

async function encode(load, source = frames, options = {}) {
  using model = await loadSurgTemp({ engine, model: tinyModel("smolvlm"), ...load });
  return await model.encode(source, options);
}

/** A copy of the tiny model with one byte of a weight changed. */
async function withChangedWeight(name) {
  const path = join(editedModel(scratch(), "smolvlm"), "model.safetensors");
  const bytes = readFileSync(path);
  bytes[(await readSafetensors(path)).get(name).offset + 2] ^= 1;
  writeFileSync(path, bytes);
  return join(path, "..");
}

test.each(["float32", "bfloat16"])(
  "a second encoding reads the very same tokens from the cache, in %s",
  async (dtype) => {
    const load = { engine: await readyEngine(dtype), cache: { directory: scratch() } };
    const [first, second] = [await encode(load), await encode(load)];
    expect([first.cachedFrames, second.cachedFrames]).toEqual([0, 4]);
    expect(second.tokens).toEqual(first.tokens);
    expect(first.tokens).toEqual((await encode({ ...load, cache: false })).tokens);
  },
);

test("the key is the content, the tower's weights, the preprocessing and the type", async () => {
  const cache = { directory: scratch() };
  await encode({ cache });
  const hits = async (load, source) => (await encode({ cache, ...load }, source)).cachedFrames;
  expect(await hits({}, writeFrames(scratch(), [2, 3, 4]))).toBe(2);
  expect(await hits({ model: await withChangedWeight("model.connector.modality_projection.proj.weight") })).toBe(4);
  expect(await hits({ model: await withChangedWeight("model.vision_model.post_layernorm.bias") })).toBe(0);
  expect(await hits({ imageSize: 16 })).toBe(0);
  expect(await hits({ engine: await readyEngine("bfloat16") })).toBe(0);
});

test("without the cache, nothing is read or written", async () => {
  using reads = vi.spyOn(Store.prototype, "entry");
  expect((await encode({ cache: false })).cachedFrames).toBe(0);
  expect(reads).not.toHaveBeenCalled();
});

test("the least recently used frames go at the limit, and other files stay", async () => {
  const directory = scratch();
  const use = async (numbers, maxBytes) =>
    (await encode({ cache: { directory, maxBytes } }, writeFrames(scratch(), numbers))).cachedFrames;
  await use([0]);
  const limit = 3.5 * statSync(join(directory, filesIn(directory)[0])).size;
  writeFileSync(join(directory, "notes.txt"), "x".repeat(limit));
  for (const number of [1, 2, 0, 3]) await use([number], limit);
  expect(filesIn(directory)).toHaveLength(3 + 1);
  expect([await use([0, 2, 3], limit), await use([1], limit)]).toEqual([3, 0]);
  await use([5], 10);
  expect(filesIn(directory)).toEqual(["notes.txt"]);
});

test("a job that is larger than the cache keeps what fits, and says so", async () => {
  const directory = scratch();
  await encode({ cache: { directory } }, writeFrames(scratch(), [9]));
  const cache = { directory, maxBytes: 3.5 * statSync(join(directory, filesIn(directory)[0])).size };
  await encode({ cache });
  const { cachedFrames, notices } = await encode({ cache });
  expect([cachedFrames, notices.at(-1)]).toEqual([3, expect.stringContaining("1 frames did not fit")]);
});

test.each([
  ["cut short", (path) => truncateSync(path, 200)],
  ["zeroed in part", (path) => writeFileSync(path, readFileSync(path).fill(0, 400, 404))],
])("an entry that is %s is made again", async (_, damage) => {
  const cache = { directory: scratch() };
  const first = await encode({ cache });
  damage(join(cache.directory, filesIn(cache.directory)[0]));
  expect(await encode({ cache })).toMatchObject({ cachedFrames: 3, tokens: first.tokens });
  expect((await encode({ cache })).cachedFrames).toBe(4);
});

test("an abort keeps whole entries alone, and the next run goes on from them", async () => {
  const cache = { directory: scratch() };
  const controller = new AbortController();
  const onProgress = ({ stage, done }) => stage === "Encoding frames" && done === 2 && controller.abort();
  await expect(encode({ cache }, frames, { signal: controller.signal, onProgress })).rejects.toMatchObject({
    name: "AbortError",
  });
  expect(filesIn(cache.directory)).toHaveLength(2);
  expect((await encode({ cache })).cachedFrames).toBe(2);
});

test("a cache that cannot be written is one error, with the way round it", async () => {
  const before = engine.memory().tensors;
  await expect(encode({ cache: { directory: join(frames, "0.png") } })).rejects.toThrow(
    /Cannot write .*0\.png.*--no-cache/,
  );
  expect(engine.memory().tensors).toBe(before);
});

test("forgetting a recording removes its features, even those first made from a copy, and no others", async () => {
  const [cache, other] = [{ directory: scratch() }, writeFrames(scratch(), [7, 8])];
  for (const source of [writeFrames(scratch(), [0, 1]), frames, other]) await encode({ cache }, source);
  await forgetFeatures({ sources: [frames] }, cache);
  expect(filesIn(cache.directory)).toHaveLength(2);
  expect((await encode({ cache }, other)).cachedFrames).toBe(2);
});

test("a second encoding decodes nothing, fast or not, and the tower alone shares its features", async () => {
  using model = await loadSurgTemp({ engine, model: tinyModel("smolvlm"), cache: { directory: scratch() } });
  const recording = await openRecording(writeFrames(scratch(), [...Array(12).keys()]));
  for (const fast of [true, false]) {
    const first = await model.encode(recording, { fast });
    using decoding = vi.spyOn(recording, "frames");
    expect([(await model.encode(recording, { fast })).tokens, decoding.mock.calls]).toEqual([first.tokens, []]);
  }
  const store = new Store({ directory: scratch() });
  await encode({ cache: store });
  const tower = new Extraction(model.encoder({ pooling: "none" }), store);
  for await (const { shape } of tower.of(await openRecording(frames), [[{ index: 1 }]])) expect(shape).toHaveLength(2);
  expect(tower.hits).toBe(1);
});

test("the encoder gives the mean of the tower's tokens, under an id of its own, until the model is disposed", async () => {
  using model = await loadSurgTemp({ engine, model: tinyModel("smolvlm"), cache: false });
  const [encoder, tower] = [model.encoder(), model.encoder({ pooling: "none" })];
  expect(encoder.id).not.toBe(tower.id);
  const recording = await openRecording(frames);
  const window = [];
  for await (const frame of recording.frames(recording.at([1]))) window.push(frame);

  const finished = [];
  const [, embedding, tokens] = await Promise.all([
    model.encode(recording).then(() => finished.push("video")),
    encoder.encode(window, {}).finally(() => finished.push("embedding")),
    tower.encode(window, {}),
  ]);
  expect(finished).toEqual(["video", "embedding"]);
  using patches = engine.tensor(tokens.data, tokens.shape);
  using mean = patches.mean(0);
  expect(embedding.shape).toEqual(mean.shape);
  mean.toArray().forEach((value, i) => expect(embedding.data[i]).toBeCloseTo(value, 5));

  expect(() => model.encoder({ pooling: "max" })).toThrow("pooling");
  model.dispose();
  await expect(encoder.encode(window, {})).rejects.toMatchObject({ code: "DISPOSED" });
});

test("tokens go by the weights' values, and not by where they were loaded from", async () => {
  const folder = editedModel(scratch(), "smolvlm");
  const video = await encode({ model: folder, cache: false });
  using copy = await loadSurgTemp({ engine, model: tinyModel("smolvlm"), cache: false });
  expect((await copy.ask(video, "What?", { maxTokens: 1 })).frames).toHaveLength(4);
  for (const weight of ["model.connector.modality_projection.proj.weight", "model.vision_model.post_layernorm.bias"]) {
    cpSync(await withChangedWeight(weight), folder, { recursive: true });
    using other = await loadSurgTemp({ engine, model: folder, cache: false });
    await expect(other.ask(video, "What?")).rejects.toThrow("Encode it with this model");
  }
});

test("an exclusion removes its features from a folder of the user's choice, and stops tokens that were made earlier", async () => {
  const cache = { directory: scratch() };
  using model = await loadSurgTemp({ engine, model: tinyModel("smolvlm"), cache });
  const recording = await openRecording(writeFrames(scratch(), [0, 1, 2]));
  const video = await model.encode(recording);
  await changeExclusions(recording, () => ({ exclude: [{ from: 1, to: 2 }], masks: [] }));
  expect(filesIn(cache.directory)).toHaveLength(2);
  await expect(model.ask(video, "What?")).rejects.toMatchObject({ code: "EXCLUDED_FOOTAGE" });
});
