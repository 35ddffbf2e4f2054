import { readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadTensor, readSafetensors, writeSafetensors } from "@surgkit/core/weights";
import { trainingBytes } from "@surgkit/core/training";
import { loadSurgTemp, trainingSettings } from "@surgkit/surgtemp";
import { expect, test, vi } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { ourName } from "../src/checkpoint/names.js";
import { readConfig } from "../src/checkpoint/read-config.js";
import { promptFor } from "../src/memory.js";
import { buildNetwork } from "../src/model/network.js";
import { resampleGrid } from "../../core/src/resample.js";
import { loraFor } from "../src/training/plan.js";
import { trainingSize } from "../src/training/size.js";
import { editedModel, readyEngine, tinyModel, writeFrames } from "./support.js";

const engine = await readyEngine();
const scratch = scratchFolders();
const load = (model, options) => loadSurgTemp({ engine, model, cache: false, ...options });
const edited = (name, edit) => editedModel(scratch(), name, edit);

/** LLaVA-Video-7B's sizes, with no weights. */
function sevenBillion() {
  const sizes = {
    hidden_size: 3584,
    intermediate_size: 18944,
    num_hidden_layers: 28,
    num_attention_heads: 28,
    num_key_value_heads: 4,
    vocab_size: 152064,
  };
  const folder = edited("llava-original", (config) =>
    Object.assign(config, sizes, { tie_word_embeddings: false, mm_vision_tower: "google/siglip-so400m-patch14-384" }),
  );
  rmSync(join(folder, "model.safetensors"));
  return folder;
}

function withFreeMemory(availableBytes) {
  return vi.spyOn(engine, "memory").mockReturnValue({ tensors: 0, availableBytes });
}

test("by the forecast, the paper's base trains on a 24 GB card with that preset, and not with the paper's", async () => {
  const config = await readConfig(sevenBillion(), {});
  const bytesWith = (preset) => {
    const [settings, network] = [trainingSettings({ preset }), buildNetwork(config)];
    network.addLora(loraFor(settings));
    const work = { samples: [{ length: 3200, frames: Array(64), targets: Array(200) }], rankings: 0 };
    const card = { device: "cuda:0", dtype: "bfloat16" };
    return trainingBytes(trainingSize(network, card, settings, work), card.dtype);
  };
  expect(bytesWith("24gb")).toBeLessThan(24e9);
  expect(bytesWith("paper")).toBeGreaterThan(24e9);
});

test("at the paper's size, the memory is 2,227 tokens", async () => {
  const config = await readConfig(sevenBillion(), {});
  expect(config.tower).toMatchObject({ layers: 26, finalNorm: false });
  const network = buildNetwork({ ...config, tokenizer: { splitSpecial: () => [], encode: () => [] } });
  const timing = { duration: 64, sampledTimes: [...Array(64).keys()], shownTimes: [...Array(10).keys()] };
  const slots = (memory) => promptFor(network, timing, { memory, temporalBank: true }, "").flat();
  expect([slots("temp"), slots("full")]).toEqual([[{ rows: 2227 }], [{ rows: 64 * 210 }]]);
});

test("a model that cannot fit is refused before its weights are looked for, with what would fit", async () => {
  using free = withFreeMemory(24e9);
  const message =
    /needs 32\.\d GB.*24\.0 GB free\. It would fit in bfloat16, .*\. In float32, a model of up to 5\d{3} million/;
  await expect(load(sevenBillion())).rejects.toMatchObject({
    code: "OUT_OF_MEMORY",
    message: expect.stringMatching(message),
  });
  expect(free).toHaveBeenCalled();
});

test("a frame count that cannot fit is refused with the largest that can", async () => {
  using free = withFreeMemory(34e9);
  const folder = sevenBillion();
  const attempt = (frames) => load(folder, { workload: { frames, memory: "full" } }).catch((error) => error.message);
  const fitting = Number(
    /At most (\d+) frames would fit, or all 64 under the "temp" memory/.exec(await attempt(64))[1],
  );
  expect(await attempt(fitting + 1)).toContain(`At most ${fitting} frames`);
  expect(await attempt(fitting)).toContain("has no model.safetensors");
  expect(free).toHaveBeenCalled();
});

test.each([
  [
    "a wider decoder",
    "smolvlm",
    (c) => (c.text_config.intermediate_size = 32),
    "of the wrong shape (decoder.layers.0.mlp.gate_proj.weight is [24, 16], not [32, 16]",
  ],
  ["a deeper decoder", "smolvlm", (c) => (c.text_config.num_hidden_layers = 3), "9 missing (decoder.layers.2."],
  [
    "a shallower tower",
    "smolvlm",
    (c) => (c.vision_config.num_hidden_layers = 2),
    "16 unexpected (tower.encoder.layers.2.",
  ],
  [
    "a head that should be stored",
    "llava-original",
    (c) => Object.assign(c, { tie_word_embeddings: false, mm_vision_tower: tinyModel("siglip") }),
    "1 missing (decoder.lm_head.weight)",
  ],
  ["another model's tokenizer", "smolvlm", (c) => (c.text_config.vocab_size = 100), "for 100 embeddings"],
  ["another family", "smolvlm", (c) => (c.model_type = "qwen2_vl"), 'of type "qwen2_vl"'],
  ["another decoder", "llava-hf", (c) => (c.text_config.model_type = "gemma"), "text_config.model_type"],
  ["another rotary scaling", "llava-hf", (c) => (c.text_config.rope_scaling = { rope_type: "yarn" }), "rotary scaling"],
  ["a sliding window", "llava-hf", (c) => (c.text_config.use_sliding_window = true), "sliding-window"],
  ["heads that do not divide", "llava-hf", (c) => (c.text_config.num_attention_heads = 5), "heads"],
])("%s is refused by name", async (_, name, edit, message) => {
  const before = engine.memory().tensors;
  await expect(load(edited(name, edit))).rejects.toMatchObject({
    code: "BAD_CHECKPOINT",
    message: expect.stringContaining(message),
  });
  expect(engine.memory().tensors).toBe(before);
});

test.each(["config.json", "tokenizer.json", "model.safetensors.index.json", "model-00002-of-00002.safetensors"])(
  "a %s that is half there, or not there, is named",
  async (name) => {
    const folder = edited("llava-hf");
    truncateSync(join(folder, name), readFileSync(join(folder, name)).length >> 1);
    await expect(load(folder)).rejects.toMatchObject({
      code: "BAD_CHECKPOINT",
      message: expect.stringContaining(name),
    });
    rmSync(join(folder, name));
    await expect(load(folder)).rejects.toThrow(`has no ${name.replace(".index.json", "")}`);
  },
);

test("weights that are not finite give an error, not an answer", async () => {
  const path = join(edited("smolvlm"), "model.safetensors");
  const { offset } = (await readSafetensors(path)).get("model.text_model.norm.weight");
  writeFileSync(path, readFileSync(path).fill(0xff, offset, offset + 4));
  using model = await load(join(path, ".."));
  await expect(model.ask(await model.encode(writeFrames(scratch(), [0])), "What?")).rejects.toThrow("not finite");
});

test("a tower that is not finite is named at the first frame", async () => {
  const path = join(edited("smolvlm"), "model.safetensors");
  const { offset } = (await readSafetensors(path)).get("model.vision_model.post_layernorm.bias");
  writeFileSync(path, readFileSync(path).fill(0xff, offset, offset + 4));
  using model = await load(join(path, ".."));
  await expect(model.encode(writeFrames(scratch(), [3, 4]))).rejects.toThrow(
    "turned frame 3 into values that are not finite",
  );
});

test("a tokenizer without the prompt's markers is refused", async () => {
  const folder = edited("smolvlm");
  writeFileSync(join(folder, "tokenizer.json"), readFileSync(tinyModel("llama/tokenizer.json")));
  await expect(load(folder)).rejects.toThrow("needs the token <end_of_utterance>");
});

test.each([
  [undefined, "needs { engine"],
  [{ engine: Promise.resolve(engine) }, "needs { engine: await"],
  [{ engine, modle: "x" }, "no option modle"],
  [{ engine, model: { tower: "x" } }, "all of tower, projector and languageModel"],
  [{ engine, model: "smolvlm2" }, "owner/name"],
])("mistaken options %# are explained", async (options, message) => {
  await expect(loadSurgTemp(options)).rejects.toThrow(message);
});

test("a projector brings its own pooling and layout", async () => {
  const projector = edited("llava-original", (config) => (config.mm_spatial_pool_mode = "average"));
  const config = await readConfig({ tower: tinyModel("siglip"), projector, languageModel: tinyModel("llama") }, {});
  expect(config).toMatchObject({ projector: { pooling: "average" }, newline: "grid" });
});

test("an image size that the model cannot take is refused", async () => {
  await expect(load(tinyModel("smolvlm"), { imageSize: 30 })).rejects.toThrow("a multiple of 8 from 8 to 2048, not 30");
});

test("a projector may be one file, without a newline vector", async () => {
  const entries = await readSafetensors(tinyModel("llava-original/model.safetensors"));
  const projector = join(scratch(), "mm_projector.safetensors");
  const own = [...entries].filter(([name]) => name.includes("mm_projector"));
  await writeSafetensors(projector, Object.fromEntries(own.map(([name, entry]) => [name, loadTensor(engine, entry)])));
  const frames = writeFrames(scratch(), [0, 1]);
  const tokens = [];
  for (const source of [projector, tinyModel("llava-original")]) {
    using model = await load({ tower: tinyModel("siglip"), projector: source, languageModel: tinyModel("llama") });
    const video = await model.encode(frames);
    tokens.push([video.tokens, (await model.ask(video, "What?", { memory: "full", maxTokens: 1 })).tokens.memory]);
  }
  expect(tokens).toEqual([
    [tokens[1][0], 2 * 9],
    [tokens[0][0], 2 * 12],
  ]);
});

test("a chat template is found in its older place too", async () => {
  const folder = edited("llava-hf");
  const expected = (await readConfig(folder, {})).format;
  const jinja = join(folder, "chat_template.jinja");
  const template = readFileSync(jinja, "utf8");
  rmSync(jinja);
  await expect(load(folder)).rejects.toThrow("has no chat template");
  writeFileSync(
    join(folder, "chat_template.json"),
    JSON.stringify({ chat_template: template.replaceAll("\n", "\r\n") }),
  );
  expect((await readConfig(folder, {})).format).toEqual(expected);
  writeFileSync(jinja, "{{ messages[0].content[1].text }}");
  await expect(load(folder)).rejects.toThrow("no place for a video");
});

test("transformers' names in memory map like those on disk", () => {
  const stored = [
    "model.language_model.norm.weight",
    "model.vision_tower.encoder.x",
    "model.multi_modal_projector.linear_1.bias",
  ];
  expect(stored.map(ourName)).toEqual(["decoder.norm.weight", "tower.encoder.x", "projector.linear_1.bias"]);
});

test("average pooling drops an odd last row and column", () => {
  const grid = engine.tensor([1, 2, 99, 3, 6, 99, 99, 99, 99], [1, 3, 3, 1]);
  expect(resampleGrid(grid, 1, "average").toArray()).toEqual([3]);
});
