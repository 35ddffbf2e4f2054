import type { TowerConfig } from "@surgkit/core/internal";
import type { WeightEntry } from "@surgkit/core/weights";

export type Part = "tower" | "projector" | "decoder";

/**
 * From a checkpoint's prefix to ours; the first match wins. This covers the original LLaVA layout, transformers' layouts
 * on disk and in memory, SmolVLM, and SigLIP, Qwen2 and Llama on their own.
 */
const PREFIXES: [stored: RegExp, ours: string][] = [
  [/^(model\.)?((vision_tower\.){1,2}(vision_model\.)?|vision_model\.)/, "tower."],
  [/^(model\.)?mm_projector\.0\./, "projector.linear_1."],
  [/^(model\.)?mm_projector\.2\./, "projector.linear_2."],
  [/^(model\.)?(multi_modal_projector|connector\.modality_projection)\./, "projector."],
  [/^(model\.)?image_newline$/, "newline"],
  [/^(language_model\.)?lm_head\./, "decoder.lm_head."],
  [/^(language_model\.model|model\.language_model|model\.text_model|model)\./, "decoder."],
];

export function ourName(stored: string): string {
  const match = PREFIXES.find(([prefix]) => prefix.test(stored));
  return match ? stored.replace(...match) : stored;
}

/** What a family's modules are called in PyTorch's memory, and so in peft's files. */
export type ModuleNames = Record<Part, string>;

export const MODULE_NAMES = {
  smolVlm: {
    tower: "model.vision_model",
    projector: "model.connector.modality_projection",
    decoder: "model.text_model",
  },
  llavaOneVision: {
    tower: "model.vision_tower.vision_model",
    projector: "model.multi_modal_projector",
    decoder: "model.language_model",
  },
  originalLlava: {
    tower: "model.vision_tower.vision_tower.vision_model",
    projector: "model.mm_projector",
    decoder: "model",
  },
} satisfies Record<string, ModuleNames>;

/** Undoes `ourName`, for the weights of the blocks and the projector. */
export function storedName(name: string, moduleNames: ModuleNames): string {
  const part = partOf(name)!;
  const stored = moduleNames[part] + name.slice(part.length);
  return stored
    .replace("mm_projector.linear_1.", "mm_projector.0.")
    .replace("mm_projector.linear_2.", "mm_projector.2.");
}

/** The newline vector was trained with the projector, and goes with it. */
export function partOf(name: string): Part | undefined {
  return name === "newline"
    ? "projector"
    : (["tower", "projector", "decoder"] as const).find((part) => name.startsWith(`${part}.`));
}

/** Weights that checkpoints hold and this model has no use for. Any other unexpected weight is an error. */
export function isUnused(name: string, tower: TowerConfig, storedLayers: number): boolean {
  const layer = Number(/^tower\.encoder\.layers\.(\d+)\./.exec(name)?.[1] ?? -1);
  if (layer >= tower.layers && layer < storedLayers) return true;
  if (name.startsWith("tower.post_layernorm.")) return !tower.finalNorm;
  return /^tower\.head\.|\.position_ids$|\.rotary_emb\.inv_freq$/.test(name);
}

/** `entries` under our names. `storedLayers` is the tower's depth before any was dropped. */
export function renameWeights(
  entries: Iterable<[string, WeightEntry]>,
  tower: TowerConfig,
  storedLayers: number,
): Map<string, WeightEntry> {
  const renamed = [...entries].map(([name, entry]) => [ourName(name), entry] as const);
  return new Map(renamed.filter(([name]) => !isUnused(name, tower, storedLayers)));
}
