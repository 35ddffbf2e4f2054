// From the tower's features to visual tokens (equations 3 to 6).
// Axes: B frames, G patches per side, V the tower's width, H tokens per side, D the language model's width.
import { Linear, type ParameterSet, type Tensor } from "@surgkit/core";
import { resampleGrid } from "@surgkit/core/internal";

export type ProjectorConfig =
  { kind: "mlp"; pooling: "bilinear" | "average"; bias: boolean } | { kind: "pixel-shuffle"; factor: number };

export interface Projector {
  tokensPerSide(patchesPerSide: number): number;
  /** [B, G, G, V] to [B, H, H, D]. */
  forward(features: Tensor): Tensor;
}

/** LLaVA's: two layers around an exact GELU, then pooling with a stride of 2. */
function mlpProjector(first: Linear, second: Linear, pooling: "bilinear" | "average"): Projector {
  const tokensPerSide = (side: number): number => (pooling === "bilinear" ? Math.ceil(side / 2) : Math.floor(side / 2));
  return {
    tokensPerSide,
    // Pooling weights sum to 1, so pooling before the last layer gives the same tokens for a quarter of its work.
    forward: (features) =>
      second.forward(resampleGrid(first.forward(features, "gelu"), tokensPerSide(features.shape[1]!), pooling)),
  };
}

/** SmolVLM's: each square of `factor` by `factor` patches, row by row, is joined into one token. */
function pixelShuffleProjector(projection: Linear, factor: number): Projector {
  return {
    tokensPerSide: (side) => side / factor,
    forward(features) {
      const [batch, side] = [features.shape[0]!, features.shape[1]! / factor];
      const squares = features.reshape([batch * side, factor, side, -1]).transpose(1, 2);
      return projection.forward(squares.reshape([batch, side, side, -1]));
    },
  };
}

export function createProjector(
  parameters: ParameterSet,
  config: ProjectorConfig,
  from: number,
  to: number,
): Projector {
  if (config.kind === "pixel-shuffle") {
    const projection = new Linear(parameters.under("proj"), from * config.factor ** 2, to, { bias: false });
    return pixelShuffleProjector(projection, config.factor);
  }
  const first = new Linear(parameters.under("linear_1"), from, to, { bias: config.bias });
  const second = new Linear(parameters.under("linear_2"), to, to, { bias: config.bias });
  return mlpProjector(first, second, config.pooling);
}
