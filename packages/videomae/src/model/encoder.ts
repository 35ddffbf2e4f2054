// Axes: B clips, N tokens, n those that are visible, L pixels in a tubelet, D width.
import { LayerNorm, linear, type Parameter, type ParameterSet, type Tensor } from "@surgkit/core";
import type { Stage } from "@surgkit/core/internal";
import { declareBlocks, type Block, type BlockOptions } from "./block.js";
import { gridOf, type ModelConfig } from "./config.js";
import { learnedPositions, sinusoids, type Positions } from "./positions.js";

export class Encoder {
  readonly #kernel: Parameter;
  readonly #bias: Parameter;
  readonly #positions: Positions;
  readonly #blocks: Block[];
  readonly #norm: LayerNorm | undefined;

  constructor(
    parameters: ParameterSet,
    private readonly config: ModelConfig,
  ) {
    const { encoder, tubelet, patchSize } = config;
    const { width } = encoder;
    const embeddings = parameters.under("embeddings");
    this.#kernel = embeddings.declare("patch_embeddings.projection.weight", [width, 3, tubelet, patchSize, patchSize]);
    this.#bias = embeddings.declare("patch_embeddings.projection.bias", [width]);
    this.#positions =
      config.positions === "learned" ? learnedPositions(embeddings, config) : sinusoids(gridOf(config).tokens, width);
    this.#blocks = declareBlocks(parameters.under("encoder.layer"), encoder, config);
    this.#norm = config.finalNorm ? new LayerNorm(parameters.under("layernorm"), width, config.epsilon) : undefined;
  }

  /** From tubelets, [B·n, 3, L], to [B, n, D]. `visible` gives each clip's tokens, where that is not all of them. */
  stages(visible?: readonly number[][], optionsFor?: (layer: number) => BlockOptions): Stage[] {
    const norm = this.#norm;
    return [
      (tubelets) => this.#embed(tubelets, visible),
      ...this.#blocks.map((block, layer) => block(optionsFor?.(layer))),
      ...(norm ? [(x: Tensor) => norm.forward(x)] : []),
    ];
  }

  #embed(tubelets: Tensor, visible: readonly number[][] | undefined): Tensor {
    const [{ engine }, { mean, std, encoder }] = [tubelets, this.config];
    const { tokens, values } = gridOf(this.config);
    const byChannel = (numbers: number[]): Tensor => engine.tensor(numbers, [3, 1], "float32").mul(255);
    const normalised = tubelets.sub(byChannel(mean)).div(byChannel(std)).to(engine.dtype);
    const inputs = normalised.reshape([-1, visible?.[0]!.length ?? tokens, values]);
    const embedded = linear(inputs, this.#kernel.value.reshape([encoder.width, values]), { bias: this.#bias.value });
    const positions = this.#positions(engine);
    return embedded.add(visible ? positions.take(0, visible.flat()).reshape(embedded.shape) : positions);
  }
}
