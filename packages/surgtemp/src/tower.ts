// The vision tower as an encoder, and the ids of what a model makes of frames.
import type { Engine, Tensor } from "@surgkit/core";
import { runStages } from "@surgkit/core/internal";
import type { WeightEntry } from "@surgkit/core/weights";
import type { Encoder } from "@surgkit/features";
import type { Frame } from "@surgkit/video";
import type { Adapter } from "./adapter/read.js";
import type { Blueprint } from "./blueprint.js";
import { digestWeights } from "./checkpoint/hash.js";
import type { LoadedModel } from "./open.js";
import { preprocess } from "./preprocess.js";

/** Raise it when the same frame and weights would give other features. */
const VERSION = 2;

interface Tuned {
  adapter?: Adapter;
  merge?: boolean;
}

/** Hashes of the weights as they were loaded. */
export interface EncodingIds {
  tower: string;
  /** Also of the projector and the adapter. */
  tokens: string;
}

function weightsUnder(prefix: string, { blueprint, weights }: LoadedModel): WeightEntry[] {
  const names = blueprint.network.parameters.entries().map(([name]) => name);
  return names.flatMap((name) => (name.startsWith(prefix) && weights.get(name)) || []);
}

/** An adapter counts only where it changes the tower. */
export function towerId(
  loaded: LoadedModel,
  { dtype }: Engine,
  { adapter, merge = false }: Tuned,
  signal?: AbortSignal,
): Promise<string> {
  const { network, preprocessing } = loaded.blueprint;
  const inTower = ([name]: [string, unknown]): boolean => name.startsWith("tower.");
  const scales = [...(adapter?.layers ?? [])].filter(inTower);
  const tuned = [...(adapter?.tensors ?? [])].filter(inTower).map(([, entry]) => entry);
  const about = [VERSION, dtype, network.config.tower, preprocessing, ...(scales.length > 0 ? [scales, merge] : [])];
  return digestWeights(about, [...weightsUnder("tower.", loaded), ...tuned], signal);
}

export async function encodingIds(
  loaded: LoadedModel,
  engine: Engine,
  tuned: Tuned,
  signal?: AbortSignal,
): Promise<EncodingIds> {
  const tower = await towerId(loaded, engine, tuned, signal);
  const weights = [...weightsUnder("projector.", loaded), ...(tuned.adapter?.tensors.values() ?? [])];
  return { tower, tokens: await digestWeights([tower, loaded.blueprint.network.config.projector], weights, signal) };
}

export function pixelsOf({ preprocessing }: Blueprint, engine: Engine, frame: Frame): Tensor {
  return engine.tensor(preprocess(frame, preprocessing), [1, preprocessing.size, preprocessing.size, 3]);
}

/** Its features are [patches, the tower's width]. Engines and devices round differently, so each has its own id. */
export function towerEncoder(blueprint: Blueprint, engine: Engine, id: string): Encoder {
  return {
    id: `${id} ${engine.name} ${engine.version} ${engine.device.split(":")[0]!}`,
    frames: 1,
    async encode([frame], { signal }) {
      using pixels = pixelsOf(blueprint, engine, frame!);
      using features = await runStages(pixels, blueprint.network.tower.stages, signal);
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
