// Compares the kernel and its gradient with their definition in plain tensor operations.
//   node dist/check.js [DEVICE]
import { Parameter, valueAndGrad, type Tensor } from "@surgkit/core";
import { createEngine } from "@surgkit/engine-torch";
import { maxSimilarity } from "./scorer.js";

const engine = await createEngine({ device: process.argv[2], dtype: "float32" });
using visual = new Parameter(engine.randomNormal([203, 33], { seed: 1 }));
using text = new Parameter(engine.randomNormal([7, 33], { seed: 2 }));
using upstream = engine.randomNormal([203], { seed: 3 });

function results(score: (visual: Tensor, text: Tensor) => Tensor): Tensor[] {
  const { gradients } = valueAndGrad(() => score(visual.value, text.value).mul(upstream).sum(), [visual, text]);
  return [score(visual.value, text.value), ...gradients];
}

const expected = results((x, t) => x.matmul(t.transpose()).max(1));
const errors = results(maxSimilarity).map((actual, i) => actual.sub(expected[i]!).square().max().sqrt().item());
console.log(
  `Largest errors of the scores and both gradients: ${errors.map((error) => error.toExponential(1)).join(", ")}`,
);
if (!errors.every((error) => error < 1e-4)) process.exitCode = 1;
