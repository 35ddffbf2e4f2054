import { existsSync } from "node:fs";
import type { TaskOptions } from "@surgkit/base";
import { invalidArgument } from "@surgkit/base/internal";
import type { Dataset } from "../records/record.js";
import { detectLoader } from "./detect.js";
import { openDataset } from "./registry.js";

/** Opens datasets as the command line names them: each as `NAME=PATH`, or as `NAME` and then `PATH`. */
export async function openDatasets(
  words: readonly string[],
  { signal, onProgress }: TaskOptions = {},
): Promise<Dataset[]> {
  const datasets: Dataset[] = [];
  for (let i = 0; i < words.length; i++) {
    const [name, path] = /^([\w.-]+)=(.*)$/s.exec(words[i]!)?.slice(1) ?? [words[i], words[++i]];
    if (!path)
      throw invalidArgument(`Give each dataset as a name and a path, as in "cholect50 DIR", not ${name!} alone.`);
    const dataset = await openDataset(name!, path, { signal, onProgress });
    if (datasets.some((other) => other.name === dataset.name && other.path === dataset.path)) {
      throw invalidArgument(`${name!} ${path} is given twice. Give it once.`);
    }
    datasets.push(dataset);
  }
  return datasets;
}

/** Opens labels as `--labels` takes them: `NAME=PATH`, a file of labels, or a folder of timelines. */
export async function openLabels(values: readonly string[], task: TaskOptions = {}): Promise<Dataset[]> {
  const sources: string[] = [];
  for (const value of values)
    sources.push(/^[\w.-]+=/.test(value) && !existsSync(value) ? value : `${await detectLoader(value)}=${value}`);
  return openDatasets(sources, task);
}
