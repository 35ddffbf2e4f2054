// Reads what a checkpoint is from its small files, before any weight is downloaded.
import type { TaskOptions } from "@surgkit/base";
import { ModelFiles, readCheckpoint, readSafetensors, type WeightEntry } from "@surgkit/core/weights";
import type { NetworkConfig } from "../model/network.js";
import { renderConversation } from "../prompt/conversation.js";
import { decoderSchema } from "./configs.js";
import { llavaLayoutSchema, llavaTower, readDesign, readSiglip, stretchedBicubic, type Design } from "./families.js";
import { LAYOUTS, ourName, partOf, renameWeights, type Part } from "./names.js";

/** A model from three checkpoints, as the paper builds its own. Each is a folder or a name on the Hub. */
export interface ModelParts {
  /** A SigLIP model. */
  tower: string;
  /** A LLaVA model, of which only the projector is taken, or one `.safetensors` file. */
  projector: string;
  /** A Qwen2 or Llama chat model. */
  languageModel: string;
}

/** Changes each of a model's names. */
export function mapModel(model: string | ModelParts, change: (name: string) => string): string | ModelParts {
  if (typeof model === "string") return change(model);
  return { tower: change(model.tower), projector: change(model.projector), languageModel: change(model.languageModel) };
}

export interface ModelDescription extends Design {
  name: string;
  tokenizerFiles: ModelFiles;
  /** A projector on its own may come without LLaVA's newline vector. */
  newlineIsOptional?: boolean;
  /** Downloads the weights if need be, and lists them under our names. */
  listWeights(): Promise<Map<string, WeightEntry>>;
}

async function describeWhole(source: string, task: TaskOptions): Promise<ModelDescription> {
  const files = await ModelFiles.open(source, task);
  const { storedLayers, ...description } = await readDesign(files, task);
  const listWeights = async (): Promise<Map<string, WeightEntry>> =>
    renameWeights(await readCheckpoint(files), description.network.tower, storedLayers);
  return { ...description, name: source, tokenizerFiles: files, listWeights };
}

async function describeParts(parts: ModelParts, task: TaskOptions): Promise<ModelDescription> {
  const towerFiles = await ModelFiles.open(parts.tower, task);
  const languageFiles = await ModelFiles.open(parts.languageModel, task);
  const projector = parts.projector.endsWith(".safetensors")
    ? parts.projector
    : await ModelFiles.open(parts.projector, task);
  // A bare file gets the paper's settings.
  const layout =
    typeof projector !== "string" && projector.has("config.json")
      ? await projector.readJson("config.json", llavaLayoutSchema)
      : llavaLayoutSchema.parse({ mm_newline_position: "grid" });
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
      projector: { kind: "mlp", pooling: layout.mm_spatial_pool_mode, bias: true },
      decoder: await languageFiles.readJson("config.json", decoderSchema),
      newline: layout.mm_newline_position,
    },
    preprocessing: await stretchedBicubic(towerFiles, tower.imageSize),
    format: { media: "llava", conversation: await renderConversation(languageFiles, "string") },
    layout: LAYOUTS.llavaOneVision,
    tokenizerFiles: languageFiles,
    newlineIsOptional: true,
    async listWeights() {
      const entries = [
        ...(await weightsOf("projector", projector)),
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
export function configForWeights(
  { network: config, newlineIsOptional }: ModelDescription,
  weights: ReadonlyMap<string, WeightEntry>,
): NetworkConfig {
  const tiedHead = config.decoder.tiedHead && !weights.has("decoder.lm_head.weight");
  const newline = newlineIsOptional && !weights.has("newline") ? "none" : config.newline;
  return { ...config, newline, decoder: { ...config.decoder, tiedHead } };
}
