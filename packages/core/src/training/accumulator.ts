import { valueAndGrad } from "../gradients.js";
import { concat } from "../operations.js";
import type { Parameter } from "../parameter.js";
import { scope, unscoped } from "../scope.js";
import type { Tensor } from "../tensor.js";

/** Sums one step's gradients in float32. This is all that data-parallel ranks would have to exchange. */
export class Accumulator implements Disposable {
  /** One for each parameter, of the mean loss over the step's batches. */
  readonly gradients: Tensor[] = [];
  loss = 0;
  readonly #metrics = new Map<string, number[]>();

  constructor(
    private readonly parameters: readonly Parameter[],
    private readonly batches: number,
  ) {}

  add(compute: () => { loss: Tensor; metrics?: Record<string, number> }): void {
    scope(() => {
      const { value, gradients } = valueAndGrad(() => {
        const { loss, metrics = {} } = compute();
        for (const [name, metric] of Object.entries(metrics)) {
          this.#metrics.set(name, [...(this.#metrics.get(name) ?? []), metric]);
        }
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

  /** Each is a mean over the batches that reported it. */
  get metrics(): Record<string, number> {
    const mean = (values: number[]): number => values.reduce((sum, value) => sum + value) / values.length;
    return Object.fromEntries([...this.#metrics].map(([name, values]) => [name, mean(values)]));
  }

  norm(): number {
    return scope(() => {
      const squares = this.gradients.map((gradient) => scope(() => gradient.square().sum().reshape([1])));
      return Math.sqrt(concat(squares).sum().item());
    });
  }

  dispose(): void {
    for (const gradient of this.gradients) gradient.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
