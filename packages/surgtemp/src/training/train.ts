import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { groupBy } from "@surgkit/base/internal";
import { scope, type Engine } from "@surgkit/core";
import { checkFits } from "@surgkit/core/internal";
import { readRun, train, type ParameterGroup, type TrainingJob, type TrainingRun } from "@surgkit/core/training";
import { Extraction } from "@surgkit/features";
import { applyAdapter, signatureOf } from "../adapter/apply.js";
import type { AdapterRecord } from "../adapter/record.js";
import { writeAdapter } from "../adapter/write.js";
import type { Blueprint } from "../blueprint.js";
import { storeFor } from "../feature-cache.js";
import type { Network } from "../model/network.js";
import { loadWeights } from "../open.js";
import { towerEncoder, towerId } from "../tower.js";
import { operationsOf } from "./examples.js";
import { drawEvidence, witnesses } from "./grounding.js";
import { digestsOf, shortDigest } from "./identity.js";
import { Objective, type Batch } from "./objective.js";
import { loraFor, prepareCourse, type Course, type PlanOptions, type TrainingPlan } from "./plan.js";
import { writeTrainingReport } from "./report.js";
import type { TrainingSettings } from "./settings.js";
import { readsFrozenTower, Sight, trainsTower } from "./sight.js";
import { recordingsInVersion1 } from "./version-1.js";
import { Watch } from "./watch.js";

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
  const all = [...network.added, ...network.parameters.entries().filter(([name]) => name.startsWith("projector."))];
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
function dataOf({ samples, stages, evidence, start }: Course): AdapterRecord["data"] {
  const [answered, ranked] = [
    new Set(stages.flatMap(({ examples }) => examples)),
    new Set(witnesses(evidence, samples)),
  ];
  const used = [...new Set([...answered, ...ranked])].map((sample) => {
    const { dataset = "not stated", licence = "not stated" } = sample.provenance ?? {};
    return { origin: { dataset, licence }, sample };
  });
  const rows = [...groupBy(used, ({ origin }) => JSON.stringify(origin)).values()].map((group) => ({
    ...group[0]!.origin,
    questions: group.filter(({ sample }) => answered.has(sample)).length,
    selection: group.filter(({ sample }) => ranked.has(sample)).length,
  }));
  return [...(start?.record?.data ?? []), ...rows];
}

function batchLoader(
  { plan, stages, evidence }: Course,
  objective: Objective,
  watch: Watch,
): TrainingJob<Batch>["batch"] {
  const { grounding, batchSize, seed } = plan.settings;
  return async ({ stage, batch, step, sample }, task) => {
    const { examples } = stages[stage]!;
    // A step ranks frames once, with its first example, and the loop averages over all of them.
    const weight = examples.length === 0 ? 1 : grounding.weight * Math.min(batchSize, examples.length - batch);
    const ranks = evidence.length > 0 && sample === 0 && weight > 0;
    const ranking = ranks ? { evidence: drawEvidence(evidence, grounding.frames, { seed, step }), weight } : undefined;
    await watch.check(
      [examples[batch], ranking?.evidence].filter((shown) => shown !== undefined),
      task,
    );
    return objective.load({ sample: examples[batch], ranking }, task);
  };
}

function addTrainedParts(blueprint: Blueprint, engine: Engine, { start, plan: { settings } }: Course): void {
  const { network } = blueprint;
  const [shapeOf, { seed }] = [loraFor(settings), settings];
  if (start) applyAdapter(blueprint, engine, start, { shapeOf, seed });
  else network.adapt(shapeOf).initialise(seed);
  if (settings.separators !== "zero") return;
  for (const separator of Object.values(network.separators))
    scope(() => separator.assign(engine.zeros(separator.shape)));
}

/**
 * Trains an adapter: LoRA on the language model and the tower, and the projector and the separators in full. A run that
 * was stopped, or killed, goes on to the same weights as an unbroken one.
 */
export async function trainSurgTemp(options: TrainOptions): Promise<TrainingResult> {
  const { engine, folder, cache = true, signal, onProgress } = options;
  const task = { signal, onProgress };
  const course = await prepareCourse(options);
  const { plan, stages, validation, start } = course;
  // The first adapter is known by its weights, since its path may change, and may name a person.
  const { model, checkpointing, saveEverySeconds, keep, ...decisive } = { ...plan.settings, startFrom: undefined };
  const { settings } = plan;
  options.onPlan?.(plan);
  const lower = checkpointing ? "Lower" : "Turn on checkpointing, lower";
  checkFits(engine, plan.forecast, plan.model, `${lower} frames, topK or lora.rank, or take a smaller model.`);

  const loaded = await loadWeights(course.opened, engine, task);
  const { blueprint } = loaded;
  using network = blueprint.network;
  const signature = signatureOf(network);
  addTrainedParts(blueprint, engine, course);
  const store = storeFor(readsFrozenTower(settings) && cache);
  const id = store ? await towerId(loaded, engine, { adapter: start }, signal) : "";
  const features = new Extraction(towerEncoder(blueprint, engine, id), store);
  const sight = new Sight(blueprint, engine, settings, features);
  const objective = new Objective(blueprint, settings, sight);
  const watch = new Watch();

  const paths = {
    checkpoints: join(folder, "checkpoints"),
    adapter: join(folder, "adapter"),
    report: join(folder, "report.html"),
  };
  const notices = [...plan.notices];
  /** Writes the adapter, and returns the step whose weights it has. */
  const publish = async (run: TrainingRun, which: TrainingSettings["keep"]): Promise<number> => {
    const best = which === "best" ? run.best : undefined;
    const step = best?.step ?? run.step;
    if (engine.rank > 0) return step;
    const { frames, answerFrames, memory, temporalBank, topK, select } = settings;
    const imageSize = blueprint.preprocessing.size;
    await writeAdapter(paths.adapter, engine, {
      weights: best ? run.weights.best! : run.weights.latest,
      layers: network.lora!.layers,
      layout: course.opened.description.layout,
      record: {
        base: { model, signature },
        settings: { frames: answerFrames ?? frames, imageSize, memory, temporalBank, topK, select },
        ...(await course.seen.toRecord(options)),
        data: dataOf(course),
        training: {
          ...decisive,
          checkpointing,
          engine: engine.name,
          dtype: engine.dtype,
          step,
          totalSteps: run.totalSteps,
        },
      },
    });
    return step;
  };
  const recorded = { ...decisive, model: shortDigest(signature), ...(await digestsOf(course, signal)) };
  let reached = 0;
  const run = await train<Batch>({
    engine,
    folder: paths.checkpoints,
    settings: recorded,
    settingsInVersion1: async (saved) => ({ ...recorded, recordings: await recordingsInVersion1(course, saved) }),
    groups: parameterGroups(network, settings),
    stages: stages.map((stage) => ({ ...stage, examples: undefined })),
    optimizer: { warmUp: settings.warmUp, clipNorm: settings.clipNorm ?? undefined },
    operations: plan.operations.trained,
    async prepare(task) {
      await sight.fillCache([...stages.flatMap(({ examples }) => examples), ...course.evidence, ...validation], task);
      if (features.overflow > 0)
        notices.push("The features did not all fit the cache, which slowed the run. Raise SURGKIT_CACHE_GB.");
    },
    batch: batchLoader(course, objective, watch),
    loss: (batch, at) => objective.loss(batch, at),
    validation:
      validation.length > 0
        ? {
            run: (task) => watch.check(validation, task).then(() => objective.validate(validation, task)),
            every: settings.validation.everySteps ?? undefined,
            metric: "answerLoss",
            operations: operationsOf(validation),
            allowSeen: options.allowSeen,
          }
        : undefined,
    saveEvery: { seconds: saveEverySeconds },
    tf32: settings.tf32,
    onStep: ({ step }) => void (reached = step),
    ...task,
  }).catch(async (error: unknown) => {
    const diverged = error instanceof SurgkitError && error.code === "TRAINING_DIVERGED";
    const saved = (diverged || signal?.aborted) && engine.rank === 0 ? await readRun(paths.checkpoints) : undefined;
    if (!saved) throw error;
    // Resuming would diverge again, so the way on is an adapter, of weights that have given a finite loss.
    const sound = diverged && (saved.best !== undefined || reached > saved.step);
    const adapterStep = sound ? await publish(saved, "best") : undefined;
    // The curves are most wanted when a run has gone wrong.
    await writeTrainingReport(paths.report, { ...plan, notices, adapterStep }, saved);
    if (!sound) throw error;
    const remedy = `${paths.adapter} has the weights of step ${adapterStep}: to go on from them, set startFrom to it, and output to a new folder.`;
    throw new SurgkitError(error.code, `${error.message} ${remedy}`, { cause: error });
  });

  const adapterStep = await publish(run, keep);
  const result = { ...plan, notices, adapter: paths.adapter, adapterStep, report: paths.report, curves: run.curves };
  if (engine.rank === 0) await writeTrainingReport(paths.report, result, run);
  return result;
}
