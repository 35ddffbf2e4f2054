// A training config: where the data is, where results go, and the settings of one run or of a grid of them.
import { invalidArgument } from "@surgkit/base/internal";
import { EXPERIMENTS, trainingSettings, type TrainingSettings } from "@surgkit/surgtemp";
import { z } from "zod";
import { checkedIn, namedRuns, path, paths, readConfigFile, runsIn, type RunConfig } from "../config-file.js";

export interface TrainingConfig {
  data: { train: string[]; selection: string[]; validation: string[]; test?: string; timelines?: string };
  output: string;
  predict: { maxTokens?: number; controls?: boolean };
  runs: RunConfig<TrainingSettings>[];
}

const experiments = Object.keys(EXPERIMENTS) as (keyof typeof EXPERIMENTS)[];
const experiment = z.enum(experiments).transform((name) => EXPERIMENTS[name]);

const schema = z.looseObject({
  data: z.strictObject({
    train: paths,
    selection: paths.default([]),
    validation: paths.default([]),
    test: path.optional(),
    timelines: path.optional(),
  }),
  output: path.optional(),
  predict: z.strictObject({ maxTokens: z.int().min(1).optional(), controls: z.boolean().optional() }).default({}),
  grid: z
    .union(
      [
        experiment,
        z.array(experiment).transform((each) => Object.fromEntries(each.flatMap(Object.entries))),
        namedRuns,
      ],
      `expected one or more of ${experiments.join(", ")}; or lower-case names of runs, each with its settings`,
    )
    .refine((runs) => Object.keys(runs).length > 0, "it has no runs")
    .optional(),
});

/** Checks every run's settings. Paths, also those in `changes`, are relative to `file`. */
export async function readConfig(file: string, changes: readonly string[]): Promise<TrainingConfig> {
  const { values, resolvePath, resolveModel, output } = await readConfigFile(file, changes, schema, "train");
  const { data, predict, grid, ...shared } = values;

  const settingsOf = (overrides: object): TrainingSettings => {
    const { model, startFrom, ...settings } = trainingSettings(shared, overrides);
    const located =
      model === null || typeof model === "string"
        ? model && resolveModel(model)
        : {
            tower: resolveModel(model.tower),
            projector: resolveModel(model.projector),
            languageModel: resolveModel(model.languageModel),
          };
    return { ...settings, model: located, startFrom: startFrom && resolveModel(startFrom) };
  };
  // A fault in what the runs share is not blamed on the first of them.
  checkedIn(file, () => settingsOf({}));
  const runs = runsIn(file, { output, grid }, settingsOf);
  if (grid && data.test === undefined) {
    throw invalidArgument(`In ${file}, data.test: a grid needs questions to compare its runs on.`);
  }
  const { train, selection, validation, test, timelines } = data;
  return {
    data: {
      train: train.map(resolvePath),
      selection: selection.map(resolvePath),
      validation: validation.map(resolvePath),
      test: test && resolvePath(test),
      timelines: timelines && resolvePath(timelines),
    },
    output,
    predict,
    runs,
  };
}
