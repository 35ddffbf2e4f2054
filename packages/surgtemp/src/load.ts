import type { TaskOptions } from "@surgkit/base";
import { distinct, invalidArgument } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import type { Recording } from "@surgkit/video";
import { applyAdapter, checkBaseName } from "./adapter/apply.js";
import { mergeAdapter } from "./adapter/merge.js";
import { readAdapter, type Adapter } from "./adapter/read.js";
import { tuningOf } from "./adapter/tuning.js";
import { loadNetwork } from "./checkpoint/load-network.js";
import { readConfig } from "./checkpoint/read-config.js";
import type { ModelParts } from "./config.js";
import { checkFastMemory } from "./fast-encoding.js";
import { storeFor, type CacheOptions } from "./feature-cache.js";
import { checkContext, checkMemory, NO_RECORDING } from "./forecast.js";
import { encodingIds } from "./frame-encoder.js";
import { buildNetwork, type Network } from "./model/network.js";
import { requireKernels } from "./model/temp.js";
import { checkFrameCount, checkQuestion, DEFAULT_FRAMES, resolveSettings, type AnswerSettings } from "./settings.js";
import { SurgTemp } from "./surgtemp.js";

const DEFAULT_MODEL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct";
const OPTION_NAMES = ["engine", "model", "adapter", "merge", "imageSize", "cache", "workload", "signal", "onProgress"];

/** Work that a model will be given. */
export interface Workload extends Partial<AnswerSettings> {
  /** The default is the adapter's, or 64. */
  frames?: number;
  /** Its times are written into the prompt, and so take part of the context. */
  recording?: Pick<Recording, "duration" | "span"> & Partial<Pick<Recording, "sample">>;
  questions?: readonly string[];
  /** As for `encode`. */
  fast?: boolean;
}

export interface LoadOptions extends TaskOptions {
  engine: Engine;
  /** A folder, a name on the Hub, or three of them. The default is the adapter's base, or SmolVLM2-500M-Video-Instruct. */
  model?: string | ModelParts;
  /** A LoRA adapter in peft's format: a folder, or a name on the Hub. One that was trained on another base is refused. */
  adapter?: string;
  /** Adds the adapter into the weights, which answers faster and rounds it. The model's `adapter.drift` says how much. */
  merge?: boolean;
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
  const { model, adapter, merge } = options;
  if (merge && adapter === undefined) throw invalidArgument("There is no adapter to merge. Name one.");
  if (typeof model === "object" && !(model.tower && model.projector && model.languageModel)) {
    throw invalidArgument("A model in parts needs all of tower, projector and languageModel.");
  }
}

function checkWorkload(network: Network, engine: Engine, workload: Workload, adapter: Adapter | undefined): void {
  const trained = adapter?.record?.settings;
  const { recording = NO_RECORDING, questions = [] } = workload;
  const wanted = workload.frames ?? trained?.frames ?? DEFAULT_FRAMES;
  const frames = workload.recording?.sample?.(wanted).length ?? wanted;
  const settings = resolveSettings(workload, trained);
  if (workload.fast) checkFastMemory(settings);
  for (const question of questions.length > 0 ? questions : [""]) {
    const job = { frames, recording, question, settings };
    checkContext(network, job);
    checkMemory(network, engine, job, { loaded: false });
  }
}

/** Loads SmolVLM2, LLaVA-Video or LLaVA-OneVision, or a model in three parts, with TEMP before its language model. */
export async function loadSurgTemp(options: LoadOptions): Promise<SurgTemp> {
  checkOptions(options);
  const { engine, merge, imageSize, cache = true, workload = { frames: 1 }, signal, onProgress } = options;
  const task = { signal, onProgress };
  if (workload.frames !== undefined) checkFrameCount(workload.frames);
  workload.questions?.forEach(checkQuestion);
  const store = storeFor(cache);
  requireKernels(engine);

  const adapter = options.adapter === undefined ? undefined : await readAdapter(options.adapter, task);
  const config = await readConfig(options.model ?? adapter?.base ?? DEFAULT_MODEL, {
    imageSize: imageSize ?? adapter?.record?.settings.imageSize,
    ...task,
  });
  if (adapter) checkBaseName(adapter, config.name);
  checkWorkload(buildNetwork(config), engine, workload, adapter);

  const weights = await config.listWeights();
  const network = await loadNetwork(config, weights, engine, task);
  try {
    if (adapter) applyAdapter(network, engine, adapter);
    const drift = merge ? mergeAdapter(network, engine) : undefined;
    // Hashed now, since the files may later be replaced by other weights.
    const ids = await encodingIds(network, { engine, weights, adapter, merge, signal });
    const weightFiles = distinct([...weights.values(), ...(adapter?.tensors.values() ?? [])].map(({ path }) => path));
    const tuning = adapter && tuningOf(adapter, drift);
    return new SurgTemp(engine, network, { adapter, tuning, ids, store, weightFiles });
  } catch (error) {
    network.dispose();
    throw error;
  }
}
