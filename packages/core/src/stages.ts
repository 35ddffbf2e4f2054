import { setImmediate as nextTurn } from "node:timers/promises";
import { scope } from "./scope.js";
import type { Tensor } from "./tensor.js";

/** One block of a model. */
export type Stage = (x: Tensor) => Tensor;

/** Runs `stages` in turn, and frees what each made. */
export function chain(input: Tensor, stages: readonly Stage[]): Tensor {
  let current = input.alias();
  for (const stage of stages) {
    using previous = current;
    current = scope(() => stage(previous));
  }
  return current;
}

/** Runs `stages` in turn. Between them it frees what they made, serves the event loop and looks at `signal`. */
export async function runStages(input: Tensor, stages: readonly Stage[], signal?: AbortSignal): Promise<Tensor> {
  let current = input.alias();
  for (const stage of stages) {
    using previous = current;
    await nextTurn();
    signal?.throwIfAborted();
    current = scope(() => stage(previous));
  }
  return current;
}
