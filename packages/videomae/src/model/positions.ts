import type { Engine, ParameterSet, Tensor } from "@surgkit/core";
import { gridOf, type ModelConfig } from "./config.js";

/** Gives [tokens, width]. */
export type Positions = (engine: Engine) => Tensor;

/** One-dimensional, over the flat index of a token. No checkpoint holds them. */
export function sinusoids(tokens: number, width: number): Positions {
  let table: Float32Array | undefined;
  const valueAt = (token: number, j: number): number =>
    (j % 2 === 0 ? Math.sin : Math.cos)(token / 10_000 ** ((j - (j % 2)) / width));
  return (engine) => {
    table ??= new Float32Array(tokens * width).map((_, i) => valueAt(Math.floor(i / width), i % width));
    return engine.tensor(table, [tokens, width]);
  };
}

/** An image model's table, repeated for each slice of time, plus a vector for that slice. */
export function learnedPositions(parameters: ParameterSet, config: ModelConfig): Positions {
  const [{ cells, slices }, { width }] = [gridOf(config), config.encoder];
  const space = parameters.declare("space_embeddings", [1, cells, width]);
  const time = parameters.declare("time_embeddings", [slices, 1, width]);
  return () => space.value.add(time.value).reshape([-1, width]);
}
