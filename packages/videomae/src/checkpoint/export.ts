import { readdir } from "node:fs/promises";
import { invalidArgument } from "@surgkit/base/internal";
import type { LoadOptions } from "../videomae.js";
import { loadNetwork } from "./load.js";
import { openSource } from "./open.js";
import { hasDecoder, type Classes, type ModelSource } from "./source.js";
import { writeModel } from "./write.js";

export interface ExportOptions extends LoadOptions {
  /** Names for a classifier's outputs, in their order. A `.pth` file has none. */
  classes?: readonly string[];
  /** New or empty. */
  folder: string;
}

function renamed({ name, classes }: ModelSource, names: readonly string[]): Classes {
  if (!classes) throw invalidArgument(`classes: ${name} has no classifier to name. Leave them out.`);
  const count = classes.names.length;
  if (names.length !== count)
    throw invalidArgument(`classes: ${name} has ${count}, not ${names.length}. Give one name for each, in its order.`);
  const twice = names.find((own, i) => names.indexOf(own) < i);
  if (twice !== undefined) throw invalidArgument(`classes: ${twice} is given twice. Give each its own name.`);
  return { ...classes, names: [...names] };
}

/** Writes any model that Surgkit reads in transformers' layout, in the engine's type. */
export async function exportVideoMae({ engine, folder, ...options }: ExportOptions): Promise<void> {
  if ((await readdir(folder).catch((): string[] => [])).includes("config.json")) {
    throw invalidArgument(`${folder} already holds a model. Export into another folder.`);
  }
  const source = await openSource(options);
  const classes = options.classes ? renamed(source, options.classes) : source.classes;
  using network = await loadNetwork(source, hasDecoder(source) ? { pretrain: true } : {}, { engine, ...options });
  await writeModel(folder, { engine, network, record: source.record, classes });
}
