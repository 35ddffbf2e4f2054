import { resolve } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import type { LoraShape } from "@surgkit/core";
import { badCheckpoint, parseModelRecord, readJson } from "@surgkit/core/internal";
import { SeenOperations, type StoredSeen } from "@surgkit/core/training";
import { ModelFiles, readSafetensors, type WeightEntry } from "@surgkit/core/weights";
import { z } from "zod";
import { ourName } from "../checkpoint/names.js";
import { mapModel, type ModelParts } from "../config.js";
import { ADAPTER_FORMAT, FILES, PEFT_PREFIX, type AdapterRecord } from "./record.js";

/** An adapter in peft's format, before any tensor is loaded. */
export interface Adapter {
  name: string;
  /** What it was trained on top of, if it says. */
  base: string | ModelParts | undefined;
  /** Absent where another program wrote it. */
  record: AdapterRecord | undefined;
  seen: SeenOperations | undefined;
  /** By our names for the layers. */
  layers: Map<string, LoraShape>;
  /** LoRA's matrices, weights that replace the base's, and the separators, by our names. */
  tensors: Map<string, WeightEntry>;
}

/** Where LLaVA's own training code pickles the projector. */
const PICKLED_WEIGHTS = "non_lora_trainables.bin";

function isPattern(text: string): boolean {
  try {
    return !!new RegExp(text);
  } catch {
    return false;
  }
}

const off = z.literal(false, "this variant of LoRA is not supported").nullish();
const unset = z.null("this variant of LoRA is not supported").optional();
const configSchema = z.object({
  peft_type: z.literal("LORA"),
  base_model_name_or_path: z.string().nullish(),
  lora_alpha: z.number().positive().default(8),
  alpha_pattern: z.record(z.string().refine(isPattern), z.number().positive()).nullish(),
  use_rslora: z.boolean().nullish(),
  bias: z.literal("none").optional(),
  use_dora: off,
  use_qalora: off,
  lora_bias: off,
  fan_in_fan_out: off,
  layer_replication: unset,
  alora_invocation_tokens: unset,
});

/** As in peft, the first pattern that matches the end of the module's name wins. */
function scaleOf(module: string, rank: number, config: z.infer<typeof configSchema>): number {
  const patterns = Object.entries(config.alpha_pattern ?? {});
  const alpha = patterns.find(([pattern]) => new RegExp(`(^|\\.)(${pattern})$`).test(module))?.[1];
  return (alpha ?? config.lora_alpha) / (config.use_rslora ? Math.sqrt(rank) : rank);
}

async function readRecord(files: ModelFiles): Promise<(AdapterRecord & StoredSeen) | undefined> {
  if (!files.has(FILES.record)) return undefined;
  const file = await files.path(FILES.record);
  return parseModelRecord(ADAPTER_FORMAT, await readJson(file, z.unknown()), { file });
}

/** `source` is a folder or a name on the Hub. */
export async function readAdapter(source: string, task: TaskOptions): Promise<Adapter> {
  const files = await ModelFiles.open(source, task);
  for (const name of [FILES.config, FILES.weights]) {
    if (files.has(name)) continue;
    throw badCheckpoint(
      source,
      `has no ${name}`,
      'Give the "adapter" folder of a finished run, or a folder that peft saved.',
    );
  }
  if (files.has(PICKLED_WEIGHTS)) {
    throw badCheckpoint(
      source,
      `keeps weights in ${PICKLED_WEIGHTS}`,
      "Save it again in peft, with those in modules_to_save.",
    );
  }
  const config = await files.readJson(FILES.config, configSchema);
  const record = await readRecord(files);
  if (!record && files.has(FILES.separators))
    throw badCheckpoint(source, `has lost its ${FILES.record}`, "Copy the whole folder.");

  const tensors = new Map(record ? await readSafetensors(await files.path(FILES.separators)) : []);
  const layers = new Map<string, LoraShape>();
  for (const [key, entry] of await readSafetensors(await files.path(FILES.weights))) {
    const stored = key.startsWith(PEFT_PREFIX) ? key.slice(PEFT_PREFIX.length) : key;
    const name = ourName(stored);
    tensors.set(name, entry);
    const layerOf = (matrix: string): string => matrix.replace(/\.lora_A\.weight$/, "");
    const [rank = 1] = entry.shape;
    if (layerOf(name) !== name) layers.set(layerOf(name), { rank, scale: scaleOf(layerOf(stored), rank, config) });
  }
  const locate = (name: string): string => (name.startsWith(".") ? resolve(source, name) : name);
  const base = record ? mapModel(record.base.model, locate) : config.base_model_name_or_path || undefined;
  return { name: source, base, record, seen: record && (await SeenOperations.read(record)), layers, tensors };
}
