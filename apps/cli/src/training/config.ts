// A training config: where the data is, where results go, and the settings of one run or of a grid of them.
import { join, parse as parsePath } from "node:path";
import { invalidArgument } from "@surgkit/base/internal";
import { EXPERIMENTS, trainingSettings, type TrainingSettings } from "@surgkit/surgtemp";
import { z } from "zod";
import { checkedIn, namedRuns, path, paths, readConfigFile } from "../config-file.js";

export interface TrainingConfig {
  data: { train: string[]; selection: string[]; validation: string[]; test?: string };
  output: string;
  predict: { maxTokens?: number; controls?: boolean };
  /** Without a grid there is one, whose folder is `output`. */
  runs: { name: string; folder: string; settings: TrainingSettings }[];
}

const experiments = Object.keys(EXPERIMENTS) as (keyof typeof EXPERIMENTS)[];
const experiment = z.enum(experiments).transform((name) => EXPERIMENTS[name]);

const schema = z.looseObject({
  data: z.strictObject({
    train: paths,
    selection: paths.default([]),
    validation: paths.default([]),
    test: path.optional(),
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
  const { values, beside, folderOrHub, output } = await readConfigFile(file, changes, schema, "train");
  const { data, predict, grid, ...shared } = values;

  const settingsOf = (where: string, own: object): TrainingSettings =>
    checkedIn(where, () => {
      const { model, startFrom, ...settings } = trainingSettings(shared, own);
      const located =
        model === null || typeof model === "string"
          ? model && folderOrHub(model)
          : {
              tower: folderOrHub(model.tower),
              projector: folderOrHub(model.projector),
              languageModel: folderOrHub(model.languageModel),
            };
      return { ...settings, model: located, startFrom: startFrom && folderOrHub(startFrom) };
    });
  const alone = { name: parsePath(output).base, folder: output, settings: settingsOf(file, {}) };
  const runs = Object.entries<object>(grid ?? {}).map(([name, own]) => ({
    name,
    folder: join(output, name),
    settings: settingsOf(`the run "${name}" of ${file}`, own),
  }));
  if (grid && data.test === undefined) {
    throw invalidArgument(`In ${file}, data.test: a grid needs questions to compare its runs on.`);
  }
  const { train, selection, validation, test } = data;
  return {
    data: {
      train: train.map(beside),
      selection: selection.map(beside),
      validation: validation.map(beside),
      test: test && beside(test),
    },
    output,
    predict,
    runs: grid ? runs : [alone],
  };
}
