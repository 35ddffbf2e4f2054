import type { Tensor } from "@surgkit/core";
import { runKernel } from "@surgkit/core/experimental";
import { callAddon, type Selection } from "../addon.js";
import type { Runner, Spec } from "../kernels.js";

/** Runs the kernels on memory and threads that the tensors' engine lends. */
export const tensorRunner: Runner<Tensor> = (kernel, named, specs, settings) => {
  const given = Object.entries(named).filter((entry): entry is [string, Tensor] => entry[1] !== undefined);
  const inputs = given.map(([, tensor]) => tensor);
  const outputNames = Object.keys(specs);
  const names = [...given.map(([name]) => name), ...outputNames];
  let selection: Selection = { selected: [], ranks: [] };
  const outputs = runKernel({ inputs, outputs: Object.values<Spec>(specs) }, (context, ...lent) => {
    const tensors = Object.fromEntries(lent.flat().map((tensor, i) => [names[i]!, tensor]));
    selection = callAddon({ kernel, tensors, settings, context }, inputs[0]!.engine.device);
  });
  const made = Object.fromEntries(outputNames.map((name, i) => [name, outputs[i]]));
  return { ...(made as Record<keyof typeof specs, Tensor>), ...selection };
};
