// Each kernel's definition in plain tensor operations. It builds the patch-by-token tensor that the kernels avoid.
import { randomUniform } from "@surgkit/base/internal";
import { concat, type Tensor } from "@surgkit/core";
import type { Noise, TempInputs, TempOptions, TempResult } from "../../src/tensor/index.js";

function unit(vectors: Tensor): Tensor {
  const wide = vectors.to("float32");
  return wide.div(wide.square().sum(-1, { keepAxes: true }).maximum(1e-24).sqrt());
}

/** Equations 7-8. */
export function patchScoresOf(visual: Tensor, text: Tensor): Tensor {
  return unit(visual).matmul(unit(text).transpose()).mean(-1);
}

/** The argument of equation 10's softmax. */
function logitsOf(scores: Tensor, noise: Noise | undefined): Tensor {
  if (!noise) return scores;
  const draws = randomUniform({ ...noise, purpose: "temp noise" }, scores.size).map((u) => -Math.log(-Math.log(u)));
  const gumbel = scores.engine.tensor(draws, scores.shape, "float32");
  if (noise.form === "paper") return scores.add(gumbel).div(noise.temperature);
  const centred = scores.sub(scores.mean());
  return centred.div(centred.square().mean().add(1e-12).sqrt()).div(noise.temperature).add(gumbel);
}

/** Equation 11. */
function topK(logits: number[], count: number): Pick<TempResult, "selected" | "ranks"> {
  const best = [...logits.keys()].sort((a, b) => logits[b]! - logits[a]!).slice(0, count);
  const selected = best.toSorted((a, b) => a - b);
  return { selected, ranks: selected.map((frame) => best.indexOf(frame) + 1) };
}

/** Equations 12-19. `gates` has a factor for each frame. */
function pyramid(
  { visual, separators }: TempInputs,
  patchScores: Tensor,
  gates: Tensor,
  selected: number[],
  rescale: boolean,
): Tensor {
  const [frames, rows, columns, width] = visual.shape as [number, number, number, number];
  const weigh = (scores: Tensor): Tensor =>
    scores
      .reshape([-1])
      .softmax()
      .mul(rescale ? scores.size : 1);
  const endRows = (tokens: Tensor, separator: Tensor): Tensor =>
    concat([tokens, separator.broadcastTo([tokens.shape[0]!, 1, width])], 1).reshape([-1, width]);

  const patchWeights = weigh(patchScores.take(0, selected)).reshape([-1, rows, columns, 1]);
  const patches = visual
    .take(0, selected)
    .mul(patchWeights)
    .mul(gates.take(0, selected).reshape([-1, 1, 1, 1]));
  const means = visual.mean([1, 2]).mul(weigh(patchScores.mean([1, 2])).reshape([frames, 1]));
  return concat([
    endRows(patches.reshape([-1, columns, width]), separators.grid),
    endRows(means.reshape([frames, 1, width]), separators.frame).slice(0, 0, 2 * frames - 1),
  ]);
}

/** For float32 inputs and `select: "top"`. */
export function tempOracle(inputs: TempInputs, options: TempOptions): TempResult {
  const patchScores = (options.scorer ?? patchScoresOf)(inputs.visual, inputs.text);
  const frameScores = patchScores.mean([1, 2]);
  const logits = logitsOf(frameScores, options.noise);
  const { selected, ranks } = topK(logits.toArray(), options.topK);
  const probabilities = options.straightThrough ? logits.softmax() : logits.softmax().detach();
  const gates = probabilities.sub(probabilities.detach()).add(1);
  const memory = pyramid(inputs, patchScores, gates, selected, options.weighting !== "paper");
  return { memory, selected, ranks, frameScores };
}
