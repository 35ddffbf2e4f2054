// SigLIP, SigLIP 2, DINOv2 and ViT in transformers' layout.
import type { TowerConfig } from "@surgkit/core/internal";
import { readCheckpoint, readPth, type ModelFiles, type WeightEntry } from "@surgkit/core/weights";
import { z } from "zod";
import { renamed, TRANSFORMERS_NAMES } from "./names.js";
import { dinoSize, IMAGENET, type ImageCheckpoint } from "./network.js";
import { TOKENIZER } from "./text-tower.js";

const TYPES = ["siglip", "siglip_vision_model", "dinov2", "dinov2_with_registers", "vit"] as const;
const ACTIVATIONS = { gelu: "gelu", gelu_pytorch_tanh: "geluTanh" } as const;
const FILTERS = { 1: "lanczos", 2: "bilinear", 3: "bicubic" } as const;
const PREPROCESSOR = "preprocessor_config.json";

const size = z.int().min(1).max(65_536);
/** The defaults are transformers', which leaves them out of some files. */
const towerSchema = z
  .object({
    hidden_size: size.default(768),
    num_hidden_layers: size.max(256).default(12),
    num_attention_heads: size.default(12),
    intermediate_size: size.default(3072),
    mlp_ratio: z.number().positive().max(64).default(4),
    image_size: size.max(2048).default(224),
    patch_size: size.max(64).optional(),
    num_channels: z.literal(3).default(3),
    hidden_act: z.enum(["gelu", "gelu_pytorch_tanh"]).optional(),
    layer_norm_eps: z.number().positive().optional(),
    num_register_tokens: z.int().min(0).max(256).default(4),
    use_swiglu_ffn: z.literal(false, "SwiGLU, as in DINOv2's giant, is not supported").optional(),
  })
  .refine((json) => json.hidden_size % json.num_attention_heads === 0, "the heads must divide the width");

const typeSchema = z.object({
  model_type: z.enum(TYPES, "it must be a SigLIP or SigLIP 2 of fixed size, a DINOv2, a ViT or a VideoMAE"),
  vision_config: towerSchema.prefault({}),
  text_config: towerSchema.prefault({}),
});

const channels = (value: z.ZodNumber): z.ZodOptional<z.ZodArray<z.ZodNumber>> => z.array(value).length(3).optional();
const preprocessorSchema = z.object({
  image_mean: channels(z.number()),
  image_std: channels(z.number().positive()),
  do_normalize: z.boolean().nullish(),
  do_rescale: z.literal(true).nullish(),
  rescale_factor: z
    .number()
    .refine((factor) => Math.abs(255 * factor - 1) < 1e-4, "it must be 1/255")
    .nullish(),
  resample: z.literal([1, 2, 3]).nullish(),
});

/** Not the text tower, a classifier, or what only training uses. */
const isUsed = (name: string): boolean => !/^(text_model\.|logit_|classifier\.)|pooler\.|mask_token$/.test(name);

export async function openTransformers(files: ModelFiles): Promise<ImageCheckpoint> {
  const { model_type: type, vision_config, text_config: text } = await files.readJson("config.json", typeSchema);
  const json = type === "siglip" ? vision_config : await files.readJson("config.json", towerSchema);
  const [isSiglip, isDino] = [type.startsWith("siglip"), type.startsWith("dinov2")];
  const hasRegisters = type === "dinov2_with_registers";
  const tower: TowerConfig = {
    width: json.hidden_size,
    mlpWidth: isDino ? Math.floor(json.hidden_size * json.mlp_ratio) : json.intermediate_size,
    heads: json.num_attention_heads,
    layers: json.num_hidden_layers,
    finalNorm: true,
    patchSize: json.patch_size ?? (type === "dinov2" ? 14 : 16),
    imageSize: json.image_size,
    positions: hasRegisters ? "antialiased" : "bicubic",
    activation: ACTIVATIONS[json.hidden_act ?? (isSiglip ? "gelu_pytorch_tanh" : "gelu")],
    epsilon: json.layer_norm_eps ?? (type === "vit" ? 1e-12 : 1e-6),
    classToken: isSiglip ? undefined : "positioned",
    registers: hasRegisters ? json.num_register_tokens : 0,
    layerScale: isDino,
  };

  const pixels = files.has(PREPROCESSOR) ? await files.readJson(PREPROCESSOR, preprocessorSchema) : {};
  const usual = isDino ? IMAGENET : { mean: [0.5, 0.5, 0.5], deviation: [0.5, 0.5, 0.5] };
  const { mean, deviation } =
    pixels.do_normalize === false
      ? { mean: [0, 0, 0], deviation: [1, 1, 1] }
      : { mean: pixels.image_mean ?? usual.mean, deviation: pixels.image_std ?? usual.deviation };
  const shape = isDino ? dinoSize(tower.patchSize) : { width: tower.imageSize, height: tower.imageSize };
  const resize = { ...shape, filter: FILTERS[pixels.resample ?? (type === "vit" ? 2 : 3)] };

  const isPickled = files.has("pytorch_model.bin") && !files.has("model.safetensors");
  const read = async (wanted: (name: string) => boolean): Promise<Map<string, WeightEntry>> =>
    isPickled ? readPth(await files.path("pytorch_model.bin"), wanted) : readCheckpoint(files, wanted);
  const stored = await read(isUsed);
  const assumed = `${files.source} has no ${PREPROCESSOR}, so its pixels are assumed to have the mean ${mean.join(", ")} and the deviation ${deviation.join(", ")}.`;
  return {
    model: { tower, pooling: isSiglip ? "attention" : "class", resize, mean, deviation },
    weights: renamed(stored, TRANSFORMERS_NAMES),
    notices: files.has(PREPROCESSOR) ? [] : [assumed],
    text:
      type === "siglip" && files.has(TOKENIZER)
        ? {
            files,
            block: {
              width: text.hidden_size,
              mlpWidth: text.intermediate_size,
              heads: text.num_attention_heads,
              activation: ACTIVATIONS[text.hidden_act ?? "gelu_pytorch_tanh"],
              epsilon: text.layer_norm_eps ?? 1e-6,
            },
            layers: text.num_hidden_layers,
            weights: () => read((name) => name.startsWith("text_model.")),
          }
        : undefined,
  };
}
