// The parts of transformer blocks that models share. Each model declares the layers under its own checkpoint's names.
import type { Activation } from "./backend.js";
import type { KvCache } from "./kv-cache.js";
import type { LayerNorm, Linear, RmsNorm } from "./layers.js";
import { attention } from "./operations.js";
import type { Parameter } from "./parameter.js";
import type { Tensor } from "./tensor.js";

/** [batch, tokens, heads × width] to [batch, heads, tokens, width]. */
export function splitHeads(x: Tensor, heads: number): Tensor {
  return x.reshape([x.shape[0]!, x.shape[1]!, heads, -1]).transpose(1, 2);
}

export function joinHeads(x: Tensor): Tensor {
  return x.transpose(1, 2).reshape([x.shape[0]!, x.shape[2]!, -1]);
}

/** A vision transformer's pre-norm block. */
export type EncoderLayers = Record<"attentionNorm" | "mlpNorm", LayerNorm> &
  Record<"query" | "key" | "value" | "output" | "up" | "down", Pick<Linear, "forward">> & {
    /** Layer scale: what each channel of the attention and of the MLP is multiplied by. */
    gains?: readonly [attention: Parameter, mlp: Parameter];
  };

export interface EncoderBlockOptions {
  heads: number;
  activation: Activation;
  /** Drop path: what each sample's attention and MLP are multiplied by. */
  scales?: readonly [attention: readonly number[], mlp: readonly number[]];
  /** Tokens before this one are attended to, and not returned. */
  from?: number;
}

/** x: [batch, tokens, width], returned as [batch, tokens - from, width]. */
export function encoderBlock(x: Tensor, layers: EncoderLayers, options: EncoderBlockOptions): Tensor {
  const { heads, activation, scales, from = 0 } = options;
  const tail = (tokens: Tensor): Tensor => (from > 0 ? tokens.slice(1, from) : tokens);
  const scaled = (branch: Tensor, which: 0 | 1): Tensor => {
    const [gain, scale] = [layers.gains?.[which], scales?.[which]];
    const gained = gain ? branch.mul(gain.value) : branch;
    return scale ? gained.mul(x.engine.tensor(scale, [scale.length, 1, 1], x.dtype)) : gained;
  };
  const normed = layers.attentionNorm.forward(x);
  const query = splitHeads(layers.query.forward(tail(normed)), heads);
  const key = splitHeads(layers.key.forward(normed), heads);
  const value = splitHeads(layers.value.forward(normed), heads);
  const attended = tail(x).add(scaled(layers.output.forward(joinHeads(attention(query, key, value))), 0));
  const hidden = layers.up.forward(layers.mlpNorm.forward(attended), activation);
  return attended.add(scaled(layers.down.forward(hidden), 1));
}

/** A Llama or Qwen2 block. */
export type DecoderLayers = Record<"attentionNorm" | "mlpNorm", RmsNorm> &
  Record<"query" | "key" | "value" | "output" | "gate" | "up" | "down", Linear>;

/** x: [1, 1, width] through a whole block in one call. Undefined where the engine has no such step for these layers. */
export function decodeFused(
  x: Tensor,
  layers: DecoderLayers,
  { cos, sin }: Record<"cos" | "sin", Tensor>,
  cache: KvCache,
): Tensor | undefined {
  const { backend } = x.engine;
  if (!backend.decodeBlock || x.size !== x.shape.at(-1)) return undefined;
  const { attentionNorm, query, key, value, output, mlpNorm, gate, up, down } = layers;
  if (
    [query, key, value].some(({ update }) => update) ||
    [output, gate, up, down].some(({ update, bias }) => update ?? bias)
  )
    return undefined;
  const weights = [attentionNorm, query, key, value, output, mlpNorm, gate, up, down].map(({ weight }) => weight.value);
  const biases = [query, key, value].flatMap(({ bias }) => bias?.value ?? []);
  return cache.appendInPlace((buffers, position) => {
    const tensors = [x, cos, sin, ...buffers, ...weights, ...biases].map(({ handle }) => handle);
    const result = backend.decodeBlock!({ tensors, position, epsilon: attentionNorm.epsilon });
    return result === undefined ? undefined : x.derive(result);
  });
}
