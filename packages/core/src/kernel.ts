import { invalidArgument } from "@surgkit/base/internal";
import type { Kernel, TensorSpec } from "./backend.js";
import { checkShape } from "./shape.js";
import type { Tensor } from "./tensor.js";

/**
 * Passes `inputs` and new, uninitialised outputs to a native kernel, and returns the outputs. The kernel must not
 * change its inputs. No gradient flows through it: give it one with `customGrad`.
 */
export function runKernel(
  { inputs, outputs }: { inputs: readonly Tensor[]; outputs: readonly TensorSpec[] },
  kernel: Kernel,
): Tensor[] {
  const [first] = inputs;
  if (!first || inputs.some((input) => input.engine !== first.engine)) {
    throw invalidArgument("runKernel: needs at least one input, and all inputs from one engine.");
  }
  for (const { shape, dtype } of outputs) {
    checkShape("runKernel", shape);
    first.engine.checkType(dtype);
  }
  const inputHandles = inputs.map((input) => input.handle);
  const handles = first.engine.backend.runKernel(inputHandles, outputs, kernel);
  return outputs.map(({ shape, dtype }, i) => first.derive(handles[i], [...shape], dtype));
}
