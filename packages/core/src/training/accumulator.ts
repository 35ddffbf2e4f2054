import { groupBy, mean } from "@surgkit/base/internal";
import type { Engine } from "../engine.js";
import { valueAndGrad } from "../gradients.js";
import { concat } from "../operations.js";
import type { Parameter } from "../parameter.js";
import { scope, unscoped } from "../scope.js";
import type { Tensor } from "../tensor.js";
import { gather, sumOverRanks } from "./ranks.js";

/** Sums one step's gradients in float32. */
export class Accumulator implements Disposable {
  /** One for each parameter, of the mean loss over the step's batches. */
  readonly gradients: Tensor[] = [];
  loss = 0;
  #metrics: [name: string, value: number][] = [];

  constructor(
    private readonly parameters: readonly Parameter[],
    private readonly batches: number,
  ) {}

  add(compute: () => { loss: Tensor; metrics?: Record<string, number> }): void {
    scope(() => {
      const { value, gradients } = valueAndGrad(() => {
        const { loss, metrics = {} } = compute();
        this.#metrics.push(...Object.entries(metrics));
        return loss.to("float32").div(this.batches);
      }, this.parameters);
      this.loss += value.item();
      gradients.forEach((gradient, i) => {
        // Freed one by one, so that no third copy of every gradient is ever held.
        using fresh = gradient;
        using widened = fresh.to("float32");
        using earlier = this.gradients[i];
        this.gradients[i] = unscoped(() => earlier?.add(widened) ?? widened.alias());
      });
    });
  }

  /** Takes in the other ranks' batches. Every rank then holds the same sums. */
  combine(engine: Engine): void {
    // A rank may have had no batch.
    this.parameters.forEach(({ shape }, i) => (this.gradients[i] ??= unscoped(() => engine.zeros(shape, "float32"))));
    sumOverRanks(engine, this.gradients);
    const all = gather(engine, { loss: this.loss, metrics: this.#metrics });
    this.loss = all.reduce((sum, { loss }) => sum + loss, 0);
    this.#metrics = all.flatMap(({ metrics }) => metrics);
  }

  /** Each is a mean over the batches that reported it. */
  get metrics(): Record<string, number> {
    const byName = [...groupBy(this.#metrics, ([name]) => name)];
    return Object.fromEntries(byName.map(([name, own]) => [name, mean(own.map(([, value]) => value))]));
  }

  norm(): number {
    return scope(() => {
      const squares = this.gradients.map((gradient) => scope(() => gradient.square().sum().reshape([1])));
      return Math.sqrt(concat(squares).sum().item());
    });
  }

  [Symbol.dispose](): void {
    for (const gradient of this.gradients) gradient.dispose();
  }
}
