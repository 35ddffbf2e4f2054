import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { distinct, groupBy, hasCode } from "@surgkit/base/internal";
import { scope, type Engine } from "@surgkit/core";
import { checkFits, readStoppedRun } from "@surgkit/core/internal";
import { train, type ParameterGroup, type TrainingRun } from "@surgkit/core/training";
import { Extraction } from "@surgkit/features";
import { applyAdapter, signatureOf } from "../adapter/apply.js";
import type { AdapterRecord } from "../adapter/record.js";
import { writeAdapter } from "../adapter/write.js";
import { loadNetwork } from "../checkpoint/load-network.js";
import { storeFor } from "../feature-cache.js";
import { towerEncoder, towerId } from "../frame-encoder.js";
import type { Network } from "../model/network.js";
import { digestsOf, shortDigest } from "./digests.js";
import { operationsOf } from "./examples.js";
import { Objective, type Batch } from "./objective.js";
import { loraFor, prepareRun, type PlanOptions, type PreparedRun, type TrainingPlan } from "./plan.js";
import { rankedSamples } from "./ranking.js";
import { writeTrainingReport } from "./report.js";
import type { TrainingSettings } from "./settings.js";
import { recordingsInVersion1 } from "./version-1.js";
import { readsFrozenTower, trainsTower, VisualInputs } from "./visual-inputs.js";

export interface TrainOptions extends PlanOptions {
  /** Gets `checkpoints`, `adapter` and `report.html`. A run that is already there is resumed. */
  folder: string;
  /** Called once everything is checked, before the weights are loaded. */
  onPlan?: (plan: TrainingPlan) => void;
}

export interface TrainingResult extends TrainingPlan {
  /** The folder for `loadSurgTemp`, and the step whose weights it has. */
  adapter: string;
  adapterStep: number;
  report: string;
  curves: TrainingRun["curves"];
}

/** Equation 20. Frozen groups are listed too, so that a checkpoint holds the whole adapter. */
function parameterGroups(network: Network, settings: TrainingSettings): ParameterGroup[] {
  const { learningRates, weightDecay } = settings;
  // Of the base's own weights, only the projector's are trained.
  const projector = network.parameters.entries().filter(([name]) => name.startsWith("projector."));
  const all = [...network.addedParameters, ...projector];
  const group = (name: string, prefix: string, learningRate: number): ParameterGroup => ({
    name,
    parameters: all.filter(([parameter]) => parameter.startsWith(prefix)),
    learningRate,
    weightDecay: name === "separators" ? 0 : weightDecay,
  });
  return [
    group("languageModel", "decoder.", learningRates.languageModel),
    group("tower", "tower.", trainsTower(settings) ? learningRates.tower : 0),
    group("projector", "projector.", learningRates.projector),
    group("separators", "separators.", settings.separators === "zero" ? 0 : learningRates.separators),
  ];
}

/** Counts what is really trained on, which `balance`, `maxSamples` and `grounding` decide. */
function dataOf({ samples, stages, rankingExamples, initialAdapter }: PreparedRun): AdapterRecord["data"] {
  const answered = new Set(stages.flatMap(({ examples }) => examples));
  const ranked = new Set(rankedSamples(rankingExamples, samples));
  const used = distinct([...answered, ...ranked]).map((sample) => {
    const { dataset = "not stated", licence = "not stated" } = sample.provenance ?? {};
    return { origin: { dataset, licence }, sample };
  });
  const rows = [...groupBy(used, ({ origin }) => JSON.stringify(origin)).values()].map((group) => ({
    ...group[0]!.origin,
    questions: group.filter(({ sample }) => answered.has(sample)).length,
    selection: group.filter(({ sample }) => ranked.has(sample)).length,
  }));
  return [...(initialAdapter?.record?.data ?? []), ...rows];
}

function addTrainedParts(network: Network, engine: Engine, { initialAdapter, plan: { settings } }: PreparedRun): void {
  const [shapeOf, { seed }] = [loraFor(settings), settings];
  if (initialAdapter) applyAdapter(network, engine, initialAdapter, { shapeOf, seed });
  else network.addLora(shapeOf).initialise(seed);
  if (settings.separators === "zero")
    scope(() => network.temp.setSeparators(engine.zeros([network.config.decoder.width])));
}

/**
 * Trains an adapter: LoRA on the language model and the tower, and the projector and the separators in full. A run that
 * was stopped, or killed, goes on to the same weights as an unbroken one.
 */
export async function trainSurgTemp(options: TrainOptions): Promise<TrainingResult> {
  const { engine, folder, cache = true, signal, onProgress } = options;
  const task = { signal, onProgress };
  const prepared = await prepareRun(options);
  const { plan, config, stages, validation, initialAdapter } = prepared;
  const { settings } = plan;
  // The rest decide the result. The initial adapter counts by its weights, since its path may change or name a person.
  const { model, checkpointing, saveEverySeconds, keep, ...resultSettings } = { ...settings, startFrom: undefined };
  options.onPlan?.(plan);
  const lower = checkpointing ? "Lower" : "Turn on checkpointing, lower";
  checkFits(engine, plan.forecast, plan.model, `${lower} frames, topK or lora.rank, or take a smaller model.`);

  const weights = await config.listWeights();
  using network = await loadNetwork(config, weights, engine, task);
  const signature = signatureOf(network);
  addTrainedParts(network, engine, prepared);
  const store = storeFor(readsFrozenTower(settings) && cache);
  const id = store ? await towerId(network, { engine, weights, adapter: initialAdapter, signal }) : "";
  const features = new Extraction(towerEncoder(network, engine, id), store);
  const visualInputs = new VisualInputs(network, engine, settings, features);
  const objective = new Objective(network, settings, visualInputs);

  const paths = {
    checkpoints: join(folder, "checkpoints"),
    adapter: join(folder, "adapter"),
    report: join(folder, "report.html"),
  };
  const notices = [...plan.notices];
  /** Writes the adapter, and returns the step whose weights it has. */
  const saveAdapter = async (run: TrainingRun, which: TrainingSettings["keep"]): Promise<number> => {
    const best = which === "best" ? run.best : undefined;
    const step = best?.step ?? run.step;
    if (engine.rank > 0) return step;
    const { frames, answerFrames, memory, temporalBank, topK, select } = settings;
    const imageSize = config.preprocessing.size;
    const training = { ...resultSettings, checkpointing, engine: engine.name, dtype: engine.dtype };
    await writeAdapter(paths.adapter, engine, {
      weights: best ? run.weights.best! : run.weights.latest,
      layers: network.lora!.layers,
      moduleNames: config.moduleNames,
      record: {
        base: { model, signature },
        settings: { frames: answerFrames ?? frames, imageSize, memory, temporalBank, topK, select },
        ...(options.contextTasks?.length && { contextTasks: [...options.contextTasks] }),
        ...(await prepared.seen.toRecord(options)),
        data: dataOf(prepared),
        training: { ...training, step, totalSteps: run.totalSteps },
      },
    });
    return step;
  };
  const recorded = { ...resultSettings, model: shortDigest(signature), ...(await digestsOf(prepared, signal)) };
  let lastStep = 0;
  const run = await train<Batch>({
    engine,
    folder: paths.checkpoints,
    settings: recorded,
    settingsInVersion1: async (saved) => ({ ...recorded, recordings: await recordingsInVersion1(prepared, saved) }),
    groups: parameterGroups(network, settings),
    stages: stages.map((stage) => ({ ...stage, examples: undefined })),
    optimizer: { warmUp: settings.warmUp, clipNorm: settings.clipNorm ?? undefined },
    operations: plan.operations.trained,
    async prepare(task) {
      const trained = stages.flatMap(({ examples }) => examples);
      await visualInputs.fillCache([...trained, ...prepared.rankingExamples, ...validation], task);
      if (features.overflow > 0)
        notices.push("The features did not all fit the cache, which slowed the run. Raise SURGKIT_CACHE_GB.");
    },
    batch: (at, task) => objective.batch(stages[at.stage]!.examples, prepared.rankingExamples, at, task),
    loss: (batch, at) => objective.loss(batch, at),
    validation:
      validation.length > 0
        ? {
            run: (task) => objective.validate(validation, task),
            every: settings.validation.everySteps ?? undefined,
            metric: "answerLoss",
            operations: operationsOf(validation),
            allowSeen: options.allowSeen,
          }
        : undefined,
    saveEvery: { seconds: saveEverySeconds },
    tf32: settings.tf32,
    onStep: ({ step }) => void (lastStep = step),
    ...task,
  }).catch(async (error: unknown) => {
    const saved = await readStoppedRun(error, { engine, folder: paths.checkpoints, signal });
    if (!saved) throw error;
    // Resuming would diverge again, so write an adapter to start again from, of weights that gave a finite loss.
    const isUsable = hasCode(error, "TRAINING_DIVERGED") && (saved.best !== undefined || lastStep > saved.step);
    const adapterStep = isUsable ? await saveAdapter(saved, "best") : undefined;
    await writeTrainingReport(paths.report, { ...plan, notices, adapterStep }, saved.curves);
    if (!isUsable) throw error;
    const remedy = `${paths.adapter} has the weights of step ${adapterStep}: to go on from them, set startFrom to it, and output to a new folder.`;
    throw new SurgkitError(error.code, `${error.message} ${remedy}`, { cause: error });
  });

  const adapterStep = await saveAdapter(run, keep);
  const result = { ...plan, notices, adapter: paths.adapter, adapterStep, report: paths.report, curves: run.curves };
  if (engine.rank === 0) await writeTrainingReport(paths.report, result, run.curves);
  return result;
}
