// The .pth files of VideoMAE's own code, which SurgMAE's are too. They carry no config, so their shapes say what they are.
import { basename } from "node:path";
import { badCheckpoint, splitProjections } from "@surgkit/core/internal";
import { readPth, type WeightEntry } from "@surgkit/core/weights";
import { geometryOf, originalConfig, type Geometry, type Stack } from "../model/config.js";
import { freshRecord } from "./record.js";
import type { ModelSource } from "./source.js";

/** Applied in turn. */
const RENAMES: [RegExp, string][] = [
  [/^(module\.|_orig_mod\.)+/, ""],
  [/^(encoder|backbone)\./, ""],
  [/^patch_embed\.proj\./, "videomae.embeddings.patch_embeddings.projection."],
  [/^blocks\./, "videomae.encoder.layer."],
  [/^decoder\.blocks\./, "decoder.decoder_layers."],
  [/^norm\./, "videomae.layernorm."],
  [/^head\./, "classifier."],
  [/\.attn\.proj\./, ".attention.output.dense."],
  [/\.attn\./, ".attention.attention."],
  [/\.norm1\./, ".layernorm_before."],
  [/\.norm2\./, ".layernorm_after."],
  [/\.mlp\.fc1\./, ".intermediate.dense."],
  [/\.mlp\.fc2\./, ".output.dense."],
];

function renamed(original: string, entry: WeightEntry): [string, WeightEntry][] {
  const name = RENAMES.reduce((text, [from, to]) => text.replace(from, to), original);
  const thirds = name.endsWith(".qkv.weight") ? splitProjections(entry) : undefined;
  if (!thirds) return [[name, entry]];
  return ["query", "key", "value"].map((third, i) => [name.replace("qkv", third), thirds[i]!]);
}

/** No shape says how many heads there are. These are VideoMAE's and V2's sizes, with their decoders' heads by width. */
const PUBLISHED: { width: number; layers: number; heads: number; decoders: Partial<Record<number, number>> }[] = [
  { width: 384, layers: 12, heads: 6, decoders: { 192: 3 } },
  { width: 768, layers: 12, heads: 12, decoders: { 384: 6 } },
  { width: 1024, layers: 24, heads: 16, decoders: { 512: 8 } },
  { width: 1280, layers: 32, heads: 16, decoders: { 512: 8, 640: 8 } },
  { width: 1408, layers: 40, heads: 16, decoders: { 512: 8 } },
];

function stackUnder(prefix: string, entries: ReadonlyMap<string, WeightEntry>): Omit<Stack, "heads"> | undefined {
  const shapeAt = (layer: number): readonly number[] | undefined =>
    entries.get(`${prefix}.${layer}.intermediate.dense.weight`)?.shape;
  const [mlpWidth, width] = shapeAt(0) ?? [];
  if (!mlpWidth || !width) return undefined;
  let layers = 1;
  while (shapeAt(layers)) layers++;
  return { width, layers, mlpWidth };
}

export function inferGeometry(path: string, entries: ReadonlyMap<string, WeightEntry>): Geometry {
  const [, , tubelet, patchSize] = entries.get("videomae.embeddings.patch_embeddings.projection.weight")?.shape ?? [];
  const [encoder, decoder] = ["videomae.encoder.layer", "decoder.decoder_layers"].map((at) => stackUnder(at, entries));
  if (!encoder || !tubelet || !patchSize) {
    throw badCheckpoint(
      path,
      "does not have VideoMAE's weights",
      "For a model in transformers' layout, give its folder.",
    );
  }
  const size = PUBLISHED.find(({ width, layers }) => width === encoder.width && layers === encoder.layers);
  const decoderHeads = decoder && size?.decoders[decoder.width];
  if (!size || (decoder && !decoderHeads)) {
    throw badCheckpoint(
      path,
      "is of no published size, and does not say how many heads it has",
      'Give its architecture: as that setting in a config, or by converting it with "surgkit mae export --architecture".',
    );
  }
  return geometryOf({
    encoder: { ...encoder, heads: size.heads },
    decoder: decoder && { ...decoder, heads: decoderHeads! },
    tubelet,
    patchSize,
  });
}

export async function openOriginal(path: string, geometry: Geometry | undefined): Promise<ModelSource> {
  const entries = new Map([...(await readPth(path))].flatMap(([name, entry]) => renamed(name, entry)));
  const config = {
    ...originalConfig(geometry ?? inferGeometry(path, entries)),
    finalNorm: !entries.has("fc_norm.weight"),
  };
  const count = entries.get("classifier.weight")?.shape[0];
  const classes = count ? { names: Array.from({ length: count }, (_, i) => String(i)), multiLabel: false } : undefined;
  const record = freshRecord(basename(path), config.headEpsilon);
  return { name: path, kind: "video", config, entries, record, classes };
}
