import type { Parameter } from "../parameter.js";
import { scope, unscoped } from "../scope.js";
import type { Tensor } from "../tensor.js";
import type { OptimizerSettings } from "./job.js";

/** What the optimizer keeps for one parameter, all in float32. */
export interface AdamWState {
  /** The master copy. In a 16-bit parameter, most updates would round to nothing. */
  weight: Tensor;
  /** Absent until the first update. */
  moments?: { first: Tensor; second: Tensor; updates: number };
}

/** AdamW (Loshchilov and Hutter, 2019), step for step as in PyTorch. */
export class AdamW implements Disposable {
  readonly #states = new Map<string, AdamWState>();
  readonly #parameters: ReadonlyMap<string, Parameter>;

  constructor(
    parameters: Iterable<readonly [string, Parameter]>,
    private readonly settings: OptimizerSettings,
  ) {
    this.#parameters = new Map(parameters);
    for (const [name, { value }] of this.#parameters) scope(() => this.set(name, { weight: value.to("float32") }));
  }

  /** Borrowed, until the next update. */
  get states(): ReadonlyMap<string, AdamWState> {
    return this.#states;
  }

  /** Replaces a parameter's state and its value. Later updates may write into the moments. */
  set(name: string, { weight, moments }: AdamWState): void {
    const parameter = this.#parameters.get(name)!;
    const kept = unscoped(() => ({
      weight: weight.alias(),
      moments: moments && { ...moments, first: moments.first.alias(), second: moments.second.alias() },
    }));
    scope(() => parameter.assign(weight.to(parameter.value.dtype)));
    release(this.#states.get(name));
    this.#states.set(name, kept);
  }

  /** `gradient` is in float32. */
  update(name: string, gradient: Tensor, learningRate: number, weightDecay: number): void {
    const { betas = [0.9, 0.999], epsilon = 1e-8 } = this.settings;
    const { weight, moments } = this.#states.get(name)!;
    const { engine, shape } = weight;
    scope(() => {
      const first = moments?.first ?? engine.zeros(shape, "float32");
      const second = moments?.second ?? engine.zeros(shape, "float32");
      const updates = (moments?.updates ?? 0) + 1;
      const next = engine.backend.adamW(
        { weight: weight.handle, first: first.handle, second: second.handle },
        gradient.handle,
        { learningRate, weightDecay, betas, epsilon, updates },
      );
      this.set(name, {
        weight: weight.derive(next.weight),
        moments: { first: weight.derive(next.first), second: weight.derive(next.second), updates },
      });
    });
  }

  forgetMoments(): void {
    for (const [name, { weight }] of this.#states) this.set(name, { weight });
  }

  [Symbol.dispose](): void {
    for (const state of this.#states.values()) release(state);
  }
}

function release(state: AdamWState | undefined): void {
  for (const tensor of [state?.weight, state?.moments?.first, state?.moments?.second]) tensor?.dispose();
}
