import { scope } from "./scope.js";
import type { Tensor } from "./tensor.js";

type Resampling = "bilinear" | "bicubic" | "antialiased" | "average" | "bucket";

/** The cubic convolution kernel with PyTorch's coefficient, -0.75. */
function cubic(distance: number): number {
  const d = Math.abs(distance);
  return d <= 1 ? (1.25 * d - 2.25) * d * d + 1 : ((-0.75 * d + 3.75) * d - 6) * d + 3;
}

/** PyTorch's bicubic with `antialias`, which is Pillow's: the coefficient is -0.5, and the kernel widens to shrink. */
function antialiased(centre: number, from: number, widening: number): [cell: number, weight: number][] {
  const weights = Array.from({ length: from }, (_, cell) => {
    const d = Math.abs(cell - centre) / widening;
    return d <= 1 ? (1.5 * d - 2.5) * d * d + 1 : d < 2 ? ((-0.5 * d + 2.5) * d - 4) * d + 2 : 0;
  });
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  return weights.map((weight, cell) => [cell, weight / total]);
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
    case "antialiased":
      return antialiased(centre, from, Math.max(1, from / to));
    case "average":
      return [2 * i, 2 * i + 1].map((cell) => [cell, 0.5]);
    case "bucket":
      return [[Math.floor((i * from) / to), 1]];
  }
}

/** Resamples square grids, [batch, side, side, width], to `side` cells each way, or to rows and columns. Accumulates in float32. */
export function resampleGrid(
  grids: Tensor,
  side: number | readonly [rows: number, columns: number],
  method: Resampling,
): Tensor {
  const [batch, from, , width] = grids.shape as [number, number, number, number];
  const [rows, columns] = typeof side === "number" ? [side, side] : side;
  function matrixTo(cells: number): Tensor {
    const weights = new Float32Array(cells * from);
    for (let i = 0; i < cells; i++) {
      for (const [cell, weight] of taps(method, i, from, cells))
        weights[i * from + Math.min(Math.max(cell, 0), from - 1)]! += weight;
    }
    return grids.engine.tensor(weights, [cells, from], "float32");
  }
  return scope(() => {
    const down = matrixTo(rows).matmul(grids.to("float32").reshape([batch, from, from * width]));
    return matrixTo(columns)
      .matmul(down.reshape([batch, rows, from, width]))
      .to(grids.dtype);
  });
}
