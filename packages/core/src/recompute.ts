import { customGrad, isTracked, withValues } from "./gradients.js";
import type { Parameter } from "./parameter.js";
import { scope } from "./scope.js";
import type { Tensor } from "./tensor.js";

/**
 * Activation checkpointing: `forward(inputs)`, of which nothing is kept for the backward pass, where it runs again.
 * `parameters` lists the weights that it reads; frozen ones may be among them. It must give the same result both
 * times, as it does when its random draws are keyed by step and sample.
 */
export function checkpoint(
  forward: (inputs: Tensor[]) => Tensor,
  inputs: readonly Tensor[],
  parameters: readonly Parameter[] = [],
): Tensor {
  const trained = parameters.filter(({ value }) => isTracked(value));
  const all = [...inputs, ...trained.map(({ value }) => value)];
  const tracked = all.map(isTracked);
  const run = (values: Tensor[]): Tensor =>
    withValues(trained, values.slice(inputs.length), () => scope(() => forward(values.slice(0, inputs.length))));

  const [output] = customGrad(all, (values) => ({
    outputs: [run(values)],
    backward([upstream]) {
      const { autograd } = upstream!.engine.backend;
      const leaves = values.map((value, i) => (tracked[i] ? value.derive(autograd.track(value.handle)) : value));
      const wanted = leaves.filter((_, i) => tracked[i]).map(({ handle }) => handle);
      const product = scope(() => run(leaves).mul(upstream!).sum());
      const found = isTracked(product) ? autograd.backward(product.handle, wanted) : [];
      return leaves.map((leaf, i) => {
        const gradient = tracked[i] ? found.shift() : undefined;
        return gradient === undefined ? undefined : leaf.derive(gradient);
      });
    },
  }));
  return output!;
}
