// How each family of checkpoints states its model.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import type { TowerConfig } from "@surgkit/core/internal";
import { ModelFiles } from "@surgkit/core/weights";
import { z } from "zod";
import type { ModelConfig } from "../config.js";
import type { Preprocessing } from "../preprocess.js";
import { LLAVA_CONVERSATION, renderConversation } from "../prompt/conversation.js";
import { MODULE_NAMES } from "./names.js";
import { decoderSchema, qwen2Schema, siglipSchema, smolVlmTowerSchema, type StoredTower } from "./schemas.js";

/** The defaults are also what transformers' LLaVA-OneVision does. */
const llavaLayoutSchema = z.object({
  mm_projector_type: z.literal("mlp2x_gelu").optional(),
  mm_spatial_pool_mode: z.enum(["bilinear", "average"]).default("bilinear"),
  mm_newline_position: z.enum(["grid", "one_token"]).default("one_token"),
});

const SO400M_NAME = /siglip-so400m-patch14-384/;
const SO400M = siglipSchema.parse({
  hidden_size: 1152,
  intermediate_size: 4304,
  num_attention_heads: 16,
  num_hidden_layers: 27,
  patch_size: 14,
  image_size: 384,
});

const perChannel = (value: z.ZodNumber): z.ZodType<number[]> => z.array(value).length(3).default([0.5, 0.5, 0.5]);
const processorSchema = z.object({
  image_mean: perChannel(z.number()),
  image_std: perChannel(z.number().positive()),
  video_sampling: z.object({ video_size: z.object({ longest_edge: z.int().min(1).max(4096) }).optional() }).optional(),
});

async function readProcessor(files: ModelFiles): Promise<z.infer<typeof processorSchema>> {
  const name = ["video_preprocessor_config.json", "preprocessor_config.json"].find((file) => files.has(file));
  return name ? files.readJson(name, processorSchema) : processorSchema.parse({});
}

async function stretchedBicubic(files: ModelFiles, size: number): Promise<Preprocessing> {
  const { image_mean: mean, image_std: deviation } = await readProcessor(files);
  return { size, filter: "bicubic", mean, deviation };
}

/** LLaVA takes the output of a block, before the final norm. */
function llavaTower(stored: StoredTower, layers: number): TowerConfig {
  return { ...stored, layers, finalNorm: false, positions: "bicubic" };
}

/** A whole SigLIP model nests the tower's configuration. */
async function readSiglip(files: ModelFiles): Promise<StoredTower> {
  const { model_type } = await files.readJson(
    "config.json",
    z.object({ model_type: z.enum(["siglip", "siglip_vision_model"]) }),
  );
  if (model_type === "siglip_vision_model") return files.readJson("config.json", siglipSchema);
  return (await files.readJson("config.json", z.object({ vision_config: siglipSchema }))).vision_config;
}

/** The part of a config that each family states in its own way. `storedLayers` is the tower's depth before any block is dropped. */
type FamilyConfig = Omit<ModelConfig, "name" | "tokenizer" | "listWeights"> & { storedLayers: number };

type Family = (files: ModelFiles, task: TaskOptions) => Promise<FamilyConfig>;

const smolVlm: Family = async (files) => {
  const schema = z.object({
    vision_config: smolVlmTowerSchema,
    text_config: decoderSchema,
    scale_factor: z.int().min(1).max(64).default(2),
    tie_word_embeddings: z.boolean().default(false),
  });
  const { vision_config: tower, text_config: decoder, ...config } = await files.readJson("config.json", schema);
  const { image_mean: mean, image_std: deviation, video_sampling } = await readProcessor(files);
  const longestEdge = video_sampling?.video_size?.longest_edge ?? tower.imageSize;
  return {
    storedLayers: tower.layers,
    tower: { ...tower, finalNorm: true, positions: "bucket" },
    projector: { kind: "pixel-shuffle", factor: config.scale_factor },
    decoder: { ...decoder, tiedHead: decoder.tiedHead || config.tie_word_embeddings },
    newline: "none",
    preprocessing: { size: tower.imageSize, longestEdge, filter: "lanczos", mean, deviation },
    format: { media: "smolvlm", conversation: await renderConversation(files, "text item") },
    moduleNames: MODULE_NAMES.smolVlm,
  };
};

const llavaOneVision: Family = async (files) => {
  const schema = z
    .object({
      vision_config: siglipSchema,
      text_config: decoderSchema,
      vision_feature_layer: z.int().default(-1),
      vision_feature_select_strategy: z.literal("full").optional(),
      projector_hidden_act: z.literal("gelu").optional(),
      multimodal_projector_bias: z.boolean().default(true),
      tie_word_embeddings: z.boolean().default(false),
    })
    .refine(
      (config) => Math.abs(config.vision_feature_layer) <= config.vision_config.layers,
      "no such vision_feature_layer",
    );
  const { vision_config: tower, text_config: decoder, ...config } = await files.readJson("config.json", schema);
  const layer = config.vision_feature_layer;
  return {
    storedLayers: tower.layers,
    tower: llavaTower(tower, layer < 0 ? tower.layers + 1 + layer : layer),
    projector: { kind: "mlp", pooling: "bilinear", bias: config.multimodal_projector_bias },
    decoder: { ...decoder, tiedHead: decoder.tiedHead || config.tie_word_embeddings },
    newline: "one_token",
    preprocessing: await stretchedBicubic(files, tower.imageSize),
    format: { media: "llava", conversation: await renderConversation(files, "video and text items") },
    moduleNames: MODULE_NAMES.llavaOneVision,
  };
};

/** The original LLaVA layout holds the tower's weights, but of its configuration only a name. */
async function readNamedTower(files: ModelFiles, name: string, task: TaskOptions): Promise<StoredTower> {
  if (SO400M_NAME.test(name)) return SO400M;
  const beside = join(files.source, name);
  try {
    return await readSiglip(await ModelFiles.open(existsSync(beside) ? beside : name, task));
  } catch (cause) {
    if (!(cause instanceof SurgkitError)) throw cause;
    const problem = `${files.source}/config.json names an mm_vision_tower that cannot be used`;
    throw new SurgkitError(cause.code, `${problem}. ${cause.message}`, { cause });
  }
}

/** LLaVA-Video and LLaVA-OneVision as their authors publish them. */
const originalLlava: Family = async (files, task) => {
  const config = await files.readJson("config.json", llavaLayoutSchema.extend({ mm_vision_tower: z.string() }));
  const tower = await readNamedTower(files, config.mm_vision_tower, task);
  return {
    storedLayers: tower.layers,
    // The reference code deletes the last block, whatever mm_vision_select_layer says.
    tower: llavaTower(tower, tower.layers - 1),
    projector: { kind: "mlp", pooling: config.mm_spatial_pool_mode, bias: true },
    decoder: await files.readJson("config.json", qwen2Schema),
    newline: config.mm_newline_position,
    // It also fixes the normalisation and the conversation in its code, and reads neither from the checkpoint.
    preprocessing: { size: tower.imageSize, filter: "bicubic", mean: [0.5, 0.5, 0.5], deviation: [0.5, 0.5, 0.5] },
    format: { media: "llava", conversation: LLAVA_CONVERSATION },
    moduleNames: MODULE_NAMES.originalLlava,
  };
};

const FAMILIES = new Map<unknown, Family>([
  ["smolvlm", smolVlm],
  ["idefics3", smolVlm],
  ["llava_onevision", llavaOneVision],
]);

/** Reads a checkpoint that holds a whole model. */
export const readWholeModel: Family = async (files, task) => {
  const kind = await files.readJson("config.json", z.looseObject({ model_type: z.string().optional() }));
  const family = "mm_vision_tower" in kind ? originalLlava : FAMILIES.get(kind.model_type);
  if (!family) {
    const problem = `${files.source} is a model of type ${JSON.stringify(kind.model_type ?? "unknown")}`;
    const remedy = "Use SmolVLM2, LLaVA-Video or LLaVA-OneVision, or give a tower, a projector and a language model.";
    throw new SurgkitError("BAD_CHECKPOINT", `${problem}, which cannot answer about video here. ${remedy}`);
  }
  return family(files, task);
};

/** Joins separate checkpoints as LLaVA does. The projector may be the path of a bare file, which gets the paper's settings. */
export async function readSeparateParts(
  towerFiles: ModelFiles,
  projector: ModelFiles | string,
  languageFiles: ModelFiles,
): Promise<FamilyConfig> {
  const layout =
    typeof projector !== "string" && projector.has("config.json")
      ? await projector.readJson("config.json", llavaLayoutSchema)
      : llavaLayoutSchema.parse({ mm_newline_position: "grid" });
  const tower = await readSiglip(towerFiles);
  return {
    storedLayers: tower.layers,
    tower: llavaTower(tower, tower.layers - 1),
    projector: { kind: "mlp", pooling: layout.mm_spatial_pool_mode, bias: true },
    decoder: await languageFiles.readJson("config.json", decoderSchema),
    newline: layout.mm_newline_position,
    newlineIsOptional: true,
    preprocessing: await stretchedBicubic(towerFiles, tower.imageSize),
    format: { media: "llava", conversation: await renderConversation(languageFiles, "string") },
    moduleNames: MODULE_NAMES.llavaOneVision,
  };
}
