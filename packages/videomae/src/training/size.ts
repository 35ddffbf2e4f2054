// How much memory and arithmetic a run takes, from the model's shapes alone.
import type { FloatType } from "@surgkit/core";
import { BYTES_PER_ELEMENT } from "@surgkit/core/experimental";
import { parameterCount } from "@surgkit/core/internal";
import type { TrainingSize } from "@surgkit/core/training";
import { gridOf, type Stack } from "../model/config.js";
import { partOf, type Network } from "../model/network.js";

export interface Workload {
  /** How many views pass through the encoder, and how many of them together. */
  views: number;
  atOnce: number;
  frozen: boolean;
  checkpointing: boolean;
  /** Of each frame's patches, in pretraining. */
  hiddenCells?: number;
}

export function trainingSize({ config, parameters }: Network, dtype: FloatType, workload: Workload): TrainingSize {
  const { views, atOnce, frozen, checkpointing, hiddenCells } = workload;
  const { tokens, slices, values } = gridOf(config);
  const bytes = BYTES_PER_ELEMENT[dtype];
  const stacks: [Stack, tokens: number][] = [[config.encoder, tokens - slices * (hiddenCells ?? 0)]];
  if (hiddenCells !== undefined) stacks.push([config.decoder, tokens]);
  const total = (of: (stack: Stack, length: number) => number): number =>
    stacks.reduce((sum, [stack, length]) => sum + length * of(stack, length), 0);

  const forward = total(
    ({ width, mlpWidth, layers }, length) => layers * width * (8 * width + 4 * mlpWidth + 4 * length),
  );
  const activations = total(({ width, mlpWidth, layers }) => {
    const block = bytes * (10 * width + 2 * mlpWidth);
    return frozen ? block : checkpointing ? layers * width * bytes + 2 * block : (layers + 1) * block;
  });
  // Pixels are held in float32 as frames, tubelets, targets and errors, and as bytes in the batches that load ahead.
  const pixels = tokens * values * (6 * 4 + 3);
  const trainedWeights = parameterCount(parameters.entries().filter(([name]) => !frozen || partOf(name) === "head"));
  return {
    frozenWeights: parameterCount(parameters.entries()) - trainedWeights,
    trainedWeights,
    activationBytes: atOnce * (activations + pixels),
    flops: views * forward * (frozen ? 1 : checkpointing ? 4 : 3),
  };
}
