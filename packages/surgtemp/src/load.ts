import type { TaskOptions } from "@surgkit/base";
import { invalidArgument } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import type { Recording } from "@surgkit/video";
import { applyAdapter, checkBaseName } from "./adapter/apply.js";
import { mergeAdapter } from "./adapter/merge.js";
import { readAdapter, type Adapter } from "./adapter/read.js";
import type { Blueprint } from "./blueprint.js";
import type { ModelParts } from "./checkpoint/describe.js";
import { storeFor, type CacheOptions } from "./feature-cache.js";
import { checkContext, checkMemory } from "./forecast.js";
import { checkFastMemory } from "./look-alikes.js";
import { DEFAULT_MODEL, loadWeights, openModel, requireKernels } from "./open.js";
import { checkFrameCount, checkQuestion, DEFAULT_FRAMES, resolveSettings, type AnswerSettings } from "./settings.js";
import { SurgTemp } from "./surgtemp.js";
import { encodingIds } from "./tower.js";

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

function checkWorkload(blueprint: Blueprint, engine: Engine, workload: Workload, adapter: Adapter | undefined): void {
  const trained = adapter?.record?.settings;
  const { recording = { duration: 0, span: { from: 0, to: 0 } }, questions = [] } = workload;
  const wanted = workload.frames ?? trained?.frames ?? DEFAULT_FRAMES;
  const frames = workload.recording?.sample?.(wanted).length ?? wanted;
  const settings = resolveSettings(workload, trained);
  if (workload.fast) checkFastMemory(settings);
  for (const question of questions.length > 0 ? questions : [""]) {
    const job = { frames, recording, question, settings };
    checkContext(blueprint, job);
    checkMemory(blueprint, engine, job, { loaded: false });
  }
}

function tune(blueprint: Blueprint, engine: Engine, adapter: Adapter, merge: boolean | undefined): Blueprint {
  applyAdapter(blueprint, engine, adapter);
  const drift = merge ? mergeAdapter(blueprint, engine) : undefined;
  const { operations } = adapter.seen ?? {};
  return {
    ...blueprint,
    tuning: { name: adapter.name, trainedOn: operations?.trained, validatedOn: operations?.validated, drift },
    seen: adapter.seen,
    weightFiles: [...new Set([...blueprint.weightFiles!, ...[...adapter.tensors.values()].map(({ path }) => path)])],
  };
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
  const trained = adapter?.record?.settings;
  const opened = await openModel(
    options.model ?? adapter?.base ?? DEFAULT_MODEL,
    imageSize ?? trained?.imageSize,
    task,
  );
  if (adapter) checkBaseName(adapter, opened.blueprint.name);
  checkWorkload(opened.blueprint, engine, workload, adapter);

  const loaded = await loadWeights(opened, engine, task);
  try {
    const blueprint = adapter ? tune(loaded.blueprint, engine, adapter, merge) : loaded.blueprint;
    // Hashed now, since the files may later be replaced by other weights.
    const ids = await encodingIds(loaded, engine, { adapter, merge }, signal);
    return new SurgTemp(engine, blueprint, trained ?? {}, ids, store);
  } catch (error) {
    loaded.blueprint.network.dispose();
    throw error;
  }
}
