// The vision transformer of SurgTEMP's tower and of every image encoder, with its weights under SigLIP's names.
// Axes: B frames, R and C patches down and across, P pixels per patch, D width.
import type { Activation } from "./backend.js";
import { encoderBlock, type EncoderLayers } from "./blocks.js";
import { Embedding, LayerNorm, Linear } from "./layers.js";
import { concat, linear } from "./operations.js";
import type { Parameter, ParameterSet } from "./parameter.js";
import { resampleGrid } from "./resample.js";
import { chain, type Stage } from "./stages.js";
import type { Tensor } from "./tensor.js";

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
  positions: "bicubic" | "antialiased" | "bucket";
  activation: Activation;
  epsilon: number;
  /** A token before the patches, which may have a position of its own. */
  classToken?: "positioned" | "plain";
  /** How many tokens with no position follow the class token. */
  registers?: number;
  layerScale?: boolean;
}

/** From packed RGB bytes to what a vision transformer takes. `mean` and `deviation` are on a scale of 0 to 1. */
export function normalizePixels(
  data: Uint8Array,
  { mean, deviation }: Record<"mean" | "deviation", readonly number[]>,
): Float32Array {
  const pixels = new Float32Array(data.length);
  for (let channel = 0; channel < 3; channel++) {
    const levels = new Float32Array(256).map((_, level) => (level / 255 - mean[channel]!) / deviation[channel]!);
    for (let i = channel; i < data.length; i += 3) pixels[i] = levels[data[i]!]!;
  }
  return pixels;
}

export type BlockConfig = Pick<TowerConfig, "width" | "mlpWidth" | "heads" | "activation" | "epsilon" | "layerScale">;

export function declareBlock(parameters: ParameterSet, config: BlockConfig): Stage {
  const { width, mlpWidth, epsilon } = config;
  const layers: EncoderLayers = {
    attentionNorm: new LayerNorm(parameters.under("layer_norm1"), width, epsilon),
    query: new Linear(parameters.under("self_attn.q_proj"), width, width),
    key: new Linear(parameters.under("self_attn.k_proj"), width, width),
    value: new Linear(parameters.under("self_attn.v_proj"), width, width),
    output: new Linear(parameters.under("self_attn.out_proj"), width, width),
    mlpNorm: new LayerNorm(parameters.under("layer_norm2"), width, epsilon),
    up: new Linear(parameters.under("mlp.fc1"), width, mlpWidth),
    down: new Linear(parameters.under("mlp.fc2"), mlpWidth, width),
  };
  if (config.layerScale) layers.gains = [parameters.declare("gain1", [width]), parameters.declare("gain2", [width])];
  return (x) => encoderBlock(x, layers, config);
}

export class VisionTransformer {
  /** From pixels, [B, height, width, 3], to features, [B, tokens, D]: any class token, any registers, and then R·C patches. */
  readonly stages: Stage[];
  readonly #patchWeight: Parameter;
  readonly #patchBias: Parameter;
  readonly #positions: Embedding;
  readonly #leading: Record<"token" | "position" | "registers", Parameter | undefined>;

  constructor(
    parameters: ParameterSet,
    private readonly config: TowerConfig,
  ) {
    const { width, patchSize, imageSize, layers, finalNorm, epsilon, classToken, registers } = config;
    const embeddings = parameters.under("embeddings");
    this.#patchWeight = embeddings.declare("patch_embedding.weight", [width, 3, patchSize, patchSize]);
    this.#patchBias = embeddings.declare("patch_embedding.bias", [width]);
    this.#positions = new Embedding(embeddings.under("position_embedding"), this.patchesPerSide(imageSize) ** 2, width);
    this.#leading = {
      token: classToken && embeddings.declare("class_token", [1, 1, width]),
      position: classToken === "positioned" ? embeddings.declare("class_position", [1, width]) : undefined,
      registers: registers ? embeddings.declare("registers", [1, registers, width]) : undefined,
    };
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
    const batch = pixels.shape[0]!;
    const [rows, columns] = [this.patchesPerSide(pixels.shape[1]!), this.patchesPerSide(pixels.shape[2]!)];
    const patches = pixels
      .slice(1, 0, rows * patchSize)
      .slice(2, 0, columns * patchSize)
      .reshape([batch * rows, patchSize, columns, patchSize, 3])
      .permute([0, 2, 4, 1, 3]) // [B·R, C, 3, P, P], the order of the convolution's weight
      .reshape([batch, rows * columns, -1]);
    const embedded = linear(patches, this.#patchWeight.value.reshape([width, -1]), { bias: this.#patchBias.value });
    const placed = embedded.add(this.#positionsFor(rows, columns));
    const { token, position, registers } = this.#leading;
    if (!token) return placed;
    const leading = [position ? token.value.add(position.value) : token.value, ...(registers ? [registers.value] : [])];
    return concat([...leading.map((tokens) => tokens.broadcastTo(tokens.shape.with(0, batch))), placed], 1);
  }

  #positionsFor(rows: number, columns: number): Tensor {
    const learnt = this.patchesPerSide(this.config.imageSize);
    const table = this.#positions.weight.value;
    if (rows === learnt && columns === learnt) return table;
    const grid = table.reshape([1, learnt, learnt, -1]);
    return resampleGrid(grid, [rows, columns], this.config.positions).reshape([rows * columns, -1]);
  }
}
