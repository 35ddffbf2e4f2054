// The Qwen2 and Llama decoder. It takes embeddings, so video tokens are spliced in outside it.
// Axes: B sequences, T tokens, D width.
import { attention, checkpoint, Embedding, linear, Linear, linearCrossEntropy, RmsNorm, rotary } from "@surgkit/core";
import type { KvCache, Parameter, ParameterSet, Tensor } from "@surgkit/core";
import { joinHeads, splitHeads } from "./heads.js";
import { rotationAt, rotationFrequencies, type Rotation, type RotationConfig } from "./rotation.js";
import { chain, type Stage } from "./stages.js";

export interface DecoderConfig {
  width: number;
  mlpWidth: number;
  layers: number;
  heads: number;
  keyHeads: number;
  headWidth: number;
  /** Rows of the embedding table, which may be padded past the tokenizer's last id. */
  vocabulary: number;
  /** The most tokens that it was trained to attend over. */
  context: number;
  bias: { queryKeyValue: boolean; output: boolean; mlp: boolean };
  /** Whether the embedding table also serves as the output layer. */
  tiedHead: boolean;
  rotation: RotationConfig;
  epsilon: number;
}

class SelfAttention {
  readonly #query: Linear;
  readonly #key: Linear;
  readonly #value: Linear;
  readonly #output: Linear;

  constructor(
    parameters: ParameterSet,
    private readonly config: DecoderConfig,
  ) {
    const { width, heads, keyHeads, headWidth, bias } = config;
    const projection = (name: string, count: number): Linear =>
      new Linear(parameters.under(name), width, count * headWidth, { bias: bias.queryKeyValue });
    this.#query = projection("q_proj", heads);
    this.#key = projection("k_proj", keyHeads);
    this.#value = projection("v_proj", keyHeads);
    this.#output = new Linear(parameters.under("o_proj"), heads * headWidth, width, { bias: bias.output });
  }

  forward(x: Tensor, { cos, sin }: Rotation, cache?: KvCache): Tensor {
    const { heads, keyHeads } = this.config;
    const query = rotary(splitHeads(this.#query.forward(x), heads), cos, sin);
    const key = rotary(splitHeads(this.#key.forward(x), keyHeads), cos, sin);
    const value = splitHeads(this.#value.forward(x), keyHeads);
    const { keys, values } = cache?.append(key, value) ?? { keys: key, values: value };
    return this.#output.forward(joinHeads(attention(query, keys, values, { causal: true })));
  }
}

class SwiGlu {
  readonly #gate: Linear;
  readonly #up: Linear;
  readonly #down: Linear;

  constructor(parameters: ParameterSet, { width, mlpWidth, bias }: DecoderConfig) {
    this.#gate = new Linear(parameters.under("gate_proj"), width, mlpWidth, { bias: bias.mlp });
    this.#up = new Linear(parameters.under("up_proj"), width, mlpWidth, { bias: bias.mlp });
    this.#down = new Linear(parameters.under("down_proj"), mlpWidth, width, { bias: bias.mlp });
  }

  forward(x: Tensor): Tensor {
    return this.#down.forward(this.#gate.forward(x, "silu").mul(this.#up.forward(x)));
  }
}

class DecoderBlock {
  readonly #attentionNorm: RmsNorm;
  readonly #attention: SelfAttention;
  readonly #mlpNorm: RmsNorm;
  readonly #mlp: SwiGlu;

  constructor(parameters: ParameterSet, config: DecoderConfig) {
    this.#attentionNorm = new RmsNorm(parameters.under("input_layernorm"), config.width, config.epsilon);
    this.#attention = new SelfAttention(parameters.under("self_attn"), config);
    this.#mlpNorm = new RmsNorm(parameters.under("post_attention_layernorm"), config.width, config.epsilon);
    this.#mlp = new SwiGlu(parameters.under("mlp"), config);
  }

  /** x: [B, T, D], returned in the same shape. */
  forward(x: Tensor, rotation: Rotation, cache?: KvCache): Tensor {
    const attended = x.add(this.#attention.forward(this.#attentionNorm.forward(x), rotation, cache));
    return attended.add(this.#mlp.forward(this.#mlpNorm.forward(attended)));
  }
}

export class Decoder {
  readonly embedding: Embedding;
  readonly #blocks: DecoderBlock[];
  readonly #norm: RmsNorm;
  readonly #head: Parameter;
  readonly #frequencies: Float32Array;

  constructor(
    parameters: ParameterSet,
    readonly config: DecoderConfig,
  ) {
    const { width, layers, vocabulary, tiedHead, epsilon } = config;
    this.embedding = new Embedding(parameters.under("embed_tokens"), vocabulary, width);
    this.#blocks = Array.from({ length: layers }, (_, i) => new DecoderBlock(parameters.under(`layers.${i}`), config));
    this.#norm = new RmsNorm(parameters.under("norm"), width, epsilon);
    this.#head = tiedHead ? this.embedding.weight : parameters.declare("lm_head.weight", [vocabulary, width]);
    this.#frequencies = rotationFrequencies(config.rotation, config.headWidth);
  }

  /** The rotation of `tokens` positions from `start`. */
  rotation(start: number, tokens: number): Rotation {
    return rotationAt(this.embedding.weight.value.engine, this.#frequencies, start, tokens);
  }

  /** From embeddings to hidden states, both [B, T, D], with one cache for each block. */
  stages(rotation: Rotation, caches: readonly KvCache[]): Stage[] {
    return this.#blocks.map((block, i) => (x) => block.forward(x, rotation, caches[i]));
  }

  /**
   * A whole sequence at once, as gradients need. Given `checkpointed`, which holds the trained weights under this
   * decoder's names, each block keeps only its input for the backward pass.
   */
  forward(embeddings: Tensor, checkpointed?: ParameterSet): Tensor {
    const { cos, sin } = this.rotation(0, embeddings.shape[1]!);
    if (!checkpointed) return chain(embeddings, this.stages({ cos, sin }, []));
    const stages = this.#blocks.map((block, i): Stage => {
      const parameters = checkpointed
        .under(`layers.${i}`)
        .entries()
        .map(([, parameter]) => parameter);
      const run = ([x, cos, sin]: Tensor[]): Tensor => block.forward(x!, { cos: cos!, sin: sin! });
      return (x) => checkpoint(run, [x, cos, sin], parameters);
    });
    return chain(embeddings, stages);
  }

  /** The summed cross-entropy of `targets`, from one hidden state for each: [targets, D]. */
  loss(hidden: Tensor, targets: readonly number[]): Tensor {
    return linearCrossEntropy(this.#norm.forward(hidden), this.#head.value, targets);
  }

  /** [B, T, D] to [B, T, vocabulary]. */
  logits(hidden: Tensor): Tensor {
    return linear(this.#norm.forward(hidden), this.#head.value);
  }
}
