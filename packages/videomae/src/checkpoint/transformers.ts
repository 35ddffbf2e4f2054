// Models in transformers' layout: VideoMAE, our own exports, and an image ViT.
import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { badCheckpoint } from "@surgkit/core/internal";
import { ModelFiles, readCheckpoint, readPth, type WeightEntry } from "@surgkit/core/weights";
import { z } from "zod";
import { geometryOf, IMAGENET, type ModelConfig } from "../model/config.js";
import { freshRecord, readRecord, RECORD_FORMAT } from "./record.js";
import type { Classes, ModelSource } from "./source.js";

/** transformers has no class for a VideoMAE with learned positions, and must not take it for its own. */
export const INFLATED_TYPE = "surgkit_inflated_videomae";
export const MULTI_LABEL = "multi_label_classification";

const size = z.int().min(1).max(65_536);
/** The defaults are transformers', which leaves them out of some files. */
const configSchema = z
  .object({
    model_type: z.enum(["videomae", INFLATED_TYPE, "vit"], "it must be a VideoMAE, or a ViT to inflate"),
    hidden_size: size.default(768),
    num_hidden_layers: size.max(256).default(12),
    num_attention_heads: size.default(12),
    intermediate_size: size.default(3072),
    decoder_hidden_size: size.default(384),
    decoder_num_hidden_layers: size.max(256).default(4),
    decoder_num_attention_heads: size.default(6),
    decoder_intermediate_size: size.default(1536),
    image_size: size.max(2048).default(224),
    patch_size: size.default(16),
    num_frames: size.max(1024).default(16),
    tubelet_size: size.default(2),
    num_channels: z.literal(3).default(3),
    hidden_act: z.literal("gelu").default("gelu"),
    layer_norm_eps: z.number().positive().default(1e-12),
    qkv_bias: z.boolean().default(true),
    norm_pix_loss: z.boolean().default(true),
    id2label: z.record(z.string(), z.string()).nullish(),
    problem_type: z.string().nullish(),
    surgkit: z.unknown().optional(),
  })
  .refine((json) => json.hidden_size % json.num_attention_heads === 0, "the heads must divide the width");
type Json = z.infer<typeof configSchema>;

const channels = (value: z.ZodNumber): z.ZodOptional<z.ZodArray<z.ZodNumber>> => z.array(value).length(3).optional();
const preprocessorSchema = z.object({ image_mean: channels(z.number()), image_std: channels(z.number().positive()) });

/** A key's bias has no effect, and an image model's class token and heads have no place. */
const isUsed = (name: string, image: boolean): boolean =>
  !name.endsWith(".key.bias") && !(image && /cls_token|mask_token|classifier\.|pooler\./.test(name));

function ourName(name: string): string {
  return name
    .replace(/^(vit\.)?(?=embeddings\.|encoder\.|layernorm\.)/, "videomae.")
    .replace(/\.(q|v)(?:uery|alue)\.bias$/, ".$1_bias");
}

async function readEntries(files: ModelFiles, image: boolean): Promise<Map<string, WeightEntry>> {
  const pickled = files.has("pytorch_model.bin") && !files.has("model.safetensors");
  const stored = pickled ? await readPth(await files.path("pytorch_model.bin")) : await readCheckpoint(files);
  return new Map([...stored].filter(([name]) => isUsed(name, image)).map(([name, entry]) => [ourName(name), entry]));
}

function classesOf({ id2label, problem_type }: Json, count: number | undefined, model: string): Classes | undefined {
  if (!count) return undefined;
  const names = Array.from({ length: count }, (_, id) => id2label?.[id] ?? `LABEL_${id}`);
  if (new Set(names).size === count) return { names, multiLabel: problem_type === MULTI_LABEL };
  throw badCheckpoint(model, "gives two classes the same name", "Correct id2label in its config.json.");
}

/** Version 1 took the giant's heads from its width, and wrote that guess into what it exported or trained. */
function checkHeads({ hidden_size, num_attention_heads }: Json, origin: string, model: string): void {
  if (hidden_size !== 1408 || num_attention_heads !== 22) return;
  if (!/\.(pth?|bin)$/i.test(origin)) return;
  const problem = "was made from VideoMAE V2's giant by an earlier Surgkit, which gave it 22 heads where it has 16";
  throw badCheckpoint(model, problem, `Export or train it again from ${origin}.`);
}

export async function openTransformers(model: string, task: TaskOptions): Promise<ModelSource> {
  const files = await ModelFiles.open(model, task);
  const json = await files.readJson("config.json", configSchema);
  const at = { file: await files.path("config.json") };
  // transformers leaves its last norms at PyTorch's default.
  const record =
    json.surgkit === undefined
      ? freshRecord(existsSync(model) ? basename(resolve(model)) : model, 1e-5)
      : await readRecord(json.surgkit, at);
  if (json.surgkit && RECORD_FORMAT.versionOf(json.surgkit, at) === 1) checkHeads(json, record.origin, model);
  const preprocessor = "preprocessor_config.json";
  const pixels = files.has(preprocessor) ? await files.readJson(preprocessor, preprocessorSchema) : {};
  const image = json.model_type === "vit";
  const entries = await readEntries(files, image);
  const stack = (prefix: "" | "decoder_"): ModelConfig["encoder"] => ({
    width: json[`${prefix}hidden_size`],
    layers: json[`${prefix}num_hidden_layers`],
    heads: json[`${prefix}num_attention_heads`],
    mlpWidth: json[`${prefix}intermediate_size`],
  });
  const usual = image ? { mean: [0.5, 0.5, 0.5], std: [0.5, 0.5, 0.5] } : IMAGENET;
  const config: ModelConfig = {
    ...geometryOf({
      encoder: stack(""),
      decoder: image ? undefined : stack("decoder_"),
      imageSize: json.image_size,
      patchSize: json.patch_size,
      tubelet: json.tubelet_size,
    }),
    frames: json.num_frames,
    positions: json.model_type === "videomae" ? "sinusoid" : "learned",
    biases: json.qkv_bias,
    finalNorm: entries.has("videomae.layernorm.weight"),
    epsilon: json.layer_norm_eps,
    headEpsilon: record.headEpsilon,
    normalisedTargets: json.norm_pix_loss,
    mean: pixels.image_mean ?? usual.mean,
    std: pixels.image_std ?? usual.std,
  };
  const classes = classesOf(json, entries.get("classifier.weight")?.shape[0], model);
  return { name: model, kind: image ? "image" : "video", config, entries, record, classes };
}
