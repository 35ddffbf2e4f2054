import { createRequire } from "node:module";
import { customGrad, scope, type Tensor } from "@surgkit/core";
import { runKernel } from "@surgkit/core/experimental";
import type { Scorer } from "@surgkit/temp-kernels/tensor";

type NativeFunction = (context: unknown, ...tensors: unknown[]) => void;
const addon = createRequire(import.meta.url)("../build/Release/max_similarity.node") as Record<
  "forward" | "backward",
  NativeFunction
>;

/** For each row of visual: [patches, width], its largest dot product with a row of text: [words, width]. */
export function maxSimilarity(visual: Tensor, text: Tensor): Tensor {
  const [scores] = customGrad([visual, text], (inputs) => {
    const shape = visual.shape.slice(0, 1);
    const [scores, best] = runKernel(
      {
        inputs,
        outputs: [
          { shape, dtype: "float32" },
          { shape, dtype: "int32" },
        ],
      },
      (context, lent, results) => addon.forward(context, ...lent, ...results),
    );
    return {
      outputs: [scores!],
      backward: ([upstream]) =>
        runKernel({ inputs: [...inputs, best!, upstream!], outputs: inputs }, (context, lent, results) =>
          addon.backward(context, ...lent, ...results),
        ),
    };
  });
  return scores!;
}

/** Ordinary tensor operations bring their own gradients, and mix freely with the kernel. */
function unitRows(x: Tensor): Tensor {
  const rows = x.to("float32").reshape([-1, x.shape.at(-1)!]);
  return rows.div(rows.square().sum(1, { keepAxes: true }).maximum(1e-24).sqrt());
}

/** Scores a patch by the one word that it matches best, where TEMP takes the mean over all words. */
export const bestWordScorer: Scorer = (visual, text) =>
  scope(() => maxSimilarity(unitRows(visual), unitRows(text)).reshape(visual.shape.slice(0, 3)));
