// Reads what a checkpoint is from its small files, before any weight is downloaded.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { ModelFiles, readCheckpoint, readSafetensors, type WeightEntry } from "@surgkit/core/weights";
import { z } from "zod";
import type { NetworkConfig } from "../model/network.js";
import type { TowerConfig } from "../model/siglip.js";
import type { Preprocessing } from "../preprocess.js";
import { LLAVA_CONVERSATION, renderConversation } from "../prompt/conversation.js";
import type { PromptFormat } from "../prompt/prompt.js";
import { decoderSchema, qwen2Schema, siglipSchema, smolVlmTowerSchema, type StoredTower } from "./configs.js";
import { ourName, partOf, renameWeights, type Part } from "./names.js";

/** A model from three checkpoints, as the paper builds its own. Each is a folder or a name on the Hub. */
export interface ModelParts {
  /** A SigLIP model. */
  tower: string;
  /** A LLaVA model, of which only the projector is taken, or one `.safetensors` file. */
  projector: string;
  /** A Qwen2 or Llama chat model. */
  languageModel: string;
}

export interface ModelDescription {
  name: string;
  network: NetworkConfig;
  preprocessing: Preprocessing;
  format: PromptFormat;
  tokenizerFiles: ModelFiles;
  /** Downloads the weights if need be, and lists them under our names. */
  listWeights(): Promise<Map<string, WeightEntry>>;
}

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

type Family = (
  files: ModelFiles,
  task: TaskOptions,
) => Promise<{ storedLayers: number } & Pick<ModelDescription, "network" | "preprocessing" | "format">>;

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
    network: {
      tower: { ...tower, finalNorm: true, positions: "bucket" },
      projector: { kind: "pixel-shuffle", factor: config.scale_factor },
      decoder: { ...decoder, tiedHead: decoder.tiedHead || config.tie_word_embeddings },
      newline: "none",
    },
    preprocessing: { size: tower.imageSize, longestEdge, filter: "lanczos", mean, deviation },
    format: { media: "smolvlm", conversation: await renderConversation(files, "text item") },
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
    network: {
      tower: llavaTower(tower, layer < 0 ? tower.layers + 1 + layer : layer),
      projector: { kind: "mlp", pooling: "bilinear", bias: config.multimodal_projector_bias },
      decoder: { ...decoder, tiedHead: decoder.tiedHead || config.tie_word_embeddings },
      newline: "one_token",
    },
    preprocessing: await stretchedBicubic(files, tower.imageSize),
    format: { media: "llava", conversation: await renderConversation(files, "video and text items") },
  };
};

/** LLaVA-Video and LLaVA-OneVision as their authors publish them. */
const originalLlava: Family = async (files, task) => {
  const schema = z.object({
    mm_vision_tower: z.string(),
    mm_projector_type: z.literal("mlp2x_gelu").optional(),
    mm_spatial_pool_mode: z.enum(["bilinear", "average"]).default("bilinear"),
    mm_newline_position: z.enum(["grid", "one_token"]).default("one_token"),
  });
  const config = await files.readJson("config.json", schema);
  const beside = join(files.source, config.mm_vision_tower);
  const tower = SO400M_NAME.test(config.mm_vision_tower)
    ? SO400M
    : await readSiglip(await ModelFiles.open(existsSync(beside) ? beside : config.mm_vision_tower, task));
  return {
    storedLayers: tower.layers,
    network: {
      // The reference code deletes the last block, whatever mm_vision_select_layer says.
      tower: llavaTower(tower, tower.layers - 1),
      projector: { kind: "mlp", pooling: config.mm_spatial_pool_mode, bias: true },
      decoder: await files.readJson("config.json", qwen2Schema),
      newline: config.mm_newline_position,
    },
    // It also fixes the normalisation and the conversation in its code, and reads neither from the checkpoint.
    preprocessing: { size: tower.imageSize, filter: "bicubic", mean: [0.5, 0.5, 0.5], deviation: [0.5, 0.5, 0.5] },
    format: { media: "llava", conversation: LLAVA_CONVERSATION },
  };
};

const FAMILIES = new Map<unknown, Family>([
  ["smolvlm", smolVlm],
  ["idefics3", smolVlm],
  ["llava_onevision", llavaOneVision],
]);

async function describeWhole(source: string, task: TaskOptions): Promise<ModelDescription> {
  const files = await ModelFiles.open(source, task);
  const kind = await files.readJson("config.json", z.looseObject({ model_type: z.string().optional() }));
  const family = "mm_vision_tower" in kind ? originalLlava : FAMILIES.get(kind.model_type);
  if (!family) {
    const problem = `${source} is a model of type ${JSON.stringify(kind.model_type ?? "unknown")}`;
    const remedy = "Use SmolVLM2, LLaVA-Video or LLaVA-OneVision, or give a tower, a projector and a language model.";
    throw new SurgkitError("BAD_CHECKPOINT", `${problem}, which cannot answer about video here. ${remedy}`);
  }
  const { storedLayers, ...description } = await family(files, task);
  const listWeights = async (): Promise<Map<string, WeightEntry>> =>
    renameWeights(await readCheckpoint(files), description.network.tower, storedLayers);
  return { ...description, name: source, tokenizerFiles: files, listWeights };
}

async function describeParts(parts: ModelParts, task: TaskOptions): Promise<ModelDescription> {
  const towerFiles = await ModelFiles.open(parts.tower, task);
  const languageFiles = await ModelFiles.open(parts.languageModel, task);
  const stored = await readSiglip(towerFiles);
  const tower = llavaTower(stored, stored.layers - 1);
  const weightsOf = async (part: Part, source: ModelFiles | string): Promise<[string, WeightEntry][]> => {
    const wanted = (name: string): boolean => partOf(ourName(name)) === part;
    if (typeof source !== "string") return [...(await readCheckpoint(source, wanted))];
    return [...(await readSafetensors(source))].filter(([name]) => wanted(name));
  };
  return {
    name: `${parts.tower} + ${parts.projector} + ${parts.languageModel}`,
    network: {
      tower,
      projector: { kind: "mlp", pooling: "bilinear", bias: true },
      decoder: await languageFiles.readJson("config.json", decoderSchema),
      newline: "none",
    },
    preprocessing: await stretchedBicubic(towerFiles, tower.imageSize),
    format: { media: "llava", conversation: await renderConversation(languageFiles, "string") },
    tokenizerFiles: languageFiles,
    async listWeights() {
      const isFile = parts.projector.endsWith(".safetensors");
      const entries = [
        ...(await weightsOf("projector", isFile ? parts.projector : await ModelFiles.open(parts.projector, task))),
        ...(await weightsOf("tower", towerFiles)),
        ...(await weightsOf("decoder", languageFiles)),
      ];
      return renameWeights(entries, tower, stored.layers);
    },
  };
}

export function describeModel(model: string | ModelParts, task: TaskOptions): Promise<ModelDescription> {
  return typeof model === "string" ? describeWhole(model, task) : describeParts(model, task);
}

/** Settles what only the weights can tell. A stored head is used even where the configuration calls it tied. */
export function configForWeights(config: NetworkConfig, weights: ReadonlyMap<string, WeightEntry>): NetworkConfig {
  const tiedHead = config.decoder.tiedHead && !weights.has("decoder.lm_head.weight");
  // A projector on its own may bring LLaVA-Video's newline vector with it.
  const newline =
    config.newline === "none" && config.projector.kind === "mlp" && weights.has("newline") ? "grid" : config.newline;
  return { ...config, newline, decoder: { ...config.decoder, tiedHead } };
}
