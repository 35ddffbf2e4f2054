import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { writeAtomically, writeJson } from "@surgkit/base/internal";
import type { Engine, LoraShape } from "@surgkit/core";
import { writeTemporaryTensors } from "@surgkit/core/internal";
import { loadTensor, readSafetensors } from "@surgkit/core/weights";
import { storedName, type ModuleNames } from "../checkpoint/names.js";
import { mapModel } from "../config.js";
import { modelCard } from "./card.js";
import { ADAPTER_FORMAT, FILES, PEFT_PREFIX, type AdapterRecord, type WrittenRecord } from "./record.js";

interface TrainedAdapter {
  /** A safetensors file of the trained weights, under our names. */
  weights: string;
  layers: ReadonlyMap<string, LoraShape>;
  moduleNames: ModuleNames;
  record: WrittenRecord;
}

function peftConfig({ layers, moduleNames }: TrainedAdapter, base: AdapterRecord["base"]["model"]): object {
  const modules = [...layers].map(([layer, { rank, scale }]) => ({
    name: storedName(`${layer}.`, moduleNames).slice(0, -1),
    rank,
    // Undoes the rounding of alpha / rank.
    alpha: Number((scale * rank).toPrecision(12)),
  }));
  const usual = modules.at(-1)!;
  const exceptions = (key: "rank" | "alpha"): Record<string, number> =>
    Object.fromEntries(
      modules.filter((module) => module[key] !== usual[key]).map((module) => [module.name, module[key]]),
    );
  return {
    peft_type: "LORA",
    base_model_name_or_path: typeof base === "string" ? base : null,
    inference_mode: true,
    r: usual.rank,
    lora_alpha: usual.alpha,
    lora_dropout: 0,
    bias: "none",
    rank_pattern: exceptions("rank"),
    alpha_pattern: exceptions("alpha"),
    modules_to_save: [moduleNames.projector.split(".").at(-1)],
    target_modules: modules.map(({ name }) => name),
  };
}

/** Writes what peft loads, with the separators, our record and a model card beside it. */
export async function writeAdapter(folder: string, engine: Engine, adapter: TrainedAdapter): Promise<void> {
  const fromFolder = (name: string): string =>
    existsSync(name) ? relative(folder, resolve(name)).replace(/^(?!\.\.)/, "./") : name;
  const model = mapModel(adapter.record.base.model, fromFolder);
  const record = { ...adapter.record, base: { ...adapter.record.base, model } };

  const entries = [...(await readSafetensors(adapter.weights))];
  const write = (file: string, own: typeof entries, nameOf = (name: string) => name): Promise<void> =>
    writeTemporaryTensors(join(folder, file), () =>
      own.map(([name, entry]) => [nameOf(name), loadTensor(engine, entry, "float32")]),
    );
  const separators = entries.filter(([name]) => name.startsWith("separators."));
  const modules = entries.filter((entry) => !separators.includes(entry));
  await write(FILES.weights, modules, (name) => PEFT_PREFIX + storedName(name, adapter.moduleNames));
  await write(FILES.separators, separators);
  await ADAPTER_FORMAT.write(join(folder, FILES.record), record);
  await writeAtomically(join(folder, FILES.card), modelCard(record));
  // Last, because no reader takes a folder without it for an adapter.
  await writeJson(join(folder, FILES.config), peftConfig(adapter, model));
}
