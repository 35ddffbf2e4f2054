import type { KvCache } from "./kv-cache.js";
import type { Linear, RmsNorm } from "./layers.js";
import type { Tensor } from "./tensor.js";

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
