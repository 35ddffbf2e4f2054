import { concat, scope, type Engine } from "@surgkit/core";
import type { Network } from "../model/network.js";

/** What merging an adapter into the base's weights changed, through rounding. */
export interface MergeDrift {
  /** The size of the weights' rounding error, as a share of the adapter's whole update. */
  weights: number;
  /** The largest change in a logit, on a frame of noise and a question. */
  logits: number;
}

const PROBE = "Which instruments appear, and what are they doing?";

function probeLogits(network: Network, engine: Engine): Float32Array {
  return scope(() => {
    const [{ decoder }, { size }] = [network, network.config.preprocessing];
    const pixels = engine.randomNormal([1, size, size, 3], { seed: 0 });
    const visual = network.visualTokens(pixels).reshape([-1, decoder.config.width]);
    const embeddings = concat([visual, network.embedText(PROBE)]);
    const hidden = decoder.forward(embeddings.reshape([1, ...embeddings.shape]));
    return decoder.logits(hidden.slice(1, visual.shape[0]!)).toFloat32Array();
  });
}

/** Adds LoRA's updates into the weights, which saves two products in every layer. */
export function mergeAdapter(network: Network, engine: Engine): MergeDrift {
  const before = probeLogits(network, engine);
  const weights = network.lora!.merge();
  const after = probeLogits(network, engine);
  return { weights, logits: after.reduce((most, logit, i) => Math.max(most, Math.abs(logit - before[i]!)), 0) };
}
