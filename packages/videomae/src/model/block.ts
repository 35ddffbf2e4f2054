// Axes: B clips, N tokens, D width.
import { attention, checkpoint, LayerNorm, linear, Linear } from "@surgkit/core";
import type { Parameter, ParameterSet, Tensor } from "@surgkit/core";
import { joinHeads, splitHeads } from "@surgkit/core/internal";
import type { ModelConfig, Stack } from "./config.js";

export interface BlockOptions {
  /** Computes the block again in the backward pass, instead of keeping its activations. */
  recompute?: boolean;
  /** Drop path: what each clip's attention and MLP are multiplied by. */
  scales?: readonly [attention: readonly number[], mlp: readonly number[]];
  /** Tokens before this one are attended to, and not returned. */
  from?: number;
}

/** A pre-norm transformer block, with its weights under transformers' names. */
export class Block {
  readonly #attentionNorm: LayerNorm;
  readonly #projections: { weight: Parameter; bias?: Parameter }[];
  readonly #output: Linear;
  readonly #mlpNorm: LayerNorm;
  readonly #up: Linear;
  readonly #down: Linear;

  constructor(
    private readonly parameters: ParameterSet,
    private readonly stack: Stack,
    { epsilon, biases }: ModelConfig,
  ) {
    const { width, mlpWidth } = stack;
    const own = parameters.under("attention.attention");
    this.#attentionNorm = new LayerNorm(parameters.under("layernorm_before"), width, epsilon);
    this.#projections = ["query", "key", "value"].map((name) => ({
      weight: own.declare(`${name}.weight`, [width, width]),
      bias: biases && name !== "key" ? own.declare(`${name[0]!}_bias`, [width]) : undefined,
    }));
    this.#output = new Linear(parameters.under("attention.output.dense"), width, width);
    this.#mlpNorm = new LayerNorm(parameters.under("layernorm_after"), width, epsilon);
    this.#up = new Linear(parameters.under("intermediate.dense"), width, mlpWidth);
    this.#down = new Linear(parameters.under("output.dense"), mlpWidth, width);
  }

  /** x: [B, N, D], returned as [B, N - from, D]. */
  forward(x: Tensor, options: BlockOptions = {}): Tensor {
    if (!options.recompute) return this.#compute(x, options);
    const weights = this.parameters.entries().map(([, parameter]) => parameter);
    return checkpoint(([input]) => this.#compute(input!, options), [x], weights);
  }

  #compute(x: Tensor, { scales, from = 0 }: BlockOptions): Tensor {
    const tail = (tokens: Tensor): Tensor => (from > 0 ? tokens.slice(1, from) : tokens);
    const dropped = (branch: Tensor, scale?: readonly number[]): Tensor =>
      scale ? branch.mul(x.engine.tensor(scale, [scale.length, 1, 1], x.dtype)) : branch;
    const normed = this.#attentionNorm.forward(x);
    const [query, key, value] = this.#projections.map(({ weight, bias }, i) =>
      splitHeads(linear(i === 0 ? tail(normed) : normed, weight.value, { bias: bias?.value }), this.stack.heads),
    );
    const attended = tail(x).add(
      dropped(this.#output.forward(joinHeads(attention(query!, key!, value!))), scales?.[0]),
    );
    const hidden = this.#up.forward(this.#mlpNorm.forward(attended), "gelu");
    return attended.add(dropped(this.#down.forward(hidden), scales?.[1]));
  }
}
