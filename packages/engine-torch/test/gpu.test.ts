// What only shows on a GPU, and at sizes where libtorch takes the kernels that real models get.
import { attention, Parameter, scope, valueAndGrad } from "@surgkit/core";
import { createEngine, setup } from "@surgkit/engine-torch";
import { describe, expect, test } from "vitest";
import { loadTorch } from "../src/addon.js";

await setup();

/** The result of `work`, and its gradients under a random upstream one. */
function differentiate(engine, shapes, work) {
  return scope(() => {
    const leaves = shapes.map(
      (shape, seed) => new Parameter(engine.randomNormal(shape, { seed }).to("bfloat16").to(engine.dtype)),
    );
    const run = () => work(...leaves.map(({ value }) => value));
    const upstream = engine.randomNormal(run().shape, { seed: 9 });
    const results = [run(), ...valueAndGrad(() => run().mul(upstream).sum(), leaves).gradients];
    for (const leaf of leaves) leaf.dispose();
    return results.map((result) => result.toFloat32Array());
  });
}

const norm = (values) => Math.sqrt(values.reduce((sum, value) => sum + value ** 2, 0));
const relativeError = (actual, expected) => norm(actual.map((value, i) => value - expected[i])) / norm(expected);

const attend = ({ heads, keyHeads, queries, keys, width, causal }) => ({
  shapes: [[1, queries, heads, width], ...Array(2).fill([1, keys, keyHeads, width])],
  work: (...inputs) => attention(...inputs.map((input) => input.transpose(1, 2)), { causal }),
});
const decoder = { heads: 14, keyHeads: 2, width: 128, causal: true };
const JOBS = Object.entries({
  "attention in a tower": attend({ heads: 4, keyHeads: 4, queries: 729, keys: 729, width: 72, causal: false }),
  "attention over a whole prompt": attend({ ...decoder, queries: 700, keys: 700 }),
  "attention over the rest of a prompt": attend({ ...decoder, queries: 300, keys: 1324 }),
  "attention for one token": attend({ ...decoder, queries: 1, keys: 2401 }),
  "rows that are taken many times": {
    shapes: [[500, 96]],
    work: (x) =>
      x.take(
        0,
        Array.from({ length: 4000 }, (_, i) => (7 * i) % 500),
      ),
  },
});

describe.skipIf(loadTorch().addon.describeCuda().devices === 0)("on a GPU", () => {
  describe.each([
    ["float32", 1e-5],
    ["bfloat16", 2e-2],
  ])("in %s", (dtype, tolerance) => {
    test.each(JOBS)("%s gives the CPU's values and gradients, and the same bits again", async (_, { shapes, work }) => {
      const gpu = await createEngine({ device: "cuda", dtype });
      const expected = differentiate(await createEngine({ dtype: "float32" }), shapes, work);
      const [first, second] = [0, 1].map(() => differentiate(gpu, shapes, work));
      first.forEach((values, i) => expect(relativeError(values, expected[i])).toBeLessThan(tolerance));
      first.forEach((values, i) => expect(relativeError(second[i], values)).toBe(0));
    });
  });

  test("running out of memory is an error with a code, and work goes on", async () => {
    const engine = await createEngine({ device: "cuda", dtype: "float32" });
    expect(() => engine.zeros([2 ** 20, 2 ** 20])).toThrow(expect.objectContaining({ code: "OUT_OF_MEMORY" }));
    expect(scope(() => engine.full([3], 2).sum().item())).toBe(6);
  });
});
