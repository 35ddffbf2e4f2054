// The vision tower as an `Encoder` of @surgkit/features, and the ids of what a model makes of frames.
import type { Engine, Tensor } from "@surgkit/core";
import { digestWeights, normalizePixels, runStages } from "@surgkit/core/internal";
import type { WeightEntry } from "@surgkit/core/weights";
import { resizingFirst, type Encoder, type Features } from "@surgkit/features";
import type { Frame } from "@surgkit/video";
import type { Adapter } from "./adapter/read.js";
import type { Weights } from "./config.js";
import type { Network } from "./model/network.js";
import { resizesOf } from "./preprocess.js";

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

/** Of a frame that was read with the resizings of `resizesOf`. */
export function pixelsOf(network: Network, engine: Engine, frame: Frame): Tensor {
  const { preprocessing } = network.config;
  return engine.tensor(normalizePixels(frame.data, preprocessing), [1, preprocessing.size, preprocessing.size, 3]);
}

/** Averages [tokens, width] into one vector. */
function meanOf({ data, shape }: Features): Features {
  const [tokens, width] = shape as [number, number];
  const sums = new Float64Array(width);
  for (let i = 0; i < data.length; i++) sums[i % width]! += data[i]!;
  return { data: Float32Array.from(sums, (sum) => sum / tokens), shape: [width] };
}

interface TowerOptions {
  isPooled?: boolean;
  /** Runs each frame's work once the model is free. */
  inTurn?: (signal: AbortSignal | undefined, work: () => Promise<Features>) => Promise<Features>;
}

/**
 * Its features are [patches, the tower's width], or their mean. Engines and devices round differently, so each has its
 * own id.
 */
export function towerEncoder(network: Network, engine: Engine, id: string, options: TowerOptions = {}): Encoder {
  const { isPooled = false } = options;
  const inTurn = options.inTurn ?? ((_, work) => work());
  async function encode(frame: Frame, signal: AbortSignal | undefined): Promise<Features> {
    using pixels = pixelsOf(network, engine, frame);
    using output = await runStages(pixels, network.encoder.stages, signal);
    const features = { data: output.toFloat32Array(), shape: output.shape.slice(1) };
    return isPooled ? meanOf(features) : features;
  }
  return {
    id: `${id} ${engine.name} ${engine.version} ${engine.device.split(":")[0]!}${isPooled ? " mean" : ""}`,
    frames: 1,
    encode: resizingFirst(resizesOf(network.config.preprocessing), ([frame], { signal }) =>
      inTurn(signal, () => encode(frame!, signal)),
    ),
  };
}
