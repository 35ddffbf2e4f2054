// The Qwen2 and Llama decoder. It takes embeddings, so video tokens are spliced in outside it.
// Axes: B sequences, T tokens, D width.
import { attention, checkpoint, Embedding, linear, Linear, linearCrossEntropy, RmsNorm, rotary } from "@surgkit/core";
import type { KvCache, Parameter, ParameterSet, Tensor } from "@surgkit/core";
import { chain, decodeFused, joinHeads, splitHeads, type DecoderLayers, type Stage } from "@surgkit/core/internal";
import { rotationAt, rotationFrequencies, type Rotation, type RotationConfig } from "./rotation.js";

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

class DecoderBlock {
  readonly #layers: DecoderLayers;

  constructor(
    parameters: ParameterSet,
    private readonly config: DecoderConfig,
  ) {
    const { width, mlpWidth, heads, keyHeads, headWidth, bias, epsilon } = config;
    const layer = (name: string, inputs: number, outputs: number, biased: boolean): Linear =>
      new Linear(parameters.under(`${name}_proj`), inputs, outputs, { bias: biased });
    this.#layers = {
      attentionNorm: new RmsNorm(parameters.under("input_layernorm"), width, epsilon),
      query: layer("self_attn.q", width, heads * headWidth, bias.queryKeyValue),
      key: layer("self_attn.k", width, keyHeads * headWidth, bias.queryKeyValue),
      value: layer("self_attn.v", width, keyHeads * headWidth, bias.queryKeyValue),
      output: layer("self_attn.o", heads * headWidth, width, bias.output),
      mlpNorm: new RmsNorm(parameters.under("post_attention_layernorm"), width, epsilon),
      gate: layer("mlp.gate", width, mlpWidth, bias.mlp),
      up: layer("mlp.up", width, mlpWidth, bias.mlp),
      down: layer("mlp.down", mlpWidth, width, bias.mlp),
    };
  }

  /** x: [B, T, D], returned in the same shape. */
  forward(x: Tensor, rotation: Rotation, cache?: KvCache): Tensor {
    const fused = cache && decodeFused(x, this.#layers, rotation, cache);
    if (fused) return fused;
    const { attentionNorm, mlpNorm, gate, up, down } = this.#layers;
    const attended = x.add(this.#attend(attentionNorm.forward(x), rotation, cache));
    const normed = mlpNorm.forward(attended);
    return attended.add(down.forward(gate.forward(normed, "silu").mul(up.forward(normed))));
  }

  #attend(x: Tensor, { cos, sin }: Rotation, cache?: KvCache): Tensor {
    const [{ heads, keyHeads }, layers] = [this.config, this.#layers];
    const query = rotary(splitHeads(layers.query.forward(x), heads), cos, sin);
    const key = rotary(splitHeads(layers.key.forward(x), keyHeads), cos, sin);
    const value = splitHeads(layers.value.forward(x), keyHeads);
    const { keys, values } = cache?.append(key, value) ?? { keys: key, values: value };
    return layers.output.forward(joinHeads(attention(query, keys, values, { causal: true })));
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
      const own = checkpointed.under(`layers.${i}`).entries();
      const parameters = own.map(([, parameter]) => parameter);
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
