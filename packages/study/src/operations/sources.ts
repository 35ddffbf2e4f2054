import type { TaskOptions } from "@surgkit/base";
import { openLabels, type Sources } from "@surgkit/datasets";
import { readSources } from "@surgkit/datasets/internal";
import { Kept, pathsOf } from "./kept.js";
import { readPredictions } from "./read-operations.js";

/**
 * A reader of what a study's `labels` and `predictions` hold, for a program that adds to them and passes the result to
 * `datasetOf`. Withdrawn predictions are left out, with a warning, but no time is taken out of the labels.
 * It gives the same object, which must not be changed, until one of the files does.
 */
export function sourceReader(
  labels: readonly string[],
  predictions: readonly string[] = [],
): (task?: TaskOptions) => Promise<Sources> {
  const kept = new Kept<Sources>();
  return ({ signal, onProgress } = {}) =>
    kept.get(async () => {
      const task = { signal, onProgress };
      const datasets = await openLabels(labels, task);
      const read = async (): Promise<Sources> => {
        const sources = await readSources(datasets, task);
        const options = { ...task, onWithdrawn: (text: string) => void sources.warnings.push(text) };
        for (const path of predictions)
          sources.predictions = sources.predictions.concat(await readPredictions(path, sources, options));
        return sources;
      };
      const paths = [...(await Promise.all(datasets.map(pathsOf))).flat(), ...predictions];
      const areTables = datasets.every(({ name }) => name === "table");
      return { paths, read, outlastsExclusions: (sources) => areTables && sources.predictions.length === 0 };
    }, signal);
}
