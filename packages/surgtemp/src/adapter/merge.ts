import { concat, scope, type Engine } from "@surgkit/core";
import type { Blueprint } from "../blueprint.js";

/** What merging an adapter into the base's weights changed, through rounding. */
export interface MergeDrift {
  /** The size of the weights' rounding error, as a share of the adapter's whole update. */
  weights: number;
  /** The largest change in a logit, on a frame of noise and a question. */
  logits: number;
}

const PROBE = "Which instruments appear, and what are they doing?";

function probeLogits({ network, tokenizer, preprocessing: { size } }: Blueprint, engine: Engine): Float32Array {
  return scope(() => {
    const { decoder } = network;
    const features = network.tower.forward(engine.randomNormal([1, size, size, 3], { seed: 0 }));
    const visual = network.project(features).reshape([-1, decoder.config.width]);
    const embeddings = concat([visual, decoder.embedding.forward(tokenizer.encode(PROBE))]);
    const hidden = decoder.forward(embeddings.reshape([1, ...embeddings.shape]));
    return decoder.logits(hidden.slice(1, visual.shape[0]!)).toFloat32Array();
  });
}

/** Adds LoRA's updates into the weights, which saves two products in every layer. */
export function mergeAdapter(blueprint: Blueprint, engine: Engine): MergeDrift {
  const before = probeLogits(blueprint, engine);
  const weights = blueprint.network.lora!.merge();
  const after = probeLogits(blueprint, engine);
  return { weights, logits: after.reduce((most, logit, i) => Math.max(most, Math.abs(logit - before[i]!)), 0) };
}
