// Gives the kernels their gradients. `customGrad` takes and returns flat lists, which these functions name.
import { customGrad, scope, type Tensor } from "@surgkit/core";
import type { Selection } from "../addon.js";
import { Kernels, type FusedInputs } from "../kernels.js";
import type { Settings } from "../options.js";
import { tensorRunner } from "./runner.js";

export const kernels = new Kernels(tensorRunner);

type Scores = Record<"patchScores" | "frameScores", Tensor>;

export function fused(
  { visual, text, separators }: FusedInputs<Tensor>,
  settings: Settings,
): Record<"memory" | "frameScores", Tensor> & Selection {
  let selection: Selection = { selected: [], ranks: [] };
  const [memory, frameScores] = customGrad([visual, text, separators.grid, separators.frame], ([x, t, grid, frame]) => {
    const inputs = { visual: x!, text: t!, separators: { grid: grid!, frame: frame! } };
    const saved = kernels.temp(inputs, settings);
    // Copied, because the backward pass must not see what a caller does to the list.
    selection = { selected: [...saved.selected], ranks: saved.ranks };
    return {
      outputs: [saved.memory, saved.frameScores],
      backward([memory, frameScores]) {
        const gradients = kernels.tempBackward(inputs, saved, { memory: memory!, frameScores }, settings);
        return [gradients.visual, gradients.text, gradients.separators.grid, gradients.separators.frame];
      },
    };
  });
  return { memory: memory!, frameScores: frameScores!, ...selection };
}

export function similarity({ visual, text }: FusedInputs<Tensor>): Scores {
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
export function pyramid({ visual, separators }: FusedInputs<Tensor>, scores: Scores, settings: Settings): Tensor {
  const all = [visual, scores.patchScores, scores.frameScores, separators.grid, separators.frame];
  const [memory] = customGrad(all, ([x, patchScores, frameScores, grid, frame]) => {
    const inputs = {
      visual: x!,
      patchScores: patchScores!,
      frameScores: frameScores!,
      separators: { grid: grid!, frame: frame! },
    };
    return {
      outputs: [kernels.pyramid(inputs, settings)],
      backward: ([upstream]) =>
        scope(() => {
          const gradients = kernels.pyramidBackward(inputs, upstream!, settings);
          const byFrame = settings.straightThrough
            ? gradients.frameScores.add(kernels.topKBackward(inputs.frameScores, gradients.gates, settings))
            : gradients.frameScores;
          const { grid, frame } = gradients.separators;
          return [gradients.visual, gradients.patchScores, byFrame, grid, frame];
        }),
    };
  });
  return memory!;
}
