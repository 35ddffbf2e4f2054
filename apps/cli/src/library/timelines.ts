import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { invalidArgument } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import type { Dataset } from "@surgkit/datasets";
import type { Encoder } from "@surgkit/features";
import type { LearnOptions, PredictFolderOptions, WrittenFolder } from "@surgkit/study";
import type { LearntTask, TimelineModel, Validation } from "@surgkit/timeline";
import { isEncoderModule, recordedName } from "@surgkit/study/encoders";
import { loadEncoder } from "./encoders.js";
import { startEngine, type ComputeOptions } from "./engines.js";
import { checkWritable } from "./output-paths.js";

export interface TrainTimelinesOptions extends LearnOptions, ComputeOptions {
  labels: readonly Dataset[];
  /** The model's folder. A model that is there is replaced. */
  out: string;
  /** As `loadEncoder` takes it, or one that you have loaded. */
  encoder?: string | Encoder;
}

export interface TrainTimelinesResult {
  /** Its folder. */
  model: string;
  /** What cross-validation chose. */
  tasks: Omit<LearntTask, "validation">[];
  /** By task, from cross-validation over the training operations. */
  validation: Record<string, Validation>;
  /** By task, on the operations that were held out for testing. */
  test?: Record<string, Validation>;
  warnings: string[];
}

export interface PredictTimelinesOptions extends Omit<PredictFolderOptions, "engine" | "encoder">, ComputeOptions {
  /** The folder that `trainTimelines` wrote. */
  model: string;
  /** The default is the one that the model records, unless that is a module. */
  encoder?: string | Encoder;
}

function refuseBoth({ encoder, features }: { encoder?: unknown; features?: string }): void {
  if (encoder !== undefined && features !== undefined)
    throw invalidArgument("Features that were made elsewhere need no encoder. Give --features or --encoder.");
}

/** Learns timelines from labelled operations, indexing those that the store lacks, and saves the model. */
export async function trainTimelines(options: TrainTimelinesOptions): Promise<TrainTimelinesResult> {
  const { out, encoder: given, features, onWarning, onNotice } = options;
  const [{ readLabels }, { DEFAULT_ENCODER }, { learnTimelines, planLearning }, { checkModelFolder }] =
    await Promise.all([
      import("@surgkit/datasets"),
      import("@surgkit/features"),
      import("@surgkit/study"),
      import("@surgkit/timeline"),
    ]);
  refuseBoth(options);
  const replaces = await checkModelFolder(out);
  const labels = await readLabels(options.labels, { ...options, splitting: true });
  const plan = await planLearning(labels, options);
  const early = [...labels.warnings, ...plan.warnings];
  for (const warning of early) onWarning?.(warning);
  await checkWritable(resolve(out));
  if (replaces) await checkWritable(join(out, "model.json"));

  const engine = await startEngine(options);
  const name = typeof given === "object" || features !== undefined ? undefined : (given ?? DEFAULT_ENCODER);
  using loaded = name === undefined ? undefined : await loadEncoder(name, { ...options, engine });
  const encoderRecord = { name: recordedName(name, out), dtype: engine.dtype };
  const encoder = typeof given === "object" ? given : loaded;
  const { model, test, warnings, notices } = await learnTimelines(plan, { ...options, engine, encoder, encoderRecord });
  await model.save(out);
  for (const notice of [...notices, ...(replaces ? [`The model that was in ${out} has been replaced.`] : [])])
    onNotice?.(notice);
  for (const warning of warnings) onWarning?.(warning);
  return {
    model: out,
    tasks: model.tasks.map(({ task, classes, multiLabel, method, decoded }) => ({
      task,
      classes,
      multiLabel,
      method,
      decoded,
    })),
    validation: Object.fromEntries(model.tasks.map(({ task, validation }) => [task, validation])),
    test,
    warnings: [...early, ...warnings],
  };
}

async function encoderFor(
  model: TimelineModel,
  engine: Engine,
  options: PredictTimelinesOptions,
): Promise<(Encoder & Disposable) | undefined> {
  const [{ encoder: given, features }, recorded] = [options, model.encoder];
  if (typeof given === "object" || features !== undefined || !recorded) return undefined;
  // A model may come from anyone, so no code is run on its word.
  if (given === undefined && (recorded.name === undefined || isEncoderModule(recorded.name)))
    throw invalidArgument(
      `${options.model} was trained with an encoder of your own (${recorded.name ?? recorded.id}). Give it with --encoder.`,
    );
  const name = given ?? (recorded.name!.startsWith("./") ? join(options.model, recorded.name!) : recorded.name!);
  if (given === undefined && recorded.name!.startsWith("./") && !existsSync(name))
    throw invalidArgument(
      `${options.model} was trained with the encoder ${name}, which is no longer there. Say where it is with --encoder.`,
    );
  const dtype = options.dtype ?? recorded.dtype;
  return loadEncoder(name, {
    ...options,
    dtype,
    ...((dtype === engine.dtype || typeof options.engine === "object") && { engine }),
  });
}

/** Writes `OPERATION.json` for each recording, or for each file of features, with a timeline of each of the model's tasks. */
export async function predictTimelines(options: PredictTimelinesOptions): Promise<WrittenFolder> {
  const [{ predictFolder }, { loadTimelineModel }] = await Promise.all([
    import("@surgkit/study"),
    import("@surgkit/timeline"),
  ]);
  refuseBoth(options);
  const engine = await startEngine(options);
  const model = await loadTimelineModel(options.model, { engine });
  using loaded = await encoderFor(model, engine, options);
  return await predictFolder(model, {
    ...options,
    engine,
    encoder: typeof options.encoder === "object" ? options.encoder : loaded,
  });
}
