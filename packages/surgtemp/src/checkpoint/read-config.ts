// Reads a model's config from its small files, before any weight is downloaded.
import type { TaskOptions } from "@surgkit/base";
import { invalidArgument } from "@surgkit/base/internal";
import { badCheckpoint } from "@surgkit/core/internal";
import { ModelFiles, readCheckpoint, readSafetensors, type WeightEntry } from "@surgkit/core/weights";
import type { ModelConfig, ModelParts, Weights } from "../config.js";
import type { Preprocessing } from "../preprocess.js";
import { checkMarkers, type PromptFormat } from "../prompt/prompt.js";
import { Tokenizer } from "../prompt/tokenizer.js";
import { readSeparateParts, readWholeModel } from "./families.js";
import { ourName, partOf, renameWeights, type Part } from "./names.js";

const LARGEST_IMAGE = 2048;

const readTokenizer = (files: ModelFiles, { conversation }: PromptFormat): Promise<Tokenizer> =>
  Tokenizer.load(files, conversation.afterQuestion);

async function configOfWhole(name: string, task: TaskOptions): Promise<ModelConfig> {
  const files = await ModelFiles.open(name, task);
  const { storedLayers, ...config } = await readWholeModel(files, task);
  const listWeights = async (): Promise<Weights> =>
    renameWeights(await readCheckpoint(files), config.tower, storedLayers);
  return { ...config, name, tokenizer: await readTokenizer(files, config.format), listWeights };
}

async function weightsOf(part: Part, source: ModelFiles | string): Promise<[string, WeightEntry][]> {
  const wanted = (name: string): boolean => partOf(ourName(name)) === part;
  if (typeof source !== "string") return [...(await readCheckpoint(source, wanted))];
  return [...(await readSafetensors(source))].filter(([name]) => wanted(name));
}

async function configOfParts(parts: ModelParts, task: TaskOptions): Promise<ModelConfig> {
  const towerFiles = await ModelFiles.open(parts.tower, task);
  const languageFiles = await ModelFiles.open(parts.languageModel, task);
  const projector = parts.projector.endsWith(".safetensors")
    ? parts.projector
    : await ModelFiles.open(parts.projector, task);
  const { storedLayers, ...config } = await readSeparateParts(towerFiles, projector, languageFiles);
  const listWeights = async (): Promise<Weights> => {
    const entries = [
      ...(await weightsOf("projector", projector)),
      ...(await weightsOf("tower", towerFiles)),
      ...(await weightsOf("decoder", languageFiles)),
    ];
    return renameWeights(entries, config.tower, storedLayers);
  };
  const name = `${parts.tower} + ${parts.projector} + ${parts.languageModel}`;
  return { ...config, name, tokenizer: await readTokenizer(languageFiles, config.format), listWeights };
}

function checkTokenizer({ name, tokenizer, decoder, format }: ModelConfig): void {
  if (tokenizer.size > decoder.vocabulary) {
    const sizes = `${tokenizer.size} tokens for ${decoder.vocabulary} embeddings`;
    throw badCheckpoint(name, `has ${sizes}`, "Check that its tokenizer belongs to its weights.");
  }
  checkMarkers(format, tokenizer, name);
}

function preprocessingAt({ tower, projector, preprocessing }: ModelConfig, size: number): Preprocessing {
  const [step, least] =
    projector.kind === "pixel-shuffle"
      ? [tower.patchSize * projector.factor, tower.patchSize * projector.factor]
      : [1, 2 * tower.patchSize];
  if (!Number.isInteger(size / step) || size < least || size > LARGEST_IMAGE) {
    const kind = step > 1 ? `a multiple of ${step}` : "a whole number";
    throw invalidArgument(
      `For this model, the image size must be ${kind} from ${least} to ${LARGEST_IMAGE}, not ${size}.`,
    );
  }
  if (size === preprocessing.size) return preprocessing;
  return { ...preprocessing, size, longestEdge: preprocessing.longestEdge && size };
}

/** `imageSize` replaces the model's own. */
export async function readConfig(
  model: string | ModelParts,
  { imageSize, ...task }: { imageSize?: number } & TaskOptions,
): Promise<ModelConfig> {
  const config = typeof model === "string" ? await configOfWhole(model, task) : await configOfParts(model, task);
  checkTokenizer(config);
  return { ...config, preprocessing: preprocessingAt(config, imageSize ?? config.preprocessing.size) };
}
