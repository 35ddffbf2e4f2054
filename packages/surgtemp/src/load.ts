import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { invalidArgument } from "@surgkit/base/internal";
import { scope, type Engine } from "@surgkit/core";
import { loadParameters, type WeightEntry } from "@surgkit/core/weights";
import { temp } from "@surgkit/temp-kernels/tensor";
import type { Recording } from "@surgkit/video";
import { withImageSize, type Blueprint } from "./blueprint.js";
import { configForWeights, describeModel, type ModelParts } from "./checkpoint/describe.js";
import { FeatureCache, resolveCacheOptions, towerFingerprint, type CacheOptions } from "./feature-cache.js";
import { checkContext, checkMemory } from "./forecast.js";
import { Network } from "./model/network.js";
import { checkMarkers } from "./prompt/prompt.js";
import { Tokenizer } from "./prompt/tokenizer.js";
import { checkFrameCount, checkQuestion, resolveSettings, type AnswerSettings } from "./settings.js";
import { SurgTemp } from "./surgtemp.js";

const DEFAULT_MODEL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct";
const OPTION_NAMES = ["engine", "model", "imageSize", "cache", "workload", "signal", "onProgress"];

/** Work that a model will be given. */
export interface Workload extends Partial<AnswerSettings> {
  frames: number;
  /** Its times are written into the prompt, and so take part of the context. */
  recording?: Pick<Recording, "duration" | "span">;
  questions?: readonly string[];
}

export interface LoadOptions extends TaskOptions {
  engine: Engine;
  /** A folder, a name on the Hub, or three of them. The default is SmolVLM2-500M-Video-Instruct. */
  model?: string | ModelParts;
  /** The side in pixels that frames are resized to. The default is the model's own, at which it sees best. */
  imageSize?: number;
  /** Where the tower's features are kept. With `false`, they are neither read nor written. */
  cache?: boolean | CacheOptions;
  /** If this would not fit the memory or the context, it is refused before any weight is downloaded or loaded. */
  workload?: Workload;
}

/** For callers without a type checker. An option that was passed over in silence would give them another model. */
function checkOptions(options: Partial<LoadOptions> = {}): void {
  const unknown = Object.keys(options).find((name) => !OPTION_NAMES.includes(name));
  if (unknown) throw invalidArgument(`loadSurgTemp has no option ${unknown}. It takes ${OPTION_NAMES.join(", ")}.`);
  if (!options.engine?.device) throw invalidArgument("loadSurgTemp needs { engine: await createEngine() }.");
  const { model } = options;
  if (typeof model === "object" && !(model.tower && model.projector && model.languageModel)) {
    throw invalidArgument("A model in parts needs all of tower, projector and languageModel.");
  }
}

/** Runs TEMP on one number, so that kernels which are not set up show now, and not after the video is encoded. */
function requireKernels(engine: Engine): void {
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

function checkWorkload(blueprint: Blueprint, engine: Engine, workload: Workload): void {
  const { frames, recording = { duration: 0, span: { from: 0, to: 0 } }, questions = [] } = workload;
  const settings = resolveSettings(workload);
  for (const question of questions.length > 0 ? questions : [""]) {
    const job = { frames, recording, question, settings };
    checkContext(blueprint, job);
    checkMemory(blueprint, engine, job, { loaded: false });
  }
}

/** The weights are hashed once, when a video is first encoded. */
function cacheOpener(
  { network, preprocessing }: Blueprint,
  engine: Engine,
  weights: ReadonlyMap<string, WeightEntry>,
  options: Required<CacheOptions>,
): (signal?: AbortSignal) => Promise<FeatureCache> {
  const entries = network.parameters
    .under("tower")
    .entries()
    .map(([name]) => weights.get(`tower.${name}`)!);
  let fingerprint: string | undefined;
  return async (signal) => {
    fingerprint ??= await towerFingerprint(engine, entries, [network.config.tower, preprocessing], signal);
    return new FeatureCache(engine, fingerprint, options);
  };
}

/** Loads SmolVLM2, LLaVA-Video or LLaVA-OneVision, or a model in three parts, with TEMP before its language model. */
export async function loadSurgTemp(options: LoadOptions): Promise<SurgTemp> {
  checkOptions(options);
  const {
    engine,
    model = DEFAULT_MODEL,
    imageSize,
    cache = true,
    workload = { frames: 1 },
    signal,
    onProgress,
  } = options;
  checkFrameCount(workload.frames);
  workload.questions?.forEach(checkQuestion);
  const cacheOptions = cache === false ? undefined : resolveCacheOptions(cache === true ? {} : cache);
  requireKernels(engine);

  const description = await describeModel(model, { signal, onProgress });
  const { name, format } = description;
  const tokenizer = await Tokenizer.load(description.tokenizerFiles, format.conversation.afterQuestion);
  if (tokenizer.size > description.network.decoder.vocabulary) {
    const sizes = `${tokenizer.size} tokens for ${description.network.decoder.vocabulary} embeddings`;
    throw new SurgkitError("BAD_CHECKPOINT", `${name} has ${sizes}. Check that its tokenizer belongs to its weights.`);
  }
  checkMarkers(format, tokenizer, name);
  const preprocessing = withImageSize(description, imageSize ?? description.preprocessing.size);
  const unloaded = { name, format, tokenizer, preprocessing, network: new Network(description.network) };
  checkWorkload(unloaded, engine, workload);

  const weights = await description.listWeights();
  const network = new Network(configForWeights(description, weights));
  try {
    await loadParameters(network.parameters, weights, { engine, source: name, signal, onProgress });
    network.initialiseSeparators(tokenizer.encode("\n").at(-1)!);
  } catch (error) {
    network.dispose();
    throw error;
  }
  const blueprint = { ...unloaded, network, weightFiles: [...new Set([...weights.values()].map(({ path }) => path))] };
  return new SurgTemp(engine, blueprint, cacheOptions && cacheOpener(blueprint, engine, weights, cacheOptions));
}
