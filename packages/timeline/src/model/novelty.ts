// Finds footage that is unlike the training footage, by its Mahalanobis distance to the nearest class (Lee et al., 2018).
import { linear } from "@surgkit/core";
import type { Track } from "@surgkit/features";
import { overTrack, upload, type Compute, type Weights } from "./weights.js";

/**
 * Single frames are often odd, from smoke or a smeared lens, so distances are taken as medians over this many steps. A short
 * stretch must be far from the training footage to be unknown, and a long one only somewhat, as another procedure is.
 */
export const WINDOWS = [15, 301];

export interface Novelty {
  /** `input.weight` and `input.bias` whiten a vector, and `means` are the classes' after that. */
  weights: Weights;
  /** For each of `WINDOWS`, the distance past which footage is unknown. */
  limits: number[];
}

export async function distancesOf(
  weights: Weights,
  track: Pick<Track, "vectors" | "width">,
  compute: Compute,
): Promise<Float32Array> {
  using weight = upload(compute.engine, weights["input.weight"]!);
  using bias = upload(compute.engine, weights["input.bias"]!);
  using means = upload(compute.engine, weights.means!);
  return await overTrack(track, { before: 0, after: 0 }, compute, (x) => {
    const whitened = linear(x, weight, { bias });
    const nearest = linear(whitened, means).mul(2).sub(means.square().sum(1)).max(1);
    return whitened.square().sum(1).sub(nearest).maximum(0).div(bias.size).sqrt();
  });
}

/** Of the `size` values around each or, if `causal`, up to it. Near an end, a window that looks ahead is shifted to fit. */
export function runningMedians(values: Float32Array, size: number, causal: boolean): Float32Array {
  const window: number[] = [];
  const placeOf = (value: number): number => window.findLastIndex((other) => other < value) + 1;
  let end = 0;
  return values.map((_, i) => {
    for (
      const wanted = causal ? i + 1 : Math.min(values.length, Math.max(size, i + 1 + (size >> 1)));
      end < wanted;
      end++
    ) {
      window.splice(placeOf(values[end]!), 0, values[end]!);
      if (end >= size) window.splice(placeOf(values[end - size]!), 1);
    }
    return window[(window.length - 1) >> 1]!;
  });
}

/** For each step. */
export async function findUnknown(
  { weights, limits }: Novelty,
  track: Track,
  causal: boolean,
  compute: Compute,
): Promise<boolean[]> {
  const distances = await distancesOf(weights, track, compute);
  const medians = WINDOWS.map((size) => runningMedians(distances, size, causal));
  return Array.from(distances, (_, step) => medians.some((own, scale) => own[step]! > limits[scale]!));
}
