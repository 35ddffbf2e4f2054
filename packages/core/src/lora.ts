import { checkInteger, invalidArgument, randomUniform } from "@surgkit/base/internal";
import { Linear, type LowRankUpdate } from "./layers.js";
import { ParameterSet } from "./parameter.js";
import { scope } from "./scope.js";
import type { Tensor } from "./tensor.js";

/** One layer's update is `scale · B · A`, where A has `rank` rows. peft's scale is alpha / rank. */
export interface LoraShape {
  rank: number;
  scale: number;
}

/** Low-rank updates (Hu et al., 2021) on a model's linear layers. They take effect at once, and until disposed. */
export class Lora implements Disposable {
  /** `LAYER.lora_A.weight`, [rank, in], and `LAYER.lora_B.weight`, [out, rank], as peft names them. */
  readonly parameters = new ParameterSet();
  readonly #layers = new Map<string, Linear>();

  /** `choose` gets the name of each linear layer of `model`, and returns undefined to leave it alone. */
  constructor(model: ParameterSet, choose: (layer: string) => LoraShape | undefined) {
    for (const [weightName, weight] of model.entries()) {
      const [name, layer] = [weightName.replace(/\.weight$/, ""), Linear.withWeight(weight)];
      const shape = layer && choose(name);
      if (!layer || !shape) continue;
      if (layer.update) throw invalidArgument(`Lora: ${name} already has an update. Dispose of that one first.`);
      checkInteger("Lora: rank", shape.rank, 1);
      const [outputs, inputs] = weight.shape as [number, number];
      layer.update = {
        down: this.parameters.declare(`${name}.lora_A.weight`, [shape.rank, inputs]),
        up: this.parameters.declare(`${name}.lora_B.weight`, [outputs, shape.rank]),
        scale: shape.scale,
      };
      this.#layers.set(name, layer);
    }
  }

  /** The layers that it updates, by name. */
  get layers(): Map<string, LoraShape> {
    return new Map(
      [...this.#layers].map(([name, { update }]) => [name, { rank: update!.down.shape[0]!, scale: update!.scale }]),
    );
  }

  /** As in peft, A is uniform within 1 / sqrt(in) and B is zero, so the model starts unchanged. It must be loaded. */
  initialise(seed: number): void {
    for (const [name, { weight, update }] of this.#layers) {
      const { down, up } = update!;
      const [rank, inputs] = down.shape as [number, number];
      const draws = randomUniform({ seed, purpose: `lora ${name}` }, rank * inputs);
      scope(() => {
        const { engine } = weight.value;
        down.assign(
          engine.tensor(
            draws.map((u) => (2 * u - 1) / Math.sqrt(inputs)),
            down.shape,
          ),
        );
        up.assign(engine.zeros(up.shape));
      });
    }
  }

  /**
   * Adds each update into its layer's weight, which rounds it to the weight's type, and disposes of the updates.
   * Returns the size of that rounding error as a share of the updates' size, both over all layers.
   */
  merge(): number {
    let [error, whole] = [0, 0];
    for (const { weight, update } of this.#layers.values()) {
      scope(() => {
        const [before, change] = [weight.value.to("float32"), product(update!)];
        const merged = before.add(change).to(weight.value.dtype);
        error += merged.to("float32").sub(before).sub(change).square().sum().item();
        whole += change.square().sum().item();
        weight.assign(merged);
      });
    }
    this.dispose();
    return whole > 0 ? Math.sqrt(error / whole) : 0;
  }

  dispose(): void {
    for (const layer of this.#layers.values()) layer.update = undefined;
    this.#layers.clear();
    this.parameters.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}

function product({ down, up, scale }: LowRankUpdate): Tensor {
  return up.value.to("float32").matmul(down.value.to("float32")).mul(scale);
}
