// Axes: B clips, n visible and m hidden tokens, D the encoder's width, L pixels in a tubelet.
import { concat, LayerNorm, Linear, type Parameter, type ParameterSet, type Tensor } from "@surgkit/core";
import type { Stage } from "@surgkit/core/internal";
import { declareBlocks, type Block } from "./block.js";
import { gridOf, type ModelConfig } from "./config.js";
import type { Mask } from "./mask.js";
import { sinusoids, type Positions } from "./positions.js";

export class Decoder {
  readonly #bridge: Linear;
  readonly #maskToken: Parameter;
  readonly #positions: Positions;
  readonly #blocks: Block[];
  readonly #norm: LayerNorm;
  readonly #head: Linear;

  constructor(parameters: ParameterSet, config: ModelConfig) {
    const [{ width }, { tokens, values }] = [config.decoder, gridOf(config)];
    this.#bridge = new Linear(parameters.under("encoder_to_decoder"), config.encoder.width, width, { bias: false });
    this.#maskToken = parameters.declare("mask_token", [1, 1, width]);
    this.#positions = sinusoids(tokens, width);
    this.#blocks = declareBlocks(parameters.under("decoder.decoder_layers"), config.decoder, config);
    this.#norm = new LayerNorm(parameters.under("decoder.norm"), width, config.headEpsilon);
    this.#head = new Linear(parameters.under("decoder.head"), width, values);
  }

  /** From the encoder's [B, n, D] to the hidden tubelets' pixels, [B, m, L·3]. */
  stages(masks: readonly Mask[], recompute = false): Stage[] {
    const [last, visible] = [this.#blocks.length - 1, masks[0]!.visible.length];
    return [
      (encoded) => this.#join(encoded, masks),
      ...this.#blocks.map((block, i) => block({ recompute, from: i === last ? visible : 0 })),
      (x) => this.#head.forward(this.#norm.forward(x)),
    ];
  }

  /** The visible tokens, and then a mask token for each hidden one, each with its position. */
  #join(encoded: Tensor, masks: readonly Mask[]): Tensor {
    const visible = this.#bridge.forward(encoded);
    const hidden = this.#maskToken.value.broadcastTo(visible.shape.with(1, masks[0]!.hidden.length));
    const tokens = concat([visible, hidden], 1);
    const order = masks.flatMap((mask) => [...mask.visible, ...mask.hidden]);
    return tokens.add(this.#positions(encoded.engine).take(0, order).reshape(tokens.shape));
  }
}
