// Axes: B clips, N tokens, m those that are hidden, D width, L pixels in a tubelet.
import { LayerNorm, Linear, ParameterSet, scope, type Tensor } from "@surgkit/core";
import { chain, type Stage } from "@surgkit/core/internal";
import type { BlockOptions } from "./block.js";
import { checkGrid, gridOf, type ModelConfig } from "./config.js";
import { Decoder } from "./decoder.js";
import { Encoder } from "./encoder.js";
import type { Mask } from "./mask.js";
import { targetsOf, toTubelets } from "./tubelets.js";

export type Part = "encoder" | "decoder" | "head";

export function partOf(parameter: string): Part {
  if (/^(fc_norm|classifier)\./.test(parameter)) return "head";
  return /^(decoder\.|encoder_to_decoder\.|mask_token$)/.test(parameter) ? "decoder" : "encoder";
}

/** VideoMAE (Tong et al., 2022): an encoder, with a decoder to pretrain or a head to classify. */
export class Network implements Disposable {
  readonly parameters = new ParameterSet();
  readonly #encoder: Encoder;
  readonly #decoder: Decoder | undefined;
  readonly #head: { norm: LayerNorm; classifier: Linear } | undefined;

  constructor(
    readonly config: ModelConfig,
    { decoder = false, classes = 0 } = {},
  ) {
    checkGrid(config);
    const [{ parameters }, { width }] = [this, config.encoder];
    this.#encoder = new Encoder(parameters.under("videomae"), config);
    if (decoder) this.#decoder = new Decoder(parameters, config);
    if (classes === 0) return;
    const norm = new LayerNorm(parameters.under("fc_norm"), width, config.headEpsilon);
    this.#head = { norm, classifier: new Linear(parameters.under("classifier"), width, classes) };
  }

  /** From pixels to each clip's mean token, [B, D]. */
  embedding(optionsFor?: (layer: number) => BlockOptions): Stage[] {
    return [
      (pixels) => toTubelets(pixels, this.config),
      ...this.#encoder.stages(undefined, optionsFor),
      (tokens) => tokens.mean(1),
    ];
  }

  /** From [B, D] to [B, classes], in float32. */
  logits(embeddings: Tensor): Tensor {
    const { norm, classifier } = this.#head!;
    return scope(() => classifier.forward(norm.forward(embeddings.to(embeddings.engine.dtype))).to("float32"));
  }

  /** The hidden tubelets as predicted from the visible ones, and as they are: both [B·m, L·3] in float32. */
  reconstruct(pixels: Tensor, masks: readonly Mask[], recompute = false): { predicted: Tensor; targets: Tensor } {
    const { tokens } = gridOf(this.config);
    const rows = (side: keyof Mask): number[] =>
      masks.flatMap((mask, clip) => mask[side].map((t) => clip * tokens + t));
    return scope(() => {
      const { seen, targets } = scope(() => {
        const tubelets = toTubelets(pixels, this.config);
        return {
          seen: tubelets.take(0, rows("visible")),
          targets: targetsOf(tubelets.take(0, rows("hidden")), this.config),
        };
      });
      const visible = masks.map((mask) => mask.visible);
      const stages = [
        ...this.#encoder.stages(visible, () => ({ recompute })),
        ...this.#decoder!.stages(masks, recompute),
      ];
      return { predicted: chain(seen, stages).to("float32").reshape(targets.shape), targets };
    });
  }

  reconstructionLoss(pixels: Tensor, masks: readonly Mask[], recompute = false): Tensor {
    return scope(() => {
      const { predicted, targets } = this.reconstruct(pixels, masks, recompute);
      return predicted.sub(targets).square().mean();
    });
  }

  dispose(): void {
    this.parameters.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
