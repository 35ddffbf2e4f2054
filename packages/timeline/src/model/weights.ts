// A timeline model's weights are small, so they are plain data between uses, and need no disposal.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { TaskOptions } from "@surgkit/base";
import { scope, type Engine, type Tensor } from "@surgkit/core";
import type { Features, Track } from "@surgkit/features";

export type Weights = Record<string, Features>;

export interface Compute extends TaskOptions {
  engine: Engine;
}

/** Always float32, since the work is small and probabilities should not depend on the processor. */
export const upload = (engine: Engine, { data, shape }: Features): Tensor => engine.tensor(data, shape, "float32");

export const download = (tensor: Tensor): Features => ({ data: tensor.toFloat32Array(), shape: [...tensor.shape] });

/** Serves the event loop, where a job can be stopped. */
export async function pause({ signal }: TaskOptions): Promise<void> {
  await nextTurn();
  signal?.throwIfAborted();
}

/** How many steps before and after one its result depends on. */
export interface Reach {
  before: number;
  after: number;
}

/**
 * Runs `forward`, from [steps, width] to [steps, outputs], over a track of any length. Where nothing looks ahead, all
 * blocks have one shape, so that later steps cannot change even the rounding of earlier ones.
 */
export async function overTrack(
  { vectors, width }: Pick<Track, "vectors" | "width">,
  { before, after }: Reach,
  compute: Compute,
  forward: (x: Tensor) => Tensor,
): Promise<Float32Array> {
  const [steps, size] = [vectors.length / width, Math.max(256, 2 * (before + after))];
  let results = new Float32Array(0);
  for (let start = 0; start < steps; start += size) {
    await pause(compute);
    const [first, end] = [Math.max(0, start - before), Math.min(steps, start + size)];
    const rows = after === 0 ? start + size - first : Math.min(steps, end + after) - first;
    const data = new Float32Array(rows * width);
    data.set(vectors.subarray(first * width, (first + rows) * width));
    const block = scope(() => {
      const output = forward(upload(compute.engine, { data, shape: [rows, width] }));
      return output.slice(0, start - first, end - first).toFloat32Array();
    });
    const outputs = block.length / (end - start);
    if (start === 0) results = new Float32Array(steps * outputs);
    results.set(block, start * outputs);
  }
  return results;
}
