// From each layout's names for its weights to the network's, which are SigLIP's.
import { sliceEntry, splitProjections } from "@surgkit/core/internal";
import type { WeightEntry } from "@surgkit/core/weights";

/** Applied in turn. */
type Renames = readonly [RegExp, string][];

export const PATCHES = "embeddings.patch_embedding.weight";
export const POSITIONS = "embeddings.position_embedding.weight";
export const CLASS_TOKEN = "embeddings.class_token";
export const CLASS_POSITION = "embeddings.class_position";
export const REGISTERS = "embeddings.registers";
/** The class token's position and the patches', as most layouts store them. */
const ALL_POSITIONS = "positions";

const SHARED: Renames = [
  [/\.(norm1|layernorm_before)\./, ".layer_norm1."],
  [/\.(norm2|layernorm_after)\./, ".layer_norm2."],
  [/\.(?:layer_scale([12])\.lambda1|ls([12])\.gamma|gamma_([12]))$/, ".gain$1$2$3"],
];

/** SigLIP, ViT and DINOv2. */
export const TRANSFORMERS_NAMES: Renames = [
  [/^(vision_model|vit|dinov2|dinov2_with_registers)\./, ""],
  [/^head\.attention\.in_proj_/, "head.attention.qkv."],
  [/^embeddings\.patch_embeddings\.projection\./, "embeddings.patch_embedding."],
  [/^embeddings\.position_embeddings$/, ALL_POSITIONS],
  [/^embeddings\.cls_token$/, CLASS_TOKEN],
  [/^embeddings\.register_tokens$/, REGISTERS],
  [/^encoder\.layer\./, "encoder.layers."],
  [/^layernorm\./, "post_layernorm."],
  [/\.attention\.attention\.([qkv])(?:uery|ey|alue)\./, ".self_attn.$1_proj."],
  [/\.attention\.output\.dense\./, ".self_attn.out_proj."],
  [/\.intermediate\.dense\./, ".mlp.fc1."],
  [/\.output\.dense\./, ".mlp.fc2."],
  ...SHARED,
];

/** timm's, which DINO, DINOv2, iBOT and MAE share. DINOv2's trainer also groups its blocks in chunks. */
export const TIMM_NAMES: Renames = [
  [/^patch_embed\.proj\./, "embeddings.patch_embedding."],
  [/^pos_embed$/, ALL_POSITIONS],
  [/^cls_token$/, CLASS_TOKEN],
  [/^(register_tokens|reg_token)$/, REGISTERS],
  [/^blocks\.(?:\d+\.)?(\d+)\./, "encoder.layers.$1."],
  [/^norm\./, "post_layernorm."],
  [/^fc_norm\./, "head.layernorm."],
  [/\.attn\.proj\./, ".self_attn.out_proj."],
  [/\.attn\./, ".self_attn."],
  ...SHARED,
];

/** timm leaves the class token's position out of some models, whose count of positions is then a square. */
function splitPositions(entry: WeightEntry): [string, WeightEntry][] {
  const [, count = 0, width = 0] = entry.shape;
  if (entry.shape.length !== 3 || entry.shape[0] !== 1 || count < 2) return [[POSITIONS, entry]];
  const table = { ...entry, shape: [count, width] };
  if (Number.isInteger(Math.sqrt(count))) return [[POSITIONS, table]];
  return [
    [CLASS_POSITION, sliceEntry(table, 0, 1)],
    [POSITIONS, sliceEntry(table, 1, count - 1)],
  ];
}

export function renamed(stored: Iterable<[string, WeightEntry]>, renames: Renames): Map<string, WeightEntry> {
  const entries = [...stored].flatMap(([original, entry]): [string, WeightEntry][] => {
    const name = renames.reduce((text, [from, to]) => text.replace(from, to), original);
    if (name === ALL_POSITIONS) return splitPositions(entry);
    const thirds = name.includes(".qkv.") ? splitProjections(entry) : undefined;
    return thirds?.map((third, i) => [name.replace("qkv", `${"qkv"[i]!}_proj`), third]) ?? [[name, entry]];
  });
  return new Map(entries);
}
