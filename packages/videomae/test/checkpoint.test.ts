import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { exportVideoMae, loadVideoMae } from "@surgkit/videomae";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { inferGeometry } from "../src/checkpoint/original.js";
import { Call, unpickle } from "../../core/src/weights/pickle.js";
import { readPth } from "../../core/src/weights/pth.js";
import { geometryOf } from "../src/model/config.js";
import { readJson, readTensors, readyEngine, tinyModel, writeFrames } from "./support.js";

const engine = await readyEngine();
const scratch = scratchFolders();

function edited(name, edit) {
  const folder = scratch();
  cpSync(tinyModel(name), folder, { recursive: true });
  const config = readJson(join(folder, "config.json"));
  edit(config);
  writeFileSync(join(folder, "config.json"), JSON.stringify(config));
  return folder;
}

test("Base and Large have the paper's decoders", () => {
  expect(geometryOf("base").decoder).toEqual({ width: 384, layers: 4, heads: 6, mlpWidth: 1536 });
  expect(geometryOf("large").decoder).toEqual({ width: 512, layers: 12, heads: 8, mlpWidth: 2048 });
});

function shapesOf([width, layers], decoderWidth) {
  const stack = (prefix, own, length) =>
    Array.from({ length }, (_, i) => [`${prefix}.${i}.intermediate.dense.weight`, { shape: [4 * own, own] }]);
  return new Map([
    ["videomae.embeddings.patch_embeddings.projection.weight", { shape: [width, 3, 2, 14, 14] }],
    ...stack("videomae.encoder.layer", width, layers),
    ...(decoderWidth ? stack("decoder.decoder_layers", decoderWidth, 4) : []),
  ]);
}

test.each([
  ["small", [384, 12], 192, [6, 3]],
  ["base", [768, 12], 384, [12, 6]],
  ["large", [1024, 24], 512, [16, 8]],
  ["huge", [1280, 32], 640, [16, 8]],
  ["V2's huge", [1280, 32], 512, [16, 8]],
  ["V2's giant", [1408, 40], 512, [16, 8]],
])("a .pth of the size %s has its published heads", (_, size, decoderWidth, heads) => {
  const { encoder, decoder } = inferGeometry("a.pth", shapesOf(size, decoderWidth));
  expect([encoder.heads, decoder.heads]).toEqual(heads);
});

test.each([[[512, 12]], [[768, 6]], [[1664, 48]], [[768, 12], 256]])("the heads of %j are not guessed", (...shapes) => {
  expect(() => inferGeometry("a.pth", shapesOf(...shapes))).toThrow("no published size");
});

test("a pickle's calls stay data", () => {
  const call = unpickle(Buffer.from("\x80\x02cbuiltins\nprint\nX\x02\x00\x00\x00hi\x85R.", "latin1"));
  expect(call).toBeInstanceOf(Call);
  expect([call.callee.name, call.args]).toEqual(["builtins.print", ["hi"]]);
});

test("a damaged .pth is listed within its bytes, or refused by name", async () => {
  const [whole, file] = [readFileSync(tinyModel("classifier.pth")), join(scratch(), "damaged.pth")];
  const damage = fc.array(fc.tuple(fc.nat(3000), fc.nat(255)), { minLength: 1, maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(damage, fc.option(fc.nat(whole.length)), async (changes, length) => {
      const bytes = Buffer.from(whole).subarray(0, length ?? undefined);
      for (const [at, value] of changes) bytes[at] = value;
      writeFileSync(file, bytes);
      const result = await readPth(file).catch((error) => error);
      if (result instanceof Map)
        expect([...result.values()].every((own) => own.offset + own.bytes <= bytes.length)).toBe(true);
      else expect([result instanceof SurgkitError, result.message]).toEqual([true, expect.stringContaining(file)]);
    }),
  );
});

test.each([
  ["a .pth of no published size", () => tinyModel("classifier.pth"), "mae export --architecture"],
  [
    "another kind of model",
    () => edited("classifier", (config) => (config.model_type = "bert")),
    "it must be a VideoMAE",
  ],
  ["a missing weight", () => edited("classifier", (config) => (config.num_hidden_layers = 3)), "layer.2"],
  ["a weight with no place", () => edited("classifier", (config) => (config.qkv_bias = false)), "q_bias"],
  ["a newer format", () => edited("classifier-v1", (config) => (config.surgkit.version = 3)), "upgrade"],
  [
    "a giant that version 1 exported",
    () =>
      edited("classifier-v1", (config) => {
        Object.assign(config, { hidden_size: 1408, num_attention_heads: 22 });
        config.surgkit.origin = "vit_g.pth";
      }),
    "22 heads where it has 16",
  ],
])("%s is refused", async (_, model, message) => {
  await expect(loadVideoMae({ engine, model: model() })).rejects.toThrow(message);
});

test("a model of version 1 opens with its classes and operations", async () => {
  using model = await loadVideoMae({ engine, model: tinyModel("classifier-v1") });
  expect(model).toMatchObject({ classes: ["blue", "green", "red"], task: "colour", operations: { trained: ["A"] } });
});

test("an export has transformers 4's names, and replaces no model", async () => {
  const folder = scratch();
  await exportVideoMae({ engine, model: tinyModel("renamed"), folder });
  const weightsIn = (model) => readTensors(engine, join(model, "model.safetensors"));
  expect(await weightsIn(folder)).toEqual(await weightsIn(tinyModel("pretrained")));
  await expect(exportVideoMae({ engine, model: tinyModel("vit"), folder })).rejects.toThrow("already holds a model");
});

test("an inflated ViT embeds alike after an export, which transformers cannot take for a VideoMAE", async () => {
  const [folder, video] = [scratch(), writeFrames(scratch(), ["red", "blue"])];
  await exportVideoMae({ engine, model: tinyModel("vit"), frames: 2, folder });
  expect(readJson(join(folder, "config.json")).model_type).not.toBe("videomae");
  using before = await loadVideoMae({ engine, model: tinyModel("vit"), frames: 2 });
  using after = await loadVideoMae({ engine, model: folder });
  expect((await after.embed(video)).embeddings).toEqual((await before.embed(video)).embeddings);
  await expect(loadVideoMae({ engine, model: folder, frames: 4 })).rejects.toThrow("learned positions for 2 frames");
});
