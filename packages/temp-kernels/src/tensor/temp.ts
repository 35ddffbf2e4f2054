// Axes: T frames, H rows and W columns of patches, D width, L text tokens.
import { invalidArgument } from "@surgkit/base/internal";
import { scope, Tensor } from "@surgkit/core";
import { formatShape } from "@surgkit/core/experimental";
import type { Selection } from "../addon.js";
import { visualSizes } from "../layout.js";
import { checkFrames, checkObject, tempSettings, type TempOptions as KernelOptions } from "../options.js";
import { fused, kernels, pyramid, similarity } from "./differentiable.js";

/** All of one engine and one floating-point type. */
export interface TempInputs {
  /** [T, H, W, D] */
  visual: Tensor;
  /** [L, D]: the question's embeddings. */
  text: Tensor;
  /** [D] each. `grid` ends each row of patches, and `frame` stands between the frames' means. */
  separators: { grid: Tensor; frame: Tensor };
}

/** Scores each patch, [T, H, W]. A frame's score is the mean of its patches'. Gradients flow through it. */
export type Scorer = (visual: Tensor, text: Tensor) => Tensor;

/** Chooses exactly `count` distinct frames, best first. */
export type Selector = (frameScores: Float32Array, count: number) => readonly number[];

export interface TempOptions extends KernelOptions {
  /** Replaces the cosine similarity of equations 7-8. */
  scorer?: Scorer;
  /** Replaces the choice that `select` and `noise` would make. */
  selector?: Selector;
}

export interface TempResult extends Selection {
  /** [tokens, D]: equation 19. */
  memory: Tensor;
  /** [T] in float32: equation 9. */
  frameScores: Tensor;
}

function checkInputs(inputs: TempInputs): void {
  checkObject("The inputs", inputs, "{ visual, text, separators }");
  checkObject("separators", inputs.separators, "{ grid, frame }");
  const { visual, text, separators } = inputs;
  const named = { visual, text, "separators.grid": separators.grid, "separators.frame": separators.frame };
  for (const [name, tensor] of Object.entries(named)) {
    if (!(tensor instanceof Tensor)) throw invalidArgument(`temp: ${name} must be a Tensor.`);
    if (tensor.engine !== visual.engine) throw invalidArgument(`temp: ${name} and visual belong to different engines.`);
  }
}

function runScorer(scorer: Scorer, { visual, text }: TempInputs): Record<"patchScores" | "frameScores", Tensor> {
  const scores = scorer(visual, text);
  const expected = formatShape(visual.shape.slice(0, 3));
  const found = scores instanceof Tensor ? formatShape(scores.shape) : typeof scores;
  if (found !== expected) throw invalidArgument(`temp: the scorer must return a ${expected} tensor, not ${found}.`);
  const patchScores = scores.to("float32");
  return { patchScores, frameScores: patchScores.mean([1, 2]) };
}

function runSelector(selector: Selector, frameScores: Tensor, count: number): Selection {
  const chosen = selector(frameScores.toFloat32Array(), count);
  checkFrames("the selector's result", chosen, frameScores.size);
  if (chosen.length !== count) {
    throw invalidArgument(`temp: the selector must return ${count} frames, not ${chosen.length}.`);
  }
  const selected = chosen.toSorted((a, b) => a - b);
  return { selected, ranks: selected.map((frame) => chosen.indexOf(frame) + 1) };
}

/**
 * Scores every frame against the text, selects some, and builds the memory pyramid (equations 7-19).
 * `memory` and `frameScores` are differentiable with respect to every input.
 */
export function temp(inputs: TempInputs, options: TempOptions): TempResult {
  checkInputs(inputs);
  const settings = tempSettings(options, visualSizes(inputs.visual.shape).frames);
  const { scorer, selector } = options;
  const { visual, text, separators } = inputs;
  const flat = { visual, text, grid: separators.grid, frame: separators.frame };
  if (!scorer && !selector) return fused(flat, settings);
  return scope(() => {
    const scores = scorer ? runScorer(scorer, inputs) : similarity(flat);
    const { frameScores } = scores;
    const { selected, ranks } = selector
      ? runSelector(selector, frameScores, settings.topK)
      : kernels.topK(frameScores.detach(), settings);
    return { memory: pyramid(flat, scores, { ...settings, frames: [...selected] }), selected, ranks, frameScores };
  });
}
