import type { TaskOptions } from "@surgkit/base";
import { openLabels } from "@surgkit/datasets";
import { Kept, pathsOf } from "../operations/kept.js";
import type { KnownOperations } from "../operations/known.js";
import { mergeOperations } from "../operations/read-operations.js";

/**
 * Makes a reader of what `study.operations` gives, which opens no recording, and so **takes out no excluded time**. Take
 * out each `Survey`'s yourself. It gives the same object for as long as the files have not changed.
 */
export function unopenedOperations(sources: {
  labels: readonly string[];
  predictions: readonly string[];
}): (task?: TaskOptions) => Promise<KnownOperations> {
  const { labels, predictions } = sources;
  const kept = new Kept<KnownOperations>();
  return (task = {}) =>
    kept.get(async () => {
      const datasets = labels.length > 0 ? await openLabels(labels, task) : [];
      const paths = [...(await Promise.all(datasets.map(pathsOf))).flat(), ...predictions];
      return { paths, read: () => mergeOperations(datasets, { ...task, predictions }) };
    });
}
