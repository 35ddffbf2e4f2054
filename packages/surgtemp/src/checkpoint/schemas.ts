// transformers' configurations. It leaves out whatever equals its defaults, so those are repeated here.
import type { TowerConfig } from "@surgkit/core/internal";
import { z } from "zod";
import type { DecoderConfig } from "../model/decoder.js";

const size = z
  .int()
  .min(1)
  .max(2 ** 24);
const layerCount = z.int().min(1).max(512);
const positive = z.number().positive();
const ACTIVATIONS = { gelu: "gelu", gelu_pytorch_tanh: "geluTanh" } as const;

export type StoredTower = Omit<TowerConfig, "finalNorm" | "positions">;

function towerSchema(defaults: { width: number; heads: number; patchSize: number }): z.ZodType<StoredTower> {
  return z
    .object({
      model_type: z.enum(["siglip_vision_model", "smolvlm_vision", "idefics3_vision", "idefics3"]).optional(),
      hidden_size: size.default(defaults.width),
      intermediate_size: size.default(3072),
      num_attention_heads: size.default(defaults.heads),
      num_hidden_layers: layerCount.default(12),
      patch_size: size.default(defaults.patchSize),
      image_size: size.default(224),
      hidden_act: z.enum(["gelu", "gelu_pytorch_tanh"]).default("gelu_pytorch_tanh"),
      layer_norm_eps: positive.default(1e-6),
    })
    .refine((stored) => stored.hidden_size % stored.num_attention_heads === 0, "the heads do not divide hidden_size")
    .transform((stored) => ({
      width: stored.hidden_size,
      mlpWidth: stored.intermediate_size,
      heads: stored.num_attention_heads,
      layers: stored.num_hidden_layers,
      patchSize: stored.patch_size,
      imageSize: stored.image_size,
      activation: ACTIVATIONS[stored.hidden_act],
      epsilon: stored.layer_norm_eps,
    }));
}

export const siglipSchema = towerSchema({ width: 768, heads: 12, patchSize: 16 });
export const smolVlmTowerSchema = towerSchema({ width: 1152, heads: 16, patchSize: 32 });

const ropeSchema = z.discriminatedUnion(
  "rope_type",
  [
    z.object({ rope_type: z.literal("default"), rope_theta: positive.optional() }),
    z.object({
      rope_type: z.literal("llama3"),
      rope_theta: positive.optional(),
      factor: positive,
      low_freq_factor: positive,
      high_freq_factor: positive,
      original_max_position_embeddings: size,
    }),
  ],
  "only the default and llama3 kinds of rotary scaling are supported",
);

const FAMILY_DEFAULTS = {
  qwen2: { mlpWidth: 22016, vocabulary: 151936, context: 32768 },
  llama: { mlpWidth: 11008, vocabulary: 32000, context: 2048 },
};

const decoderFields = z.object({
  hidden_size: size.default(4096),
  intermediate_size: size.optional(),
  num_hidden_layers: layerCount.default(32),
  num_attention_heads: size.default(32),
  num_key_value_heads: size.nullish(),
  head_dim: size.nullish(),
  vocab_size: size.optional(),
  max_position_embeddings: size.optional(),
  rms_norm_eps: positive.default(1e-6),
  rope_theta: positive.default(10_000),
  rope_scaling: ropeSchema.nullish(),
  // Where transformers 5 keeps both of the above.
  rope_parameters: ropeSchema.nullish(),
  attention_bias: z.boolean().default(false),
  mlp_bias: z.boolean().default(false),
  tie_word_embeddings: z.boolean().default(false),
  hidden_act: z.literal("silu").optional(),
  use_sliding_window: z.literal(false, "sliding-window attention is not supported").optional(),
});

function toDecoderConfig(family: keyof typeof FAMILY_DEFAULTS, stored: z.infer<typeof decoderFields>): DecoderConfig {
  const defaults = FAMILY_DEFAULTS[family];
  const rope = stored.rope_parameters ?? stored.rope_scaling;
  return {
    width: stored.hidden_size,
    mlpWidth: stored.intermediate_size ?? defaults.mlpWidth,
    layers: stored.num_hidden_layers,
    heads: stored.num_attention_heads,
    keyHeads: stored.num_key_value_heads ?? stored.num_attention_heads,
    headWidth: stored.head_dim ?? stored.hidden_size / stored.num_attention_heads,
    vocabulary: stored.vocab_size ?? defaults.vocabulary,
    context: stored.max_position_embeddings ?? defaults.context,
    bias:
      family === "qwen2"
        ? { queryKeyValue: true, output: false, mlp: false }
        : { queryKeyValue: stored.attention_bias, output: stored.attention_bias, mlp: stored.mlp_bias },
    tiedHead: stored.tie_word_embeddings,
    rotation: {
      theta: rope?.rope_theta ?? stored.rope_theta,
      scaling:
        rope?.rope_type === "llama3"
          ? {
              factor: rope.factor,
              lowFrequency: rope.low_freq_factor,
              highFrequency: rope.high_freq_factor,
              originalContext: rope.original_max_position_embeddings,
            }
          : undefined,
    },
    epsilon: stored.rms_norm_eps,
  };
}

const hasWholeHeads = (config: DecoderConfig): boolean =>
  config.headWidth % 2 === 0 && config.heads % config.keyHeads === 0;
const BAD_HEADS = "the numbers of heads do not divide hidden_size and each other";

export const decoderSchema = decoderFields
  .extend({ model_type: z.enum(["qwen2", "llama"]) })
  .transform((stored) => toDecoderConfig(stored.model_type, stored))
  .refine(hasWholeHeads, BAD_HEADS);

/** The original LLaVA layout has Qwen2's fields at its top level, under a model type of its own. */
export const qwen2Schema = decoderFields
  .transform((stored) => toDecoderConfig("qwen2", stored))
  .refine(hasWholeHeads, BAD_HEADS);
