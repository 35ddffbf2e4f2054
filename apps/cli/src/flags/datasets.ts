import type { TaskOptions } from "@surgkit/base";
import { invalidArgument } from "@surgkit/base/internal";
import type * as Datasets from "@surgkit/datasets";
import type { Dataset, Split } from "@surgkit/datasets";
import { InvalidArgumentError, Option, type Command } from "commander";
import { repeatable, wholeNumber } from "./common.js";

export interface SplitFlags {
  split?: string;
  fold?: number;
}

export function addSplitOptions(command: Command): Command {
  return command
    .option("--split <file>", 'the sides that "data split" wrote')
    .option("--fold <n>", "which of its folds to hold out, from 1", wholeNumber(1));
}

/** Undefined where no split was given. */
export async function splitFrom({ split, fold }: SplitFlags): Promise<Split | undefined> {
  if (split !== undefined) return (await import("@surgkit/datasets")).readSplit(split, { fold });
  if (fold !== undefined) throw invalidArgument("--fold chooses from a file of folds. Give that file with --split.");
  return undefined;
}

export const SOURCES_ARGUMENT = ["<sources...>", "each dataset as NAME PATH or NAME=PATH"] as const;

export const loaderOption = (): Option =>
  new Option("--loader <module>", "a JavaScript module whose default export is a loader of your own");

/** The key is optional, so a source that follows the bare flag would be taken for one. */
function keyFile(path: string): string {
  if (/^[\w.-]+=/.test(path))
    throw new InvalidArgumentError(
      'That looks like a source. Put the sources first, or name a key such as "key.json".',
    );
  return path;
}

export const pseudonymsOption = (): Option =>
  new Option(
    "--pseudonyms [key]",
    "give operations and files pseudonyms, as people always have; a key file that is absent is made (default: your own key)",
  ).argParser(keyFile);

type SourceFlags = TaskOptions & { loader?: string };

async function datasetsWith({ loader }: SourceFlags): Promise<typeof Datasets> {
  const datasets = await import("@surgkit/datasets");
  if (loader !== undefined) await datasets.registerLoaderModule(loader);
  return datasets;
}

/** Opens `NAME PATH` and `NAME=PATH` arguments. `loader` is the value of `loaderOption`. */
export async function openSources(args: readonly string[], flags: SourceFlags = {}): Promise<Dataset[]> {
  return (await datasetsWith(flags)).openDatasets(args, flags);
}

export const labelsOption = (): Option =>
  new Option(
    "--labels <labels>",
    "NAME=PATH, as in table=phases.csv; a file of labels; or a folder of timelines; may be repeated",
  ).argParser(repeatable);

export const predictionsOption = (): Option =>
  new Option("--predictions <path>", "a model's predictions that do not say that they are; may be repeated").argParser(
    repeatable,
  );

/** Opens the values of `labelsOption`. `loader` is the value of `loaderOption`. */
export async function openLabels(values: readonly string[], flags: SourceFlags = {}): Promise<Dataset[]> {
  return (await datasetsWith(flags)).openLabels(values, flags);
}
