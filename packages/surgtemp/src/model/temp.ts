// TEMP, which turns a video's tokens into the memory pyramid for one question (equations 7 to 19). Its arithmetic is in
// @surgkit/temp-kernels. Axes: T frames, H tokens per side, L question tokens, D the language model's width.
import { ParameterSet, scope, type Engine, type Parameter, type Tensor } from "@surgkit/core";
import { temp, type TempOptions, type TempResult } from "@surgkit/temp-kernels/tensor";

export class Temp {
  /** The two separators (equations 14 and 18), which no base checkpoint holds. */
  readonly parameters = new ParameterSet();
  readonly #grid: Parameter;
  readonly #frame: Parameter;

  constructor(width: number) {
    this.#grid = this.parameters.declare("separators.grid", [width]);
    this.#frame = this.parameters.declare("separators.frame", [width]);
  }

  /** Gives both separators the same value: [D]. */
  setSeparators(value: Tensor): void {
    this.#grid.assign(value);
    this.#frame.assign(value);
  }

  /** visual: [T, H, H, D], and text: [L, D]. */
  forward(visual: Tensor, text: Tensor, options: TempOptions): TempResult {
    return temp({ visual, text, separators: { grid: this.#grid.value, frame: this.#frame.value } }, options);
  }
}

/** Runs TEMP on one number, so that kernels which are not set up show now, and not after the video is encoded. */
export function requireKernels(engine: Engine): void {
  scope(() => {
    const one = engine.full([1], 1);
    const inputs = {
      visual: one.reshape([1, 1, 1, 1]),
      text: one.reshape([1, 1]),
      separators: { grid: one, frame: one },
    };
    temp(inputs, { topK: 1 });
  });
}
