import { invalidArgument } from "@surgkit/base/internal";
import type { Autograd } from "./backend.js";
import type { Parameter } from "./parameter.js";
import { collectInto, scope } from "./scope.js";
import { expectShape, formatShape } from "./shape.js";
import { checkAlike, type Tensor } from "./tensor.js";

/** What custom gradients may still need, while a `valueAndGrad` runs. */
let retained: Set<Tensor> | undefined;

function autogradOf(tensor: Tensor): Autograd<unknown> {
  return tensor.engine.backend.autograd;
}

export function isTracked(tensor: Tensor): boolean {
  return autogradOf(tensor).isTracked(tensor.handle);
}

/** Runs `work` while `parameters` hold `values`, which stay the caller's. */
export function withValues<T>(parameters: readonly Parameter[], values: readonly Tensor[], work: () => T): T {
  const originals = parameters.map((parameter, i) => parameter.swap(values[i]));
  try {
    return work();
  } finally {
    parameters.forEach((parameter, i) => parameter.swap(originals[i]));
  }
}

/** Runs `loss`, which returns one number, and differentiates it. Unused parameters get a gradient of zeros. */
export function valueAndGrad(
  loss: () => Tensor,
  parameters: readonly Parameter[],
): { value: Tensor; gradients: Tensor[] } {
  if (retained) throw invalidArgument("valueAndGrad: calls cannot nest, because gradients are first-order.");
  const originals = parameters.map((parameter) => parameter.value);
  if (new Set(parameters).size !== parameters.length)
    throw invalidArgument("valueAndGrad: a parameter is listed twice.");
  const kept = (retained = new Set());
  try {
    return scope(() => {
      const leaves = originals.map((value) => value.derive(autogradOf(value).track(value.handle)));
      parameters.forEach((parameter, i) => parameter.swap(leaves[i]));
      const value = scope(loss);
      if (value.size !== 1) {
        throw invalidArgument(`valueAndGrad: the loss must be one number, not ${formatShape(value.shape)}.`);
      }
      const handles = leaves.map((leaf) => leaf.handle);
      const found = isTracked(value) ? autogradOf(value).backward(value.handle, handles) : [];
      const gradients = leaves.map((leaf, i) =>
        found[i] === undefined ? leaf.engine.zeros(leaf.shape, leaf.dtype) : leaf.derive(found[i]),
      );
      return { value: value.detach(), gradients };
    });
  } finally {
    parameters.forEach((parameter, i) => parameter.swap(originals[i])?.dispose());
    for (const autograd of new Set(originals.map(autogradOf))) autograd.reset();
    for (const tensor of kept) tensor.dispose();
    retained = undefined;
  }
}

export interface Differentiable {
  outputs: readonly Tensor[];
  /** From one gradient per output, zeros where it was unused, to one per input, or undefined for none. */
  backward: (upstream: Tensor[]) => readonly (Tensor | undefined)[];
}

/**
 * An operation with a gradient of your own. `forward` gets untracked aliases of `inputs`. Those, and the tensors that
 * it creates, stay alive for `backward` to use; put what `backward` does not need in a `scope`.
 */
export function customGrad(inputs: readonly Tensor[], forward: (inputs: Tensor[]) => Differentiable): Tensor[] {
  const run = (): Differentiable => {
    const result = forward(inputs.map((input) => input.detach()));
    if (result.outputs.some(isTracked)) {
      throw invalidArgument("customGrad: forward used a tensor that needs a gradient. Pass it as one of the inputs.");
    }
    return result;
  };
  const tracked = inputs.find(isTracked);
  if (!retained || !tracked) return scope(() => run().outputs.map((output) => output.alias()));

  const { outputs, backward } = collectInto(retained, run);
  const handles = autogradOf(tracked).attach(
    inputs.map((input) => input.handle),
    outputs.map((output) => output.handle),
    (upstream) =>
      scope(() => {
        const { backend } = tracked.engine;
        const gradients = backward(outputs.map((output, i) => output.derive(backend.alias(upstream[i]))));
        checkGradients(inputs, gradients);
        return gradients.map((gradient) => gradient && backend.alias(gradient.handle));
      }),
  );
  return outputs.map((output, i) => output.derive(handles[i]));
}

function checkGradients(inputs: readonly Tensor[], gradients: readonly (Tensor | undefined)[]): void {
  if (gradients.length !== inputs.length) {
    throw invalidArgument(`customGrad: backward gave ${gradients.length} gradients for ${inputs.length} inputs.`);
  }
  gradients.forEach((gradient, i) => {
    if (!gradient) return;
    expectShape("customGrad", `gradient ${i}`, gradient.shape, inputs[i]!.shape);
    checkAlike("customGrad", inputs[i]!, [gradient]);
  });
}
