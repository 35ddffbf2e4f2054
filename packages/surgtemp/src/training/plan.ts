// Everything about a run that can be checked, and told to the user, before a weight is downloaded.
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { distinct, invalidArgument, shuffled, some } from "@surgkit/base/internal";
import type { Engine, LoraShape } from "@surgkit/core";
import { idleNotices } from "@surgkit/core/internal";
import { forecastTraining, SeenOperations } from "@surgkit/core/training";
import type { SeenOptions, TrainingForecast, TrainingStage } from "@surgkit/core/training";
import type { Recording } from "@surgkit/video";
import { checkBaseName } from "../adapter/apply.js";
import { readAdapter, type Adapter } from "../adapter/read.js";
import { readConfig } from "../checkpoint/read-config.js";
import type { ModelConfig, ModelParts } from "../config.js";
import type { CacheOptions } from "../feature-cache.js";
import { footageOf } from "../footage.js";
import { buildNetwork } from "../model/network.js";
import { requireKernels } from "../model/temp.js";
import { balanceNotices, planCurriculum } from "./curriculum.js";
import { listIds, operationsOf, prepareSamples, splitByLength, type Sample, type TrainingExample } from "./examples.js";
import { trainingSettings } from "./presets.js";
import {
  collectRankingExamples,
  rankingNotices,
  usesRankingLoss,
  rankedSamples,
  type RankingExample,
} from "./ranking.js";
import type { TrainingOverrides, TrainingSettings } from "./settings.js";
import { trainingSize } from "./size.js";
import { readsFrozenTower, trainsTower } from "./visual-inputs.js";

export interface PlanOptions extends TaskOptions, SeenOptions {
  engine: Engine;
  settings?: TrainingOverrides;
  examples: readonly TrainingExample[];
  /** Further examples whose supporting frames train the selection. Their answers are not trained on. */
  selectionExamples?: readonly TrainingExample[];
  validationExamples?: readonly TrainingExample[];
  /** What the adapter will be tested on. They are only checked, so that a fault or a leak shows before the training. */
  testExamples?: readonly TrainingExample[];
  /** The tasks whose timelines the examples' `context` describes. The adapter records them, so that it is asked in the same way. */
  contextTasks?: readonly string[];
  /** Validates and tests even on operations that are trained on, and tests on those that choose the checkpoint. */
  allowSeen?: boolean;
  /** Where a frozen tower's features are kept. With `false`, every step computes its own. */
  cache?: boolean | CacheOptions;
}

/** What a run will do, and what that is expected to cost. */
export interface TrainingPlan {
  model: string;
  settings: TrainingSettings & { model: string | ModelParts };
  stages: { name: string; examples: number; steps: number }[];
  /** Those of the adapter that it starts from are included. */
  operations: { trained: string[]; validated: string[] };
  trainedWeights: number;
  /** In tokens. */
  longestExample: number;
  /** The ids of the examples that are too long, and left out. */
  skipped: string[];
  /** `cacheSeconds` comes on top, if none of a frozen tower's features is cached yet. */
  forecast: TrainingForecast & { cacheSeconds: number };
  notices: string[];
}

type Stage = TrainingStage & { examples: Sample[] };

/** A plan, with all that the run needs to carry it out. */
export interface PreparedRun {
  plan: TrainingPlan;
  config: ModelConfig;
  /** The adapter that `startFrom` names. */
  initialAdapter: Adapter | undefined;
  /** The first has no examples if it trains the selection alone. */
  stages: Stage[];
  /** What may be trained on, each once. */
  samples: Sample[];
  /** What the weights will have seen by the end. */
  seen: SeenOperations;
  rankingExamples: RankingExample[];
  validation: Sample[];
}

/** The LoRA of a layer that no earlier adapter has one for. */
export function loraFor(settings: TrainingSettings): (layer: string) => LoraShape | undefined {
  const { rank, alpha } = settings.lora;
  return (layer) =>
    layer.startsWith("decoder.") || (layer.startsWith("tower.") && trainsTower(settings))
      ? { rank, scale: alpha / rank }
      : undefined;
}

function checkInitialAdapter(adapter: Adapter, model: string): void {
  const { name, tensors } = adapter;
  checkBaseName(adapter, model);
  // Any other tensor would be missing from the adapter that this run writes.
  const isLora = (tensor: string): boolean => /\.lora_[AB]\./.test(tensor);
  const unsupported = [...tensors.keys()].find((tensor) => /^(projector|separators)\./.test(tensor) === isLora(tensor));
  if (unsupported === undefined) return;
  const remedy = "Start from one with LoRA on the tower or the language model, and at most the projector in full.";
  throw new SurgkitError("BAD_CHECKPOINT", `Training cannot go on from ${name}, which holds ${unsupported}. ${remedy}`);
}

function planStages(settings: TrainingSettings, samples: readonly Sample[], ranksFrames: boolean): Stage[] {
  const { batchSize, grounding } = settings;
  const curriculum = planCurriculum(samples, settings).map((stage) => ({
    ...stage,
    batches: stage.examples.length,
    accumulation: batchSize,
  }));
  if (!ranksFrames || grounding.steps === 0) return curriculum;
  const learningRates = { languageModel: 0, separators: 0, projector: grounding.learningRate };
  const selection = { name: "selection", examples: [], batches: grounding.steps, learningRates };
  return [selection, ...curriculum.map((stage, i) => ({ ...stage, restart: i === 0 }))];
}

/** Returns what could not be compared. */
async function checkHeldOut(
  { training, validation, test }: Record<"training" | "validation" | "test", readonly Sample[]>,
  { keep }: TrainingSettings,
  earlier: SeenOperations,
  options: SeenOptions,
): Promise<string[]> {
  const heldOut = await footageOf(validation);
  const seen = earlier.with({ trained: await footageOf(training), validated: keep === "best" ? heldOut : [] });
  const validated = await seen.check(heldOut, options, "Validate on");
  const tested = await seen.check(await footageOf(test), options, "Test on");
  const validatedOn = operationsOf(test.filter((_, i) => tested.sides[i] === "validated"));
  if (validatedOn.length === 0 || options.allowSeen) return distinct([...validated.doubts, ...tested.doubts]);
  const problem = `Validation on ${some(validatedOn, 5)} chooses the weights that are kept, so test scores there would flatter them`;
  const remedy = "Test on other operations, or insist with --allow-seen (allowSeen, in a program).";
  throw new SurgkitError("DATA_LEAK", `${problem}. ${remedy}`);
}

export async function prepareRun(options: PlanOptions): Promise<PreparedRun> {
  const { engine, examples, selectionExamples = [], validationExamples = [], testExamples = [] } = options;
  const task = { signal: options.signal, onProgress: options.onProgress };
  const given = trainingSettings(options.settings ?? {});
  if (examples.length === 0) throw invalidArgument("There are no examples to train on.");
  requireKernels(engine);
  const initialAdapter = given.startFrom === null ? undefined : await readAdapter(given.startFrom, task);
  const model = given.model ?? initialAdapter?.base;
  if (model === undefined) throw invalidArgument("model: name the base, since no adapter to start from does.");
  const settings = { ...given, model };

  const imageSize = settings.imageSize ?? initialAdapter?.record?.settings.imageSize;
  const config = await readConfig(model, { imageSize, ...task });
  // It has no weights, and serves to size the run.
  const network = buildNetwork(config);
  if (initialAdapter) checkInitialAdapter(initialAdapter, config.name);
  const recordings = new Map<string, Recording>();
  const prepare = (rows: readonly TrainingExample[], frames = settings.frames): Promise<Sample[]> =>
    prepareSamples(network, { ...settings, frames }, recordings, rows, task);
  const answered = await prepare(examples);
  const heldOut = await prepare(validationExamples);
  const selection = await prepare(selectionExamples, settings.grounding.exampleFrames);
  const test = await prepare(testExamples);
  const earlier = initialAdapter?.seen ?? SeenOperations.nothing();
  // Unused selection examples count too, since another run of the same grid may use them.
  const sides = { training: [...answered, ...selection], validation: heldOut, test };
  const doubts = await checkHeldOut(sides, settings, earlier, options);
  const scored = shuffled(heldOut, { seed: 0, purpose: "validation" }).slice(0, settings.validation.examples);
  const training = splitByLength(network, settings, answered);
  const validation = splitByLength(network, settings, scored);
  const samples = [...training.kept, ...selection];

  const { weight } = settings.grounding;
  const rankingExamples = usesRankingLoss(settings) ? collectRankingExamples(samples) : [];
  const seen = earlier.with({
    trained: await footageOf([...answered, ...rankedSamples(rankingExamples, selection)]),
    validated: await footageOf(heldOut),
  });
  const stages = planStages(settings, training.kept, rankingExamples.length > 0);
  const listed = stages.map(({ name, examples, batches, accumulation = 1 }) => ({
    name,
    examples: examples.length,
    steps: Math.ceil(batches / accumulation),
  }));

  const shapeOf = loraFor(settings);
  network.addLora((layer) => initialAdapter?.layers.get(layer) ?? shapeOf(layer));
  const scheduled = stages.flatMap((stage) => stage.examples);
  const rankingStages = rankingExamples.length > 0 ? listed.filter((stage) => weight > 0 || stage.examples === 0) : [];
  const rankings = rankingStages.reduce((sum, stage) => sum + stage.steps, 0);
  const size = trainingSize(network, engine, settings, { samples: scheduled, rankings });
  const forecast = forecastTraining(engine, size);
  const frames = [...scheduled, ...validation.kept, ...rankingExamples].flatMap(({ recording, frames }) =>
    frames.map(({ index }) => `${index} ${recording.path}`),
  );
  const encoded = options.cache === false ? frames.length : new Set(frames).size;
  const cacheSeconds = readsFrozenTower(settings) ? (forecast.seconds * encoded * size.encodeFlops) / size.flops : 0;

  const skipped = [...training.skipped, ...validation.skipped];
  const notices = [
    ...idleNotices(engine, settings.batchSize, "Make batchSize a multiple of that."),
    ...new Set([...recordings.values()].flatMap((recording) => recording.notices)),
    skipped.length > 0 && `Left out for their length: ${listIds(skipped)}.`,
    ...balanceNotices(training.kept, scheduled, settings),
    ...rankingNotices(settings, rankingExamples, selection),
    ...doubts,
    [...answered, ...selection, ...heldOut, ...test].some(({ operation }) => operation === undefined) &&
      "Some examples name no operation, so a copy of their footage that was encoded again is not recognised as seen.",
    initialAdapter &&
      !initialAdapter.record &&
      `${initialAdapter.name} does not record its operations, so those cannot be recognised as seen.`,
  ].filter((notice) => typeof notice === "string");
  const plan: TrainingPlan = {
    model: config.name,
    settings,
    stages: listed,
    operations: seen.operations,
    trainedWeights: size.trainedWeights,
    longestExample: scheduled.reduce((most, { length }) => Math.max(most, length), 0),
    skipped: skipped.map(({ id }) => id),
    forecast: { ...forecast, cacheSeconds },
    notices,
  };
  return { plan, config, initialAdapter, stages, samples, seen, rankingExamples, validation: validation.kept };
}

/** Checks the settings and every example, and forecasts memory and time. It fetches no weights and writes nothing. */
export async function planTraining(options: PlanOptions): Promise<TrainingPlan> {
  return (await prepareRun(options)).plan;
}
