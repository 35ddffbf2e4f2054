// SurgTEMP's parts, joined. Axes: T frames, H tokens per side, D the language model's width.
import { concat, Lora, ParameterSet, scope, type LoraShape, type Parameter, type Tensor } from "@surgkit/core";
import { Decoder, type DecoderConfig } from "./decoder.js";
import { createProjector, type Projector, type ProjectorConfig } from "./projector.js";
import { Siglip, type TowerConfig } from "./siglip.js";

export interface NetworkConfig {
  tower: TowerConfig;
  projector: ProjectorConfig;
  decoder: DecoderConfig;
  /** Where the plain model puts its learnt newline vector: after each row, after the video, or nowhere. */
  newline: "grid" | "one_token" | "none";
}

export class Network implements Disposable {
  /** What a base checkpoint holds. */
  readonly parameters = new ParameterSet();
  readonly tower: Siglip;
  readonly projector: Projector;
  readonly decoder: Decoder;
  /** TEMP's only parameters (equations 14 and 18). */
  readonly separators: { grid: Parameter; frame: Parameter };
  readonly #separators = new ParameterSet();
  #lora: Lora | undefined;
  readonly #newline: Parameter | undefined;

  constructor(readonly config: NetworkConfig) {
    const { width } = config.decoder;
    this.tower = new Siglip(this.parameters.under("tower"), config.tower);
    this.projector = createProjector(this.parameters.under("projector"), config.projector, config.tower.width, width);
    this.decoder = new Decoder(this.parameters.under("decoder"), config.decoder);
    this.#newline = config.newline === "none" ? undefined : this.parameters.declare("newline", [width]);
    const separator = (name: string): Parameter => this.#separators.declare(`separators.${name}`, [width]);
    this.separators = { grid: separator("grid"), frame: separator("frame") };
  }

  get lora(): Lora | undefined {
    return this.#lora;
  }

  /** What the base checkpoint lacks: the separators, and LoRA's matrices. */
  get added(): [string, Parameter][] {
    return [...this.#separators.entries(), ...(this.#lora?.parameters.entries() ?? [])];
  }

  /** Puts LoRA on the linear layers that `choose` gives a shape. */
  adapt(choose: (layer: string) => LoraShape | undefined): Lora {
    return (this.#lora = new Lora(this.parameters, choose));
  }

  /** From the tower's features, [T, patches, its width], to visual tokens: [T, H, H, D]. */
  project(features: Tensor): Tensor {
    const side = Math.sqrt(features.shape[1]!);
    return this.projector.forward(features.reshape([features.shape[0]!, side, side, -1]));
  }

  /** Random separators confuse an untuned model, so both start as the line break that it already knows. */
  initialiseSeparators(lineBreakId: number): void {
    scope(() => {
      const lineBreak = this.#newline?.value ?? this.decoder.embedding.forward([lineBreakId]).reshape([-1]);
      for (const separator of Object.values(this.separators)) separator.assign(lineBreak);
    });
  }

  /** How many rows `plainMemory` has. */
  plainMemoryLength(frames: number, side: number): number {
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
    this.#separators.dispose();
    this.#lora?.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
