import { copyFileSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scope } from "@surgkit/core";
import { loadTensor, readPth, writeSafetensors } from "@surgkit/core/weights";
import { createEngine, setup } from "@surgkit/engine-torch";
import { isVideoModel, loadImageEncoder } from "@surgkit/features/encoders";
import { beforeAll, expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { expectRefusal } from "../../video/test/numbered.js";
import { furthest, pattern, tinyModel as tinyVideoMae } from "../../videomae/test/support.js";

const scratch = scratchFolders();
const tiny = (name) => join(import.meta.dirname, "fixtures/models", name);
const expected = JSON.parse(readFileSync(join(import.meta.dirname, "fixtures/vectors.json"), "utf8"));
const frame = { index: 0, time: 0, width: 50, height: 30, data: pattern(50 * 30 * 3) };
let engine;

beforeAll(async () => {
  await setup();
  engine = await createEngine({ dtype: "float32" });
});

const load = (model, onNotice = () => undefined) => loadImageEncoder({ engine, model, onNotice });

/** A copy, with settings beside it. The fixtures are too narrow for their heads to be known. */
function withSettings(name, settings: object = { heads: 2 }, folder = scratch()) {
  copyFileSync(tiny(name), join(folder, name));
  writeFileSync(join(folder, name.replace(".pth", ".encoder.json")), JSON.stringify(settings));
  return join(folder, name);
}

test.each(Object.keys(expected))("%s gives transformers' vector", async (name) => {
  using encoder = await load(name.endsWith(".pth") ? withSettings(name) : tiny(name));
  const { data, shape } = await encoder.encode([frame], {});
  expect(shape).toEqual([8]);
  expect(furthest(data, expected[name])).toBeLessThan(2e-5);
});

test("weights are loaded at the first frame, and freed", async () => {
  const before = engine.memory().tensors;
  const encoder = await load(tiny("siglip"));
  expect(engine.memory().tensors).toBe(before);
  await Promise.all([encoder.encode([frame], {}), encoder.encode([frame], {})]);
  expect(engine.memory().tensors).toBeGreaterThan(before);
  encoder[Symbol.dispose]();
  expect(engine.memory().tensors).toBe(before);
  await expectRefusal(encoder.encode([frame], {}), "DISPOSED");
});

test("an id stands for weights, preprocessing and type, and not for a path", async () => {
  const copy = scratch();
  cpSync(tiny("siglip"), copy, { recursive: true });
  const ids = [(await load(tiny("siglip"))).id];
  expect((await load(copy)).id).toBe(ids[0]);
  const weights = readFileSync(join(copy, "model.safetensors"));
  weights[weights.length - 4] ^= 1;
  writeFileSync(join(copy, "model.safetensors"), weights);
  ids.push((await load(copy)).id);
  writeFileSync(join(copy, "preprocessor_config.json"), JSON.stringify({ resample: 2, image_std: [1, 1, 1] }));
  ids.push((await load(copy)).id);
  ids.push((await loadImageEncoder({ engine: await createEngine({ dtype: "bfloat16" }), model: copy })).id);
  expect(new Set(ids).size).toBe(4);
  // Users' models and tracks go by it.
  expect(ids[0]).toBe("vit b83bdf18f73991b3441a51d1e7fc149c float32");
});

test("what a state dict leaves open is stated, unless its settings say it", async () => {
  const notices = [];
  const assumed = await load(withSettings("dino.pth"), (text) => notices.push(text));
  expect(notices.join()).toMatch(/assumes ImageNet's mean .* class pooling.*dino\.encoder\.json/);
  const settings = { heads: 2, mean: [0.3464, 0.228, 0.2228], std: [0.252, 0.2128, 0.2093], pooling: "mean" };
  const stated = await load(withSettings("dino.pth", settings), (text) => notices.push(text));
  expect(notices).toHaveLength(1);
  expect(stated.id).not.toBe(assumed.id);
});

test("a folder with one state dict is that model, and with several must be narrowed", async () => {
  const folder = scratch();
  const file = withSettings("dino.pth", undefined, folder);
  expect((await load(folder)).id).toBe((await load(file)).id);
  withSettings("timm.pth", undefined, folder);
  await expectRefusal(load(folder), "BAD_CHECKPOINT", "holds several models");
});

test.each([
  ["no learnt positions", (name) => (name === "pos_embed" ? [] : [name])],
  ["1 unexpected (norm_pre.weight)", (name) => (name === "norm.weight" ? [name, "norm_pre.weight"] : [name])],
  ["1 missing", (name) => (name === "blocks.1.ls2.gamma" ? [] : [name])],
  ["a plain MLP", (name) => [name.replace("fc1", "w12")]],
  ["several ViTs", (name) => [`a.${name}`, `b.${name}`]],
  ["timm's names", (name) => [name.replace("patch_embed", "stem")]],
])("a ViT that would run wrongly is refused: %s", async (phrase, rename) => {
  const path = withSettings("timm.pth").replace(".pth", ".safetensors");
  const entries = [...(await readPth(tiny("timm.pth")))];
  const tensors = scope(() =>
    entries.flatMap(([name, entry]) => rename(name).map((to) => [to, loadTensor(engine, entry)])),
  );
  await writeSafetensors(path, Object.fromEntries(tensors));
  await expectRefusal(load(path), "BAD_CHECKPOINT", phrase);
});

test("unknown heads, wrong settings, other files and absent ones are refused", async () => {
  await expectRefusal(load(tiny("dino.pth")), "BAD_CHECKPOINT", "how many heads");
  await expectRefusal(load(withSettings("dino.pth", { heads: 2, means: [0, 0, 0] })), "BAD_CHECKPOINT", "means");
  await expectRefusal(load(withSettings("dino.pth", { heads: 2, width: 18 })), "BAD_CHECKPOINT", "multiples of");
  await expectRefusal(load(tiny("vit/config.json")), "BAD_CHECKPOINT", "PyTorch checkpoint");
  await expectRefusal(load(tiny("absent.pth")), "FILE_NOT_FOUND");
});

test("a VideoMAE is told from an image model", async () => {
  const models = [tinyVideoMae("pretrained"), tinyVideoMae("classifier.pth"), tiny("vit"), tiny("dino.pth")];
  expect(await Promise.all(models.map((model) => isVideoModel(model)))).toEqual([true, true, false, false]);
});

test("SigLIP's text tower gives transformers' vectors, and keeps no tensor", async () => {
  const sentences = JSON.parse(readFileSync(join(import.meta.dirname, "fixtures/sentences.json"), "utf8"));
  // A copy, so that nothing is remembered of it.
  const copy = scratch();
  cpSync(tiny("siglip-text"), copy, { recursive: true });
  const before = engine.memory().tensors;
  using encoder = await load(copy);
  const vectors = await encoder.encodeText(Object.keys(sentences), {});
  expect(vectors).toHaveLength(3);
  for (const [i, vector] of Object.values(sentences).entries()) expect(furthest(vectors[i], vector)).toBeLessThan(2e-5);
  expect(engine.memory().tensors).toBe(before);
  expect(await load(tiny("siglip"))).not.toHaveProperty("encodeText");
});
