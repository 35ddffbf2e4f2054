import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { attention, customGrad, layerNorm, linear, Parameter, scope, valueAndGrad } from "@surgkit/core";
import type { Engine, Tensor } from "@surgkit/core";
import { expect } from "vitest";

const [TOKENS, WIDTH] = [64, 64];
const [WARM_UP_STEPS, STEPS] = [1000, 5000];
/** In bytes, over all the steps. One leaked activation a step would add 82 MB. */
const ALLOWED_GROWTH = { native: 20e6, javaScript: 2e6 };

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc") as () => void;

/** V8 reserves tens of MB more or less as it sees fit, so its heap is counted apart, by what is alive in it. */
function processMemory(): { native: number; javaScript: number } {
  collectGarbage();
  const { rss, heapTotal, heapUsed } = process.memoryUsage();
  return { native: rss - heapTotal, javaScript: heapUsed };
}

/** Trains a small attention block in one synchronous loop, in which no finalizer can run. */
export function expectFlatMemory(engine: Engine): void {
  using input = engine.randomNormal([1, 1, TOKENS, WIDTH], { seed: 0 });
  const parameters = [[WIDTH, WIDTH], [WIDTH], [WIDTH]].map((shape, seed) =>
    scope(() => new Parameter(engine.randomNormal(shape, { seed }).mul(0.1))),
  );
  const loss = (): Tensor => {
    const [weight, scale, bias] = parameters.map(({ value }) => value);
    const hidden = linear(layerNorm(input, scale, bias, 1e-5), weight);
    const [error] = customGrad([attention(hidden, input, input).sub(input)], ([x]) => ({
      outputs: [x.square()],
      backward: ([upstream]) => [upstream.mul(x).mul(2)],
    }));
    return error.mean();
  };
  const step = (): number =>
    scope(() => {
      const { value, gradients } = valueAndGrad(loss, parameters);
      parameters.forEach((parameter, i) => parameter.assign(parameter.value.sub(gradients[i].mul(0.5))));
      return value.item();
    });
  const train = (steps: number): { loss: number; bytes: typeof ALLOWED_GROWTH; tensors: number } => ({
    loss: Array.from({ length: steps }, step).at(-1),
    bytes: processMemory(),
    tensors: engine.memory().tensors,
  });

  const [first, warm, last] = [1, WARM_UP_STEPS, STEPS].map(train);
  expect(last.loss).toBeLessThan(first.loss / 2);
  expect(last.tensors).toBe(first.tensors);
  expect(last.bytes.native - warm.bytes.native).toBeLessThan(ALLOWED_GROWTH.native);
  expect(last.bytes.javaScript - warm.bytes.javaScript).toBeLessThan(ALLOWED_GROWTH.javaScript);
  for (const parameter of parameters) parameter.dispose();
}
