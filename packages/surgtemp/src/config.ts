import type { TowerConfig } from "@surgkit/core/internal";
import type { WeightEntry } from "@surgkit/core/weights";
import type { ModuleNames } from "./checkpoint/names.js";
import type { DecoderConfig } from "./model/decoder.js";
import type { ProjectorConfig } from "./model/projector.js";
import type { Preprocessing } from "./preprocess.js";
import type { PromptFormat } from "./prompt/prompt.js";
import type { Tokenizer } from "./prompt/tokenizer.js";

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

/** A checkpoint's tensors under our names, before any is loaded. */
export type Weights = ReadonlyMap<string, WeightEntry>;

/** All that a checkpoint's small files say. It is enough to build a network and size a job before any weight is downloaded. */
export interface ModelConfig {
  /** The folder or Hub name that it was read from. */
  name: string;
  /** The vision encoder, which checkpoints call the tower. */
  tower: TowerConfig;
  projector: ProjectorConfig;
  decoder: DecoderConfig;
  /** Where the plain model puts its learnt newline vector: after each row, after the video, or nowhere. */
  newline: "grid" | "one_token" | "none";
  /** A projector on its own may come without that vector. */
  newlineIsOptional?: boolean;
  preprocessing: Preprocessing;
  format: PromptFormat;
  tokenizer: Tokenizer;
  moduleNames: ModuleNames;
  /** Downloads the weights if need be. */
  listWeights: () => Promise<Weights>;
}
