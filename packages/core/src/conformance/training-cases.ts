import assert from "node:assert/strict";
import type { Engine } from "../engine.js";
import { valueAndGrad } from "../gradients.js";
import { Parameter } from "../parameter.js";
import { checkpoint } from "../recompute.js";
import type { Tensor } from "../tensor.js";
import { AdamW } from "../training/adamw.js";

export const trainingCases: Record<string, (engine: Engine) => void> = {
  "checkpoints give the gradients of their inputs and weights, also one inside another"(engine) {
    using input = new Parameter(engine.tensor([1, 2]));
    using weight = new Parameter(engine.tensor([3, 4]));
    using frozen = new Parameter(engine.tensor([2, 2]));
    let runs = 0;
    const inner = ([x]: Tensor[]): Tensor => (runs++, x!.mul(weight.value).mul(frozen.value));
    const outer = ([x, constant]: Tensor[]): Tensor => checkpoint(inner, [x!.add(constant!)], [frozen, weight]);
    const loss = (): Tensor => checkpoint(outer, [input.value, engine.tensor([1, 1])], [weight]).sum();
    const { value, gradients } = valueAndGrad(loss, [input, weight]);
    assert.deepEqual(
      [value, ...gradients].map((tensor) => tensor.toArray()),
      [[36], [6, 8], [4, 6]],
    );
    assert.equal(runs, 3);
  },

  "AdamW follows its definition in float32, and leaves earlier values alone"(engine) {
    const [rate, decay, betas, epsilon] = [0.01, 0.1, [0.8, 0.9] as const, 1e-3];
    // Transposed, so that an engine cannot assume that the weight lies in row-major order.
    const start = engine.tensor([1, 3, -2, 0.5], [2, 2]).transpose();
    using parameter = new Parameter(start);
    using optimizer = new AdamW([["weight", parameter]], { betas, epsilon });
    const expected = start.toArray().map((weight) => ({ weight, first: 0, second: 0 }));
    for (let step = 1; step <= 3; step++) {
      const gradient = engine.randomNormal([2, 2], { seed: step, dtype: "float32" }).transpose();
      gradient.toArray().forEach((slope, i) => {
        const state = expected[i]!;
        state.first = betas[0] * state.first + (1 - betas[0]) * slope;
        state.second = betas[1] * state.second + (1 - betas[1]) * slope ** 2;
        const move =
          state.first / (1 - betas[0] ** step) / (Math.sqrt(state.second / (1 - betas[1] ** step)) + epsilon);
        state.weight -= rate * (move + decay * state.weight);
      });
      optimizer.update("weight", gradient, rate, decay);
    }
    const master = optimizer.states.get("weight")!.weight;
    master.toArray().forEach((weight, i) => assert.ok(Math.abs(weight - expected[i]!.weight) < 1e-6, `weight ${i}`));
    assert.deepEqual(parameter.value.toArray(), master.to(engine.dtype).toArray());
    assert.deepEqual(start.toArray(), [1, -2, 3, 0.5]);
  },
};
