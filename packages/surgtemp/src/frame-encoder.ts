// The vision tower as an `Encoder` of @surgkit/features, and the ids of what a model makes of frames.
import type { Engine, Tensor } from "@surgkit/core";
import { runStages } from "@surgkit/core/internal";
import type { WeightEntry } from "@surgkit/core/weights";
import type { Encoder } from "@surgkit/features";
import type { Frame } from "@surgkit/video";
import type { Adapter } from "./adapter/read.js";
import { digestWeights } from "./checkpoint/hash.js";
import type { Weights } from "./config.js";
import type { Network } from "./model/network.js";
import { preprocess } from "./preprocess.js";

/** Raise it when the same frame and weights would give other features. */
const VERSION = 2;

/** What a network's values were loaded from. */
interface IdOptions {
  engine: Engine;
  weights: Weights;
  adapter?: Adapter;
  merge?: boolean;
  signal?: AbortSignal;
}

/** Hashes of the weights as they were loaded. */
export interface EncodingIds {
  tower: string;
  /** Also of the projector and the adapter. */
  tokens: string;
}

function weightsUnder(prefix: string, { parameters }: Network, weights: Weights): WeightEntry[] {
  return parameters.entries().flatMap(([name]) => (name.startsWith(prefix) && weights.get(name)) || []);
}

/** An adapter counts only where it changes the tower. */
export function towerId(
  network: Network,
  { engine, weights, adapter, merge = false, signal }: IdOptions,
): Promise<string> {
  const { tower, preprocessing } = network.config;
  const inTower = ([name]: [string, unknown]): boolean => name.startsWith("tower.");
  const scales = [...(adapter?.layers ?? [])].filter(inTower);
  const tuned = [...(adapter?.tensors ?? [])].filter(inTower).map(([, entry]) => entry);
  const about = [VERSION, engine.dtype, tower, preprocessing, ...(scales.length > 0 ? [scales, merge] : [])];
  return digestWeights(about, [...weightsUnder("tower.", network, weights), ...tuned], signal);
}

export async function encodingIds(network: Network, options: IdOptions): Promise<EncodingIds> {
  const { weights, adapter, signal } = options;
  const tower = await towerId(network, options);
  const entries = [...weightsUnder("projector.", network, weights), ...(adapter?.tensors.values() ?? [])];
  return { tower, tokens: await digestWeights([tower, network.config.projector], entries, signal) };
}

export function pixelsOf(network: Network, engine: Engine, frame: Frame): Tensor {
  const { preprocessing } = network.config;
  return engine.tensor(preprocess(frame, preprocessing), [1, preprocessing.size, preprocessing.size, 3]);
}

/** Its features are [patches, the tower's width]. Engines and devices round differently, so each has its own id. */
export function towerEncoder(network: Network, engine: Engine, id: string): Encoder {
  return {
    id: `${id} ${engine.name} ${engine.version} ${engine.device.split(":")[0]!}`,
    frames: 1,
    async encode([frame], { signal }) {
      using pixels = pixelsOf(network, engine, frame!);
      using features = await runStages(pixels, network.encoder.stages, signal);
      return { data: features.toFloat32Array(), shape: features.shape.slice(1) };
    },
  };
}

/** Averages an encoder's [tokens, width] into one vector. */
export function meanPooled(encoder: Encoder): Encoder {
  return {
    ...encoder,
    id: `${encoder.id} mean`,
    async encode(frames, task) {
      const { data, shape } = await encoder.encode(frames, task);
      const [tokens, width] = shape as [number, number];
      const sums = new Float64Array(width);
      for (let i = 0; i < data.length; i++) sums[i % width]! += data[i]!;
      return { data: Float32Array.from(sums, (sum) => sum / tokens), shape: [width] };
    },
  };
}
