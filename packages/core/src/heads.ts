import type { Tensor } from "./tensor.js";

/** [batch, tokens, heads × width] to [batch, heads, tokens, width]. */
export function splitHeads(x: Tensor, heads: number): Tensor {
  return x.reshape([x.shape[0]!, x.shape[1]!, heads, -1]).transpose(1, 2);
}

export function joinHeads(x: Tensor): Tensor {
  return x.transpose(1, 2).reshape([x.shape[0]!, x.shape[2]!, -1]);
}
