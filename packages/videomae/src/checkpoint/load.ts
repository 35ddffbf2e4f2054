import type { TaskOptions } from "@surgkit/base";
import { Parameter, scope, type Engine } from "@surgkit/core";
import { loadParameters } from "@surgkit/core/weights";
import { gridOf } from "../model/config.js";
import { freshWeight } from "../model/initialise.js";
import { Network, partOf } from "../model/network.js";
import { hasDecoder, type ModelSource } from "./source.js";

const EMBEDDINGS = "videomae.embeddings";
const KERNEL = `${EMBEDDINGS}.patch_embeddings.projection.weight`;
const FINAL_NORM = "videomae.layernorm.";

/** `pretrain` needs a decoder, and `classes` a new head. Without either, the model is taken as it is, less any decoder. */
export type NetworkPurpose = { pretrain: true } | { classes: number } | Record<string, never>;

/** Declares the network, with no weight loaded. */
export function declareNetwork(source: ModelSource, purpose: NetworkPurpose): Network {
  const { config, classes } = source;
  if ("pretrain" in purpose) {
    return new Network({ ...config, finalNorm: config.finalNorm || !hasDecoder(source) }, { decoder: true });
  }
  // VideoMAE pools its tokens without the encoder's norm. An image model's raw tokens have outliers that would swamp the mean.
  const finalNorm = config.positions === "learned";
  const count = "classes" in purpose ? purpose.classes : classes?.names.length;
  return new Network({ ...config, finalNorm }, { classes: count });
}

/** A still clip then gives the image model's tokens in every slice of time, but for its class token. */
function inflate(weights: ReadonlyMap<string, Parameter>, kernel: Parameter, positions: Parameter): void {
  const tubelets = weights.get(KERNEL)!;
  const [{ shape }, frames] = [tubelets, tubelets.shape[2]!];
  scope(() => {
    // Multiplied, because a broadcast view would be copied again at every use.
    const shares = kernel.value.engine.full([frames, 1, 1], 1 / frames);
    tubelets.assign(kernel.value.reshape(shape.with(2, 1)).mul(shares));
    weights.get(`${EMBEDDINGS}.space_embeddings`)!.assign(positions.value.slice(1, 1));
  });
}

/** Loads what `source` has for this purpose, and starts the rest afresh. Any other weight that is absent is an error. */
export async function loadNetwork(
  source: ModelSource,
  purpose: NetworkPurpose,
  { engine, seed = 0, signal, onProgress }: TaskOptions & { engine: Engine; seed?: number },
): Promise<Network> {
  const network = declareNetwork(source, purpose);
  const weights = new Map(network.parameters.entries());
  const isFresh = (name: string): boolean =>
    source.kind === "random" ||
    { decoder: !hasDecoder(source), head: "classes" in purpose, encoder: false }[partOf(name)] ||
    (name.startsWith(FINAL_NORM) && !source.config.finalNorm) ||
    (source.kind === "image" && name.endsWith("time_embeddings"));
  const parts = new Set([...weights.keys()].map(partOf));
  const isUnused = (name: string): boolean =>
    !parts.has(partOf(name)) || isFresh(name) || (name.startsWith(FINAL_NORM) && !network.config.finalNorm);

  const stored = new Map([...weights].filter(([name]) => !isFresh(name)));
  using imageKernel = new Parameter(weights.get(KERNEL)!.shape.toSpliced(2, 1));
  using imagePositions = new Parameter([1, 1 + gridOf(network.config).cells, network.config.encoder.width]);
  if (source.kind === "image") {
    stored.set(KERNEL, imageKernel).set(`${EMBEDDINGS}.position_embeddings`, imagePositions);
    stored.delete(`${EMBEDDINGS}.space_embeddings`);
  }
  try {
    const entries = new Map([...source.entries].filter(([name]) => !isUnused(name)));
    await loadParameters({ entries: () => [...stored] }, entries, { engine, source: source.name, signal, onProgress });
    if (source.kind === "image") inflate(weights, imageKernel, imagePositions);
    for (const [name, parameter] of weights) {
      if (isFresh(name)) scope(() => parameter.assign(freshWeight(engine, name, parameter.shape, seed)));
    }
    return network;
  } catch (error) {
    network.dispose();
    throw error;
  }
}
