import { linear, Parameter, scope, valueAndGrad, type Engine, type Tensor } from "@surgkit/core";
import { temp } from "../../packages/temp-kernels/src/tensor/index.js";
import { median, timeRuns } from "../bench/measure.js";

const WIDTH = 3584;

/** Median milliseconds at the paper's size, as a caller sees them: launches and the wait for the result included. */
export function timeAddons(engine: Engine): Record<string, number> {
  const runs = engine.device === "cpu" ? { warmUps: 1, runs: 5 } : { warmUps: 20, runs: 200 };
  const time = (work: () => unknown): number => median(timeRuns(() => scope(() => void work()), runs));
  const draw = (seed: number, ...shape: number[]): Tensor => engine.randomNormal(shape, { seed });

  return scope(() => {
    // Broadcast, because the values are drawn in JavaScript, which would take long for all of them.
    using visual = new Parameter(draw(0, 1, 14, 14, WIDTH).add(draw(1, 64, 1, 1, WIDTH)));
    const inputs = { text: draw(2, 24, WIDTH), separators: { grid: draw(3, WIDTH), frame: draw(4, WIDTH) } };
    const forward = (): Tensor => temp({ ...inputs, visual: visual.value }, { topK: 10 }).memory;
    const weight = draw(5, 1, WIDTH).add(draw(6, WIDTH, 1));
    const memory = forward();
    // The kernels wait for the device by themselves. Reading a value makes the engine's operations wait too.
    return {
      "fused TEMP, forward": time(forward),
      "fused TEMP, forward and backward": time(() => valueAndGrad(() => forward().sum(), [visual]).value.item()),
      "one read of its input": time(() => visual.value.sum().item()),
      "a linear layer on its memory": time(() => linear(memory, weight).sum().item()),
    };
  });
}
