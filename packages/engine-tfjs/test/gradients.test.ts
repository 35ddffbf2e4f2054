// What the conformance suite's small cases do not reach.
import { attention, concat, customGrad, linear, Parameter, rotary, scope, valueAndGrad } from "@surgkit/core";
import type { Tensor } from "@surgkit/core";
import { createEngine, setup } from "@surgkit/engine-tfjs";
import { afterEach, expect, test } from "vitest";
import { binding } from "../src/binding.js";

await setup();
const engine = await createEngine();
const nativeTensors = (): number => binding().getNumOfTensors();
afterEach(() => expect(nativeTensors()).toBe(0));

type Forward = (...inputs: Tensor[]) => Tensor;

/** The result, then each input's gradient under a random upstream one. */
function differentiate(shapes: number[][], forward: Forward): Float32Array[] {
  return scope(() => {
    const parameters = shapes.map((shape, seed) => new Parameter(engine.randomNormal(shape, { seed })));
    let result = new Float32Array();
    const { gradients } = valueAndGrad(() => {
      const output = forward(...parameters.map(({ value }) => value));
      result = output.toFloat32Array();
      return output.mul(engine.randomNormal(output.shape, { seed: 99 })).sum();
    }, parameters);
    for (const parameter of parameters) parameter.dispose();
    return [result, ...gradients.map((gradient) => gradient.toFloat32Array())];
  });
}

function expectAgreement(shapes: number[][], actual: Forward, definition: Forward): void {
  const expected = differentiate(shapes, definition);
  differentiate(shapes, actual).forEach((values, i) => {
    expect(values).toHaveLength(expected[i].length);
    expect(values.reduce((worst, value, j) => Math.max(worst, Math.abs(value - expected[i][j])), 0)).toBeLessThan(1e-4);
  });
}

function plainAttention(query: Tensor, key: Tensor, value: Tensor, causal: boolean): Tensor {
  const [[, heads, queries, width], [, keyHeads, keys]] = [query.shape, key.shape];
  const shared = Array.from({ length: heads }, (_, head) => Math.floor((head * keyHeads) / heads));
  const mask = new Float32Array(queries * keys).map((_, i) =>
    causal && i % keys > Math.floor(i / keys) + keys - queries ? -Infinity : 0,
  );
  const scores = query.matmul(key.take(1, shared).transpose()).div(Math.sqrt(width));
  return scores
    .add(engine.tensor(mask, [queries, keys]))
    .softmax()
    .matmul(value.take(1, shared));
}

test.each([
  { blocks: "heads", query: [1, 5, 901, 4], key: [1, 5, 1003, 4], causal: false },
  { blocks: "heads and of rows that straddle heads", query: [2, 3, 701, 4], key: [2, 1, 2111, 4], causal: true },
])("attention in blocks of $blocks matches its definition", ({ query, key, causal }) => {
  expectAgreement(
    [query, key, key],
    (q, k, v) => attention(q, k, v, { causal }),
    (q, k, v) => plainAttention(q, k, v, causal),
  );
});

test.each([
  [
    [7, 1, 16, 33],
    [33, 17],
  ],
  [
    [7, 1, 16, 33],
    [1, 33, 17],
  ],
  [
    [16, 33],
    [7, 1, 33, 17],
  ],
])("matmul broadcasts %j by %j, which oneDNN gets wrong", (a, b) => {
  expectAgreement(
    [a, b],
    (left, right) => left.matmul(right),
    (left, right) =>
      left
        .reshape([...a, 1])
        .mul(right.reshape(b.toSpliced(-2, 0, 1)))
        .sum(-2),
  );
});

test("a NaN among many keys reaches the result", () => {
  scope(() => {
    const ones = engine.full([1, 1, 1024, 1], 1);
    const keys = engine.tensor(new Float32Array(1024).with(700, NaN), ones.shape);
    expect(attention(ones, keys, ones).toArray()).toEqual(Array(1024).fill(NaN));
  });
});

test("rotary has gradients for its angles too", () => {
  expectAgreement(
    [
      [2, 3, 5, 4],
      [5, 2],
      [5, 2],
    ],
    rotary,
    (x, cos, sin) => {
      const [first, second] = [x.slice(3, 0, 2), x.slice(3, 2)];
      return concat([first.mul(cos).sub(second.mul(sin)), second.mul(cos).add(first.mul(sin))], 3);
    },
  );
});

test.each<[string, number[][], Forward]>([
  ["linear with no rows", [[0, 3], [2, 3], [2]], (x, weight, bias) => linear(x, weight, { bias, activation: "gelu" })],
  [
    "linear of one empty row",
    [
      [1, 0],
      [2, 0],
    ],
    linear,
  ],
  [
    "matmul over an empty axis",
    [
      [2, 3, 0],
      [0, 4],
    ],
    (a, b) => a.matmul(b),
  ],
  [
    "attention with no queries",
    [
      [1, 2, 0, 4],
      [1, 1, 3, 4],
      [1, 1, 3, 4],
    ],
    (q, k, v) => attention(q, k, v, { causal: true }),
  ],
  ["softmax of no rows", [[0, 3]], (x) => x.softmax()],
  ["an empty slice", [[2, 3]], (x) => x.slice(1, 2, 2)],
  ["taking nothing", [[2, 3]], (x) => x.take(1, [])],
])("%s gives only zeros", (_, shapes, forward) => {
  const [result, ...gradients] = differentiate(shapes, forward);
  expect(gradients.map(({ length }) => length)).toEqual(shapes.map((shape) => shape.reduce((a, b) => a * b)));
  expect([result, ...gradients].flatMap((values) => [...values]).filter((value) => value !== 0)).toEqual([]);
});

test("ties share a gradient as they do in PyTorch", () => {
  scope(() => {
    using x = new Parameter(engine.tensor([3, 3, 1]));
    const gradient = (loss: () => Tensor): number[] => valueAndGrad(loss, [x]).gradients[0].toArray();
    expect(gradient(() => x.value.max())).toEqual([0.5, 0.5, 0]);
    expect(gradient(() => x.value.maximum(engine.tensor([3, 2, 2])).sum())).toEqual([0.5, 1, 0]);
    expect(gradient(() => x.value.maximum(3).sum())).toEqual([1, 1, 0]);
  });
});

/** Keeps only its inputs, and differentiates `forward` from within the outer backward pass. */
function recomputed(forward: Forward, ...inputs: Tensor[]): Tensor {
  const { autograd } = engine.backend;
  const [output] = customGrad(inputs, (kept) => ({
    outputs: [scope(() => forward(...kept))],
    backward([upstream]) {
      const leaves = kept.map((input) => input.derive(autograd.track(input.handle)));
      const loss = forward(...leaves)
        .mul(upstream)
        .sum();
      const gradients = autograd.backward(
        loss.handle,
        leaves.map(({ handle }) => handle),
      );
      return leaves.map((leaf, i) => leaf.derive(gradients[i]));
    },
  }));
  return output;
}

test("a custom gradient can run a backward pass of its own", () => {
  const block: Forward = (x, weight) => x.add(linear(x, weight).tanh());
  expectAgreement(
    [
      [3, 4],
      [4, 4],
    ],
    (x, weight) => recomputed(block, recomputed(block, x.exp(), weight), weight).mul(x),
    (x, weight) => block(block(x.exp(), weight), weight).mul(x),
  );
});

test("the tape keeps nothing for a frozen weight's gradient, nor for a result that was dropped", () => {
  scope(() => {
    using x = new Parameter(engine.zeros([2, 4]));
    const frozen = engine.zeros([4, 4]);
    const before = nativeTensors();
    valueAndGrad(() => {
      scope(() => void x.value.exp().tanh());
      const output = scope(() => linear(linear(linear(x.value, frozen), frozen), frozen));
      expect(nativeTensors()).toBe(before + 1);
      return output.sum();
    }, [x]);
  });
});

test("a history deeper than the call stack is differentiated and freed", () => {
  scope(() => {
    using x = new Parameter(engine.tensor([1]));
    const loss = (): Tensor => Array.from({ length: 20_000 }).reduce((sum: Tensor) => sum.add(x.value), x.value);
    expect(valueAndGrad(loss, [x]).gradients[0].item()).toBe(20_001);
  });
});
