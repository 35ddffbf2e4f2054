import { checkpoint, LayerNorm, linear, Linear, type ParameterSet, type Tensor } from "@surgkit/core";
import { encoderBlock, type EncoderBlockOptions, type Stage } from "@surgkit/core/internal";
import type { ModelConfig, Stack } from "./config.js";

export interface BlockOptions extends Pick<EncoderBlockOptions, "scales" | "from"> {
  /** Computes the block again in the backward pass, instead of keeping its activations. */
  recompute?: boolean;
}

export type Block = (options?: BlockOptions) => Stage;

function declareBlock(parameters: ParameterSet, stack: Stack, { epsilon, biases }: ModelConfig): Block {
  const { width, mlpWidth, heads } = stack;
  const projection = (name: string): Pick<Linear, "forward"> => {
    const own = parameters.under("attention.attention");
    const weight = own.declare(`${name}.weight`, [width, width]);
    const bias = biases && name !== "key" ? own.declare(`${name[0]!}_bias`, [width]) : undefined;
    return { forward: (x) => linear(x, weight.value, { bias: bias?.value }) };
  };
  const layers = {
    attentionNorm: new LayerNorm(parameters.under("layernorm_before"), width, epsilon),
    query: projection("query"),
    key: projection("key"),
    value: projection("value"),
    output: new Linear(parameters.under("attention.output.dense"), width, width),
    mlpNorm: new LayerNorm(parameters.under("layernorm_after"), width, epsilon),
    up: new Linear(parameters.under("intermediate.dense"), width, mlpWidth),
    down: new Linear(parameters.under("output.dense"), mlpWidth, width),
  };
  const weights = parameters.entries().map(([, parameter]) => parameter);
  return ({ recompute, ...options } = {}) => {
    const run = (x: Tensor): Tensor => encoderBlock(x, layers, { heads, activation: "gelu", ...options });
    return recompute ? (x) => checkpoint(([input]) => run(input!), [x], weights) : run;
  };
}

/** A stack of transformer blocks, with their weights under transformers' names. */
export const declareBlocks = (parameters: ParameterSet, stack: Stack, config: ModelConfig): Block[] =>
  Array.from({ length: stack.layers }, (_, i) => declareBlock(parameters.under(`${i}`), stack, config));
