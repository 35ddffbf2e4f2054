// SurgTEMP's network: pixels → encoder → projector → TEMP → decoder.
// Axes: T frames, H tokens per side, D the language model's width.
import { concat, Lora, ParameterSet, scope, type LoraShape, type Parameter, type Tensor } from "@surgkit/core";
import { VisionTransformer } from "@surgkit/core/internal";
import type { TempOptions, TempResult } from "@surgkit/temp-kernels/tensor";
import type { ModelConfig } from "../config.js";
import { Decoder } from "./decoder.js";
import { createProjector, type Projector } from "./projector.js";
import { Temp } from "./temp.js";

/** A network whose parameters are declared but not loaded, so that it can be sized first. */
export function buildNetwork(config: ModelConfig): Network {
  const [parameters, { width }] = [new ParameterSet(), config.decoder];
  const encoder = new VisionTransformer(parameters.under("tower"), config.tower);
  const projector = createProjector(parameters.under("projector"), config.projector, config.tower.width, width);
  const temp = new Temp(width);
  const decoder = new Decoder(parameters.under("decoder"), config.decoder);
  return new Network(config, parameters, encoder, projector, temp, decoder);
}

export class Network implements Disposable {
  readonly #newline: Parameter | undefined;
  #lora: Lora | undefined;

  constructor(
    readonly config: ModelConfig,
    /** What a base checkpoint holds. */
    readonly parameters: ParameterSet,
    readonly encoder: VisionTransformer,
    readonly projector: Projector,
    readonly temp: Temp,
    readonly decoder: Decoder,
  ) {
    this.#newline = config.newline === "none" ? undefined : parameters.declare("newline", [config.decoder.width]);
  }

  /** The side of a frame's grid of patches, at the configured image size. */
  get patchesPerSide(): number {
    return this.encoder.patchesPerSide(this.config.preprocessing.size);
  }

  /** The side of a frame's grid of visual tokens: H. */
  get tokensPerSide(): number {
    return this.projector.tokensPerSide(this.patchesPerSide);
  }

  get lora(): Lora | undefined {
    return this.#lora;
  }

  /** What the base checkpoint lacks: the separators, and LoRA's matrices. */
  get addedParameters(): [string, Parameter][] {
    return [...this.temp.parameters.entries(), ...(this.#lora?.parameters.entries() ?? [])];
  }

  /** Puts LoRA on the linear layers that `choose` gives a shape. */
  addLora(choose: (layer: string) => LoraShape | undefined): Lora {
    return (this.#lora = new Lora(this.parameters, choose));
  }

  /** From the encoder's features, [T, patches, its width], to visual tokens: [T, H, H, D]. */
  project(features: Tensor): Tensor {
    const side = Math.sqrt(features.shape[1]!);
    return this.projector.forward(features.reshape([features.shape[0]!, side, side, -1]));
  }

  /** From pixels, [T, height, width, 3], to visual tokens, without yielding to the event loop. */
  visualTokens(pixels: Tensor): Tensor {
    return scope(() => this.project(this.encoder.forward(pixels)));
  }

  /** The decoder's embeddings of plain text: [tokens, D]. */
  embedText(text: string): Tensor {
    return this.decoder.embedding.forward(this.config.tokenizer.encode(text));
  }

  /** TEMP on visual: [T, H, H, D]. The question alone guides it: a template's words would swamp it. */
  runTemp(visual: Tensor, question: string, options: TempOptions): TempResult {
    return this.temp.forward(visual, this.embedText(question), options);
  }

  /** Random separators confuse an untuned model, so both start as the line break that it already knows. */
  initialiseSeparators(): void {
    scope(() => {
      const lineBreak = this.config.tokenizer.encode("\n").slice(-1);
      this.temp.setSeparators(this.#newline?.value ?? this.decoder.embedding.forward(lineBreak).reshape([-1]));
    });
  }

  /** How many rows `plainMemory` has. */
  plainMemoryLength(frames: number): number {
    const side = this.tokensPerSide;
    return frames * side * side + { grid: frames * side, one_token: 1, none: 0 }[this.config.newline];
  }

  /** Every token of visual: [T, H, H, D], as the base model lays them out. */
  plainMemory(visual: Tensor): Tensor {
    const width = visual.shape[3]!;
    if (!this.#newline) return visual.reshape([-1, width]);
    const lines = this.config.newline === "grid" ? visual : visual.reshape([1, 1, -1, width]);
    return concat([lines, this.#newline.value.broadcastTo(lines.shape.with(2, 1))], 2).reshape([-1, width]);
  }

  dispose(): void {
    this.parameters.dispose();
    this.temp.parameters.dispose();
    this.#lora?.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
