import { setImmediate as nextTurn } from "node:timers/promises";
import type { TaskOptions } from "@surgkit/base";
import { z } from "zod";
import type { Engine } from "../engine.js";
import type { ParameterSet } from "../parameter.js";
import { formatShape, sameShape } from "../shape.js";
import { badCheckpoint, FETCH_AGAIN } from "./json.js";
import type { ModelFiles } from "./model-files.js";
import { isLoadable, loadTensor, readSafetensors, type WeightEntry } from "./safetensors.js";

const SINGLE_FILE = "model.safetensors";
const SHARD_INDEX = "model.safetensors.index.json";

/** Lists a model's tensors, from one safetensors file or from its shards. A shard with none `wanted` is not fetched. */
export async function readCheckpoint(
  files: ModelFiles,
  wanted: (name: string) => boolean = () => true,
): Promise<Map<string, WeightEntry>> {
  if (files.has(SINGLE_FILE) || !files.has(SHARD_INDEX)) {
    return new Map([...(await readSafetensors(await files.path(SINGLE_FILE)))].filter(([name]) => wanted(name)));
  }
  const index = await files.readJson(SHARD_INDEX, z.object({ weight_map: z.record(z.string(), z.string()) }));
  const shards = new Map<string, Map<string, WeightEntry>>();
  const entries = new Map<string, WeightEntry>();
  for (const [name, shard] of Object.entries(index.weight_map).filter(([name]) => wanted(name))) {
    if (!shards.has(shard)) shards.set(shard, await readSafetensors(await files.path(shard)));
    const entry = shards.get(shard)!.get(name);
    if (!entry) throw badCheckpoint(files.source, `lists ${name} in ${shard}, which does not hold it`, FETCH_AGAIN);
    entries.set(name, entry);
  }
  return entries;
}

function summarise(problem: string, names: readonly string[]): string[] {
  const shown = names.slice(0, 6).join(", ") + (names.length > 6 ? `, and ${names.length - 6} more` : "");
  return names.length > 0 ? [`${names.length} ${problem} (${shown})`] : [];
}

/** Checks that `entries` and `parameters` have the same names and shapes, and reports every difference at once. */
export function checkWeights(
  parameters: Pick<ParameterSet, "entries">,
  entries: ReadonlyMap<string, WeightEntry>,
  source: string,
): void {
  const declared = new Map(parameters.entries());
  const [missing, misshapen, quantised]: [string[], string[], string[]] = [[], [], []];
  for (const [name, { shape }] of declared) {
    const entry = entries.get(name);
    if (!entry) missing.push(name);
    else if (!isLoadable(entry)) quantised.push(`${name} is ${entry.type}`);
    else if (!sameShape(entry.shape, shape))
      misshapen.push(`${name} is ${formatShape(entry.shape)}, not ${formatShape(shape)}`);
  }
  const unexpected = [...entries.keys()].filter((name) => !declared.has(name));
  const problems = [
    ...summarise("missing", missing),
    ...summarise("unexpected", unexpected),
    ...summarise("of the wrong shape", misshapen),
    ...summarise("not in F32, F16 or BF16", quantised),
  ];
  if (problems.length === 0) return;
  const remedy = "Check that the weights and config.json come from the same, unquantised model.";
  throw badCheckpoint(source, `has weights that do not match the model: ${problems.join("; ")}`, remedy);
}

/** Gives every parameter the entry of its name, in the engine's type. `source` names the checkpoint in errors. */
export async function loadParameters(
  parameters: Pick<ParameterSet, "entries">,
  entries: ReadonlyMap<string, WeightEntry>,
  { engine, source, signal, onProgress }: { engine: Engine; source: string } & TaskOptions,
): Promise<void> {
  checkWeights(parameters, entries, source);
  const total = [...entries.values()].reduce((sum, { bytes }) => sum + bytes, 0);
  let done = 0;
  for (const [name, parameter] of parameters.entries()) {
    await nextTurn();
    signal?.throwIfAborted();
    const entry = entries.get(name)!;
    using tensor = loadTensor(engine, entry);
    parameter.assign(tensor);
    onProgress?.({ stage: "Loading weights", done: (done += entry.bytes), total, unit: "bytes" });
  }
}
