// A training config: where the data is, where results go, and the settings of one run or of a grid of them.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join, parse as parsePath, resolve } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { fileError, invalidArgument, messageOf } from "@surgkit/base/internal";
import { EXPERIMENTS, trainingSettings, type TrainingSettings } from "@surgkit/surgtemp";
import { parseDocument, type Document } from "yaml";
import { z } from "zod";

export interface TrainingConfig {
  data: { train: string[]; selection: string[]; validation: string[]; test?: string };
  output: string;
  predict: { maxTokens?: number; controls?: boolean };
  /** Without a grid there is one, whose folder is `output`. */
  runs: { name: string; folder: string; settings: TrainingSettings }[];
}

const path = z.string().min(1);
const paths = z.union([path.transform((one) => [one]), z.array(path)], "expected a file, or a list of files");
const experiments = Object.keys(EXPERIMENTS) as (keyof typeof EXPERIMENTS)[];
const experiment = z.enum(experiments).transform((name) => EXPERIMENTS[name]);
const ownRuns = z.record(z.string().regex(/^[a-z0-9][a-z0-9._-]*$/), z.looseObject({}));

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
      [experiment, z.array(experiment).transform((each) => Object.fromEntries(each.flatMap(Object.entries))), ownRuns],
      `expected one or more of ${experiments.join(", ")}; or lower-case names of runs, each with its settings`,
    )
    .refine((runs) => Object.keys(runs).length > 0, "it has no runs")
    .optional(),
});

function parseYaml(text: string): Document {
  const document = parseDocument(text);
  const [error] = document.errors;
  if (error) throw new SyntaxError(error.message.split("\n")[0]!.replace(/:$/, ""));
  return document;
}

/** `changes` are `KEY=VALUE`, with dots in a key for nesting. */
async function readDocument(file: string, changes: readonly string[]): Promise<unknown> {
  const bytes = await readFile(file).catch((error: unknown) => {
    throw fileError(error, "read", file);
  });
  let source = `${file} is not YAML or JSON in UTF-8`;
  try {
    const document = parseYaml(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
    for (const change of changes) {
      source = `--set ${change} cannot be applied`;
      const [, key, value] = /^([^=]+)=(.+)$/s.exec(change) ?? [];
      if (!key || !value) throw new SyntaxError("write it as KEY=VALUE");
      document.setIn(key.split("."), parseYaml(value).contents);
    }
    return document.toJS();
  } catch (cause) {
    throw new SurgkitError("INVALID_ARGUMENT", `${source}: ${messageOf(cause)}.`, { cause });
  }
}

/** Checks every run's settings. Paths, also those in `changes`, are relative to `file`. */
export async function readConfig(file: string, changes: readonly string[]): Promise<TrainingConfig> {
  const parsed = schema.safeParse((await readDocument(file, changes)) ?? {});
  if (!parsed.success) {
    const problems = parsed.error.issues.map(({ path, message }) => `${path.join(".") || "top level"}: ${message}`);
    throw invalidArgument(`In ${file}, ${problems.join("; ")}. "surgkit train --help" shows a config.`);
  }
  const { data, output: given, predict, grid, ...shared } = parsed.data;
  const beside = (name: string): string => resolve(dirname(file), name);
  const folderOrHub = (name: string): string => (existsSync(beside(name)) ? beside(name) : name);
  const output = beside(given ?? `${parsePath(file).name}-run`);

  const settingsOf = (where: string, own: object): TrainingSettings => {
    try {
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
    } catch (cause) {
      throw new SurgkitError("INVALID_ARGUMENT", `In ${where}, ${messageOf(cause)}`, { cause });
    }
  };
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
