import type { Tensor } from "@surgkit/core";
import { runKernel } from "@surgkit/core/experimental";
import { callAddon, type Selection } from "../addon.js";
import type { Runner, Spec } from "../kernels.js";

function zip<T>(names: readonly string[], values: readonly T[]): Record<string, T> {
  return Object.fromEntries(names.map((name, i) => [name, values[i]!]));
}

/** Runs the kernels on memory and threads that the tensors' engine lends. */
export const tensorRunner: Runner<Tensor> = (kernel, named, specs, settings) => {
  const inputNames = Object.keys(named).filter((name) => named[name] !== undefined);
  const outputNames = Object.keys(specs);
  const given = inputNames.map((name) => named[name]!);
  const wanted = Object.values<Spec>(specs).map(({ shape, dtype }) => ({ shape, dtype }));
  let selection: Selection = { selected: [], ranks: [] };
  const made = runKernel({ inputs: given, outputs: wanted }, (context, inputs, outputs) => {
    const call = { kernel, inputs: zip(inputNames, inputs), outputs: zip(outputNames, outputs), settings, context };
    // An engine that lends no context passes host memory, whatever its own device.
    selection = callAddon(call, context ? given[0]!.engine.device : "cpu");
  });
  return { ...(zip(outputNames, made) as Record<keyof typeof specs, Tensor>), ...selection };
};
