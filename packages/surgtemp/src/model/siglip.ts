// The SigLIP vision tower (equations 1 and 2). Axes: B frames, G patches per side, P pixels per patch, D width.
import { Embedding, LayerNorm, linear, Linear } from "@surgkit/core";
import type { Activation, Parameter, ParameterSet, Tensor } from "@surgkit/core";
import { chain, encoderBlock, type Stage } from "@surgkit/core/internal";
import { resampleGrid } from "./resample.js";

export interface TowerConfig {
  width: number;
  mlpWidth: number;
  heads: number;
  /** How many blocks run, which may be fewer than the checkpoint holds. */
  layers: number;
  finalNorm: boolean;
  patchSize: number;
  /** The size that the positions were learnt at. */
  imageSize: number;
  /** How positions stretch to another image size. */
  positions: "bicubic" | "bucket";
  activation: Activation;
  epsilon: number;
}

function declareBlock(parameters: ParameterSet, config: TowerConfig): Stage {
  const { width, mlpWidth, epsilon } = config;
  const layers = {
    attentionNorm: new LayerNorm(parameters.under("layer_norm1"), width, epsilon),
    query: new Linear(parameters.under("self_attn.q_proj"), width, width),
    key: new Linear(parameters.under("self_attn.k_proj"), width, width),
    value: new Linear(parameters.under("self_attn.v_proj"), width, width),
    output: new Linear(parameters.under("self_attn.out_proj"), width, width),
    mlpNorm: new LayerNorm(parameters.under("layer_norm2"), width, epsilon),
    up: new Linear(parameters.under("mlp.fc1"), width, mlpWidth),
    down: new Linear(parameters.under("mlp.fc2"), mlpWidth, width),
  };
  return (x) => encoderBlock(x, layers, config);
}

export class Siglip {
  /** From pixels, [B, height, width, 3], to features, [B, G², D]. */
  readonly stages: Stage[];
  readonly #patchWeight: Parameter;
  readonly #patchBias: Parameter;
  readonly #positions: Embedding;

  constructor(
    parameters: ParameterSet,
    private readonly config: TowerConfig,
  ) {
    const { width, patchSize, imageSize, layers, finalNorm, epsilon } = config;
    const embeddings = parameters.under("embeddings");
    this.#patchWeight = embeddings.declare("patch_embedding.weight", [width, 3, patchSize, patchSize]);
    this.#patchBias = embeddings.declare("patch_embedding.bias", [width]);
    this.#positions = new Embedding(embeddings.under("position_embedding"), this.patchesPerSide(imageSize) ** 2, width);
    this.stages = [(pixels) => this.#embed(pixels)];
    for (let i = 0; i < layers; i++) this.stages.push(declareBlock(parameters.under(`encoder.layers.${i}`), config));
    const norm = finalNorm && new LayerNorm(parameters.under("post_layernorm"), width, epsilon);
    if (norm) this.stages.push((x) => norm.forward(x));
  }

  /** Every stage at once, without yielding, as gradients need. */
  forward(pixels: Tensor): Tensor {
    return chain(pixels, this.stages);
  }

  /** Pixels past the last whole patch go unused. */
  patchesPerSide(imageSize: number): number {
    return Math.floor(imageSize / this.config.patchSize);
  }

  #embed(pixels: Tensor): Tensor {
    const { width, patchSize } = this.config;
    const [batch, size] = pixels.shape as [number, number];
    const side = this.patchesPerSide(size);
    const patches = pixels
      .slice(1, 0, side * patchSize)
      .slice(2, 0, side * patchSize)
      .reshape([batch * side, patchSize, side, patchSize, 3])
      .permute([0, 2, 4, 1, 3]) // [B·G, G, 3, P, P], the order of the convolution's weight
      .reshape([batch, side * side, -1]);
    const embedded = linear(patches, this.#patchWeight.value.reshape([width, -1]), { bias: this.#patchBias.value });
    return embedded.add(this.#positionsFor(side));
  }

  #positionsFor(side: number): Tensor {
    const learnt = this.patchesPerSide(this.config.imageSize);
    const table = this.#positions.weight.value;
    if (side === learnt) return table;
    return resampleGrid(table.reshape([1, learnt, learnt, -1]), side, this.config.positions).reshape([side * side, -1]);
  }
}
