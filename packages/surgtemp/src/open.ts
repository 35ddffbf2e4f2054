// The two halves of loading, which answering and training share: what a model is, and then its weights.
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { scope, type Engine } from "@surgkit/core";
import { loadParameters, type WeightEntry } from "@surgkit/core/weights";
import { temp } from "@surgkit/temp-kernels/tensor";
import { withImageSize, type Blueprint } from "./blueprint.js";
import { configForWeights, describeModel, type ModelDescription, type ModelParts } from "./checkpoint/describe.js";
import { Network } from "./model/network.js";
import { checkMarkers } from "./prompt/prompt.js";
import { Tokenizer } from "./prompt/tokenizer.js";

export const DEFAULT_MODEL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct";

export interface OpenModel {
  description: ModelDescription;
  /** With no weights. */
  blueprint: Blueprint;
}

export interface LoadedModel {
  blueprint: Blueprint;
  weights: ReadonlyMap<string, WeightEntry>;
}

/** Runs TEMP on one number, so that kernels which are not set up show now, and not after the video is encoded. */
export function requireKernels(engine: Engine): void {
  scope(() => {
    const one = engine.full([1], 1);
    const inputs = {
      visual: one.reshape([1, 1, 1, 1]),
      text: one.reshape([1, 1]),
      separators: { grid: one, frame: one },
    };
    temp(inputs, { topK: 1 });
  });
}

/** Reads a model's small files. */
export async function openModel(
  model: string | ModelParts,
  imageSize: number | undefined,
  task: TaskOptions,
): Promise<OpenModel> {
  const description = await describeModel(model, task);
  const { name, format } = description;
  const tokenizer = await Tokenizer.load(description.tokenizerFiles, format.conversation.afterQuestion);
  if (tokenizer.size > description.network.decoder.vocabulary) {
    const sizes = `${tokenizer.size} tokens for ${description.network.decoder.vocabulary} embeddings`;
    throw new SurgkitError("BAD_CHECKPOINT", `${name} has ${sizes}. Check that its tokenizer belongs to its weights.`);
  }
  checkMarkers(format, tokenizer, name);
  const preprocessing = withImageSize(description, imageSize ?? description.preprocessing.size);
  const network = new Network(description.network);
  return { description, blueprint: { name, format, tokenizer, preprocessing, network } };
}

/** The caller disposes of the new blueprint's network. */
export async function loadWeights(
  { description, blueprint }: OpenModel,
  engine: Engine,
  task: TaskOptions,
): Promise<LoadedModel> {
  const weights = await description.listWeights();
  const network = new Network(configForWeights(description, weights));
  try {
    await loadParameters(network.parameters, weights, { engine, source: blueprint.name, ...task });
    network.initialiseSeparators(blueprint.tokenizer.encode("\n").at(-1)!);
  } catch (error) {
    network.dispose();
    throw error;
  }
  const weightFiles = [...new Set([...weights.values()].map(({ path }) => path))];
  return { blueprint: { ...blueprint, network, weightFiles }, weights };
}
