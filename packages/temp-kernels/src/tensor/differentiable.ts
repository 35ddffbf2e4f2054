// Gives the kernels their gradients. `customGrad` takes and returns flat lists, which these functions name.
import { customGrad, scope, type Tensor } from "@surgkit/core";
import type { Selection } from "../addon.js";
import { Kernels, type FusedInputs, type Scores } from "../kernels.js";
import type { Settings } from "../options.js";
import { tensorRunner } from "./runner.js";

export const kernels = new Kernels(tensorRunner);

export function fused(
  { visual, text, grid, frame }: FusedInputs<Tensor>,
  settings: Settings,
): Record<"memory" | "frameScores", Tensor> & Selection {
  let selection: Selection = { selected: [], ranks: [] };
  const [memory, frameScores] = customGrad([visual, text, grid, frame], ([x, t, grid, frame]) => {
    const inputs = { visual: x!, text: t!, grid: grid!, frame: frame! };
    const saved = kernels.temp(inputs, settings);
    // Copied, because the backward pass must not see what a caller does to the list.
    selection = { selected: [...saved.selected], ranks: saved.ranks };
    return {
      outputs: [saved.memory, saved.frameScores],
      backward([memory, frameScores]) {
        const gradients = kernels.tempBackward(inputs, saved, { memory: memory!, frameScores }, settings);
        return [gradients.visual, gradients.text, gradients.grid, gradients.frame];
      },
    };
  });
  return { memory: memory!, frameScores: frameScores!, ...selection };
}

export function similarity({ visual, text }: FusedInputs<Tensor>): Scores<Tensor> {
  const [patchScores, frameScores] = customGrad([visual, text], ([x, t]) => {
    const inputs = { visual: x!, text: t! };
    const scores = kernels.similarity(inputs);
    return {
      outputs: [scores.patchScores, scores.frameScores],
      backward([patchScores, frameScores]) {
        const gradients = kernels.similarityBackward(inputs, { patchScores, frameScores });
        return [gradients.visual, gradients.text];
      },
    };
  });
  return { patchScores: patchScores!, frameScores: frameScores! };
}

/** Lays out `settings.frames`. */
export function pyramid(
  { visual, grid, frame }: FusedInputs<Tensor>,
  scores: Scores<Tensor>,
  settings: Settings,
): Tensor {
  const all = [visual, scores.patchScores, scores.frameScores, grid, frame];
  const [memory] = customGrad(all, ([x, patchScores, frameScores, grid, frame]) => {
    const inputs = { visual: x!, patchScores: patchScores!, frameScores: frameScores!, grid: grid!, frame: frame! };
    return {
      outputs: [kernels.pyramid(inputs, settings)],
      backward: ([upstream]) =>
        scope(() => {
          const gradients = kernels.pyramidBackward(inputs, upstream!, settings);
          const byFrame = settings.straightThrough
            ? gradients.frameScores.add(kernels.topKBackward(inputs.frameScores, gradients.gates, settings))
            : gradients.frameScores;
          return [gradients.visual, gradients.patchScores, byFrame, gradients.grid, gradients.frame];
        }),
    };
  });
  return memory!;
}
