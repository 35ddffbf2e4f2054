// A ViT that is published as a bare state dict. Its shapes say what it is, but not its heads or its pixels' scale.
import { existsSync } from "node:fs";
import { basename, join, parse } from "node:path";
import { FileFormat, some } from "@surgkit/base/internal";
import { badCheckpoint, type TowerConfig } from "@surgkit/core/internal";
import { readPth, readSafetensors, type WeightEntry } from "@surgkit/core/weights";
import { z } from "zod";
import { CLASS_POSITION, CLASS_TOKEN, PATCHES, POSITIONS, REGISTERS, renamed, TIMM_NAMES } from "./names.js";
import { dinoSize, IMAGENET, type ImageCheckpoint, type ImageModel } from "./network.js";

const KERNEL = "patch_embed.proj.weight";
/** What training adds around an encoder. */
const BESIDE_ENCODER = /^(\w*head\w*|decoder\w*|mask_token|masked_embed|classifier|fc|projector|predictor)(\.|$)/;
/** By width, in ViT's sizes from tiny to huge. */
const HEADS: Partial<Record<number, number>> = { 192: 3, 384: 6, 768: 12, 1024: 16, 1280: 16 };
/** Of Endo700k, from EndoViT's model card. */
const ENDOVIT = { mean: [0.3464, 0.228, 0.2228], deviation: [0.252, 0.2128, 0.2093] };
const DINOV2_SIZE = 518;

const side = z.int().min(1).max(2048).optional();
const settingsSchema = z.strictObject({
  heads: z.int().min(1).optional(),
  mean: z.array(z.number().min(0).max(1)).length(3).optional(),
  std: z.array(z.number().positive().max(1)).length(3).optional(),
  pooling: z.enum(["class", "mean"]).optional(),
  width: side,
  height: side,
});
type Settings = z.infer<typeof settingsSchema>;
const SETTINGS_FORMAT = new FileFormat({
  name: "surgkit-encoder",
  version: 1,
  schema: settingsSchema,
  handWritten: true,
  code: "BAD_CHECKPOINT",
});

export async function readStateDict(path: string): Promise<Map<string, WeightEntry>> {
  if (/\.safetensors$/i.test(path)) return readSafetensors(path);
  // A head may hold counters, which are not floats.
  return readPth(path, (name) => !name.endsWith("num_batches_tracked"));
}

export const isVideoStateDict = (stored: ReadonlyMap<string, WeightEntry>): boolean =>
  [...stored].some(([name, { shape }]) => name.endsWith(KERNEL) && shape.length === 5);

/** The tensors under the prefix that the ViT has, such as `module.backbone.`, without it. */
function backboneOf(path: string, stored: ReadonlyMap<string, WeightEntry>): [string, WeightEntry][] {
  const all = [...stored.keys()].flatMap((name) => (name.endsWith(KERNEL) ? name.slice(0, -KERNEL.length) : []));
  const teachers = all.filter((prefix) => /(^|\.)teacher\./.test(prefix));
  const [prefix, another] = teachers.length > 0 ? teachers : all;
  if (prefix === undefined) {
    const problem = `does not have a ViT's weights under timm's names: it has ${some([...stored.keys()], 3)}`;
    throw badCheckpoint(path, problem, "For a model in transformers' layout, give its folder.");
  }
  if (another !== undefined)
    throw badCheckpoint(path, `holds several ViTs, under ${some(all)}`, "Save the state dict of one by itself.");
  return [...stored].flatMap(([name, entry]) => (name.startsWith(prefix) ? [[name.slice(prefix.length), entry]] : []));
}

function towerOf(
  path: string,
  weights: ReadonlyMap<string, WeightEntry>,
  settings: Settings,
  file: string,
): TowerConfig {
  const mlpWidthAt = (layer: number): number | undefined =>
    weights.get(`encoder.layers.${layer}.mlp.fc1.weight`)?.shape[0];
  const [width, , patchSize] = weights.get(PATCHES)!.shape;
  const [cells, mlpWidth] = [Math.sqrt(weights.get(POSITIONS)?.shape[0] ?? NaN), mlpWidthAt(0)];
  const remedy = "Use a ViT with learnt positions and a plain MLP, as those of DINO, MAE and DINOv2 up to large are.";
  if (!weights.has(POSITIONS)) throw badCheckpoint(path, "has no learnt positions, as DINOv3 has none", remedy);
  if (!width || !patchSize || !mlpWidth || !cells || !Number.isInteger(cells) || !weights.has(CLASS_TOKEN))
    throw badCheckpoint(path, "is not a ViT with a class token, a square grid of positions and a plain MLP", remedy);
  const heads = settings.heads ?? HEADS[width];
  if (!heads || width % heads !== 0) {
    const problem = heads ? `has the width ${width}, which ${heads} heads do not divide` : "is of no usual size";
    throw badCheckpoint(path, problem, `Say how many heads it has in ${file}, as in {"heads": 12}.`);
  }
  let layers = 1;
  while (mlpWidthAt(layers)) layers++;
  const registers = weights.get(REGISTERS)?.shape[1] ?? 0;
  return {
    ...{ width, mlpWidth, heads, layers, patchSize, imageSize: cells * patchSize, registers },
    finalNorm: weights.has("post_layernorm.weight") || !weights.has("head.layernorm.weight"),
    positions: registers > 0 ? "antialiased" : "bicubic",
    activation: "gelu",
    epsilon: 1e-6,
    classToken: weights.has(CLASS_POSITION) ? "positioned" : "plain",
    layerScale: weights.has("encoder.layers.0.gain1"),
  };
}

/** `name` is what the user called it. Settings lie beside the weights, as `NAME.encoder.json`. */
export async function openStateDict(path: string, name: string): Promise<ImageCheckpoint> {
  const file = join(parse(path).dir, `${parse(path).name}.encoder.json`);
  const settings = existsSync(file) ? await SETTINGS_FORMAT.read(file) : {};
  const backbone = backboneOf(name, await readStateDict(path));
  const used = backbone.filter(([key]) => !BESIDE_ENCODER.test(key));
  const weights = renamed(used, TIMM_NAMES);
  const tower = towerOf(name, weights, settings, file);

  const isEndoVit = /endo[-_ ]?vit/i.test(name.split(/[\\/]/).slice(-2).join("/"));
  const usual = isEndoVit ? ENDOVIT : IMAGENET;
  const { mean = usual.mean, std: deviation = usual.deviation } = settings;
  // Nothing trains a masked autoencoder's class token.
  const isAutoencoder = isEndoVit || backbone.some(([key]) => key.startsWith("decoder"));
  const hasOwnNorm = weights.has("head.layernorm.weight");
  const chosen = settings.pooling ?? (isAutoencoder || hasOwnNorm ? "mean" : "class");
  const pooling: ImageModel["pooling"] = hasOwnNorm && chosen === "mean" ? "normed mean" : chosen;
  const { imageSize, patchSize } = tower;
  const natural = imageSize === DINOV2_SIZE ? dinoSize(patchSize) : { width: imageSize, height: imageSize };
  const { width = natural.width, height = natural.height } = settings;
  if (width % patchSize !== 0 || height % patchSize !== 0)
    throw badCheckpoint(file, `gives the size ${width} by ${height}`, `Use multiples of the patch size, ${patchSize}.`);

  const assumed = [
    !settings.heads && `${tower.heads} heads`,
    !settings.mean && `${isEndoVit ? "EndoViT" : "ImageNet"}'s mean (${mean.join(", ")})`,
    !settings.std && `${isEndoVit ? "EndoViT" : "ImageNet"}'s std (${deviation.join(", ")})`,
    !settings.pooling && `${chosen} pooling`,
  ].filter(Boolean);
  const notice = `${basename(name)} does not say how it is used, so this assumes ${assumed.join(", ")}. If its authors say otherwise, set heads, mean, std or pooling in ${file}.`;
  return {
    model: { tower, pooling, resize: { width, height, filter: "bicubic" }, mean, deviation },
    weights,
    notices: assumed.length > 0 ? [notice] : [],
  };
}
