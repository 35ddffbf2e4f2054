import { scope, type Tensor } from "@surgkit/core";

type Resampling = "bilinear" | "bicubic" | "average" | "bucket";

/** The cubic convolution kernel with PyTorch's coefficient, -0.75. */
function cubic(distance: number): number {
  const d = Math.abs(distance);
  return d <= 1 ? (1.25 * d - 2.25) * d * d + 1 : ((-0.75 * d + 3.75) * d - 6) * d + 3;
}

/** The source cells of output cell `i`, with their weights. Interpolation is PyTorch's, without aligned corners. */
function taps(method: Resampling, i: number, from: number, to: number): [cell: number, weight: number][] {
  const centre = ((i + 0.5) * from) / to - 0.5;
  const left = Math.floor(centre);
  switch (method) {
    case "bilinear":
      return [left, left + 1].map((cell) => [cell, 1 - Math.abs(centre - cell)]);
    case "bicubic":
      return [left - 1, left, left + 1, left + 2].map((cell) => [cell, cubic(centre - cell)]);
    case "average":
      return [2 * i, 2 * i + 1].map((cell) => [cell, 0.5]);
    case "bucket":
      return [[Math.floor((i * from) / to), 1]];
  }
}

/** Resamples square grids, [batch, side, side, width], to `side` cells each way. Accumulates in float32. */
export function resampleGrid(grids: Tensor, side: number, method: Resampling): Tensor {
  const [batch, from, , width] = grids.shape as [number, number, number, number];
  const weights = new Float32Array(side * from);
  for (let i = 0; i < side; i++) {
    for (const [cell, weight] of taps(method, i, from, side)) {
      weights[i * from + Math.min(Math.max(cell, 0), from - 1)]! += weight;
    }
  }
  return scope(() => {
    const matrix = grids.engine.tensor(weights, [side, from], "float32");
    const rows = matrix.matmul(grids.to("float32").reshape([batch, from, from * width]));
    return matrix.matmul(rows.reshape([batch, side, from, width])).to(grids.dtype);
  });
}
