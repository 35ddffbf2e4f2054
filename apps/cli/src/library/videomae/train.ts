import { readdir } from "node:fs/promises";
import { join, parse } from "node:path";
import { invalidArgument } from "@surgkit/base/internal";
import * as mae from "@surgkit/videomae";
import { z } from "zod";
import { checkedIn, namedRuns, path, paths, readConfigFile, runsIn } from "../config-file.js";
import { checkWritable } from "../output-paths.js";
import { planOrTrain, startTrainingEngine, type Run, type TrainingOptions } from "../training.js";
import { classesOf, readLabelledClips, readManifests } from "./clips.js";

type Options<Settings> = TrainingOptions<mae.RunPlan<Settings>, mae.RunResult<Settings>> &
  Pick<mae.RunOptions, "skipUnreadable" | "workers">;
type MaeRun<Settings> = Run<mae.RunPlan<Settings>, mae.RunResult<Settings>>;

export type PretrainEncoderOptions = Options<mae.PretrainingSettings> & Pick<mae.PretrainingOptions, "reconstructions">;
export type FinetuneClassifierOptions = Options<mae.FinetuningSettings> & Pick<mae.FinetuningOptions, "cache">;

const pretrainingSchema = z.looseObject({
  data: z.strictObject({ train: paths, validation: paths.default([]) }),
  output: path.optional(),
});

const finetuningSchema = z.looseObject({
  data: z.strictObject({ train: paths, validation: paths.default([]), task: z.string().optional() }),
  output: path.optional(),
  grid: namedRuns.refine((runs) => Object.keys(runs).length > 0, "it has no runs").optional(),
});

/** A build's folder stands for its pretraining manifests, in order. */
async function stagesIn(path: string): Promise<string[]> {
  const names = await readdir(path).catch(() => undefined);
  const stages = names?.filter((name) => /^pretrain(-\d)?\.jsonl$/.test(name)).sort();
  if (stages?.length === 0)
    throw invalidArgument(`${path} has no pretraining manifest. Build it with --pretraining, or name a manifest.`);
  return stages?.map((name) => join(path, name)) ?? [path];
}

/** Continues VideoMAE's masked pretraining on unlabelled clips, as a YAML or JSON config says. The same call resumes. */
export async function pretrainEncoder(
  file: string,
  options: PretrainEncoderOptions = {},
): Promise<MaeRun<mae.PretrainingSettings>> {
  const config = await readConfigFile(file, options.set ?? [], pretrainingSchema, "mae pretrain");
  const { data, ...overrides } = config.values;
  const settings = checkedIn(file, () => mae.pretrainingSettings(overrides));
  if (options.reconstructions !== undefined) await checkWritable(options.reconstructions);
  const manifests = (await Promise.all(data.train.map(config.resolvePath).map(stagesIn))).flat();

  const job = {
    ...options,
    engine: await startTrainingEngine(options),
    settings: { ...settings, model: settings.model && config.resolveModel(settings.model) },
    stages: await Promise.all(
      manifests.map(async (own) => ({ name: parse(own).name, clips: await readManifests([own], options) })),
    ),
    validationClips: await readManifests(data.validation.map(config.resolvePath), options),
  };
  return planOrTrain(job.engine, options, {
    plan: () => mae.planPretraining(job),
    train: (onPlan) => mae.pretrainVideoMae({ ...job, folder: config.output, onPlan }),
  });
}

/**
 * Trains the VideoMAE classifier of a YAML or JSON config, or each of its grid, whose curves then share one `report`.
 * The same call resumes.
 */
export async function finetuneClassifier(
  file: string,
  options: FinetuneClassifierOptions = {},
): Promise<{ runs: (MaeRun<mae.FinetuningSettings> & { name: string })[]; report?: string }> {
  const config = await readConfigFile(file, options.set ?? [], finetuningSchema, "mae finetune");
  const { values, resolvePath, resolveModel, output } = config;
  const { data, grid, ...shared } = values;
  const runConfigs = runsIn(file, { output, grid }, (overrides) => {
    const settings = mae.finetuningSettings(shared, overrides);
    return { ...settings, model: settings.model && resolveModel(settings.model) };
  });

  const [train, remedy] = [data.train.map(resolvePath), "Choose one with data.task."];
  const clips = await readLabelledClips(train, data.task, remedy, options);
  const job = {
    ...options,
    engine: await startTrainingEngine(options),
    clips,
    classes: await classesOf(train, clips),
    validationClips: await readLabelledClips(data.validation.map(resolvePath), clips[0]?.task, remedy, options),
  };
  const runs = [];
  for (const [index, { name, folder, settings }] of runConfigs.entries()) {
    if (grid) options.onRun?.({ name, index, count: runConfigs.length });
    const run = await planOrTrain(job.engine, options, {
      plan: () => mae.planFinetuning({ ...job, settings }),
      train: (onPlan) => mae.finetuneVideoMae({ ...job, settings, folder, onPlan }),
    });
    runs.push({ name, ...run });
  }
  if (options.forecast) return { runs };
  const report = join(output, "report.html");
  if (grid && job.engine.rank === 0) await mae.writeFinetuningReport(report, runs as Required<(typeof runs)[number]>[]);
  return { runs, report };
}
