import { linearCrossEntropy } from "../cross-entropy.js";
import { attention, concat, layerNorm, linear, rmsNorm, rotary } from "../operations.js";
import type { Shape } from "../shape.js";
import type { Tensor } from "../tensor.js";
import * as reference from "./reference.js";
import { activations, dot, Grid, mean, sigmoid, softmax, sum } from "./reference.js";

export interface OperationCase {
  name: string;
  shapes: Shape[];
  /** Moves random inputs into the operation's domain. */
  domain?: (value: number) => number;
  /** Inputs from this one on are constants, with no gradient. */
  constantsFrom?: number;
  run(...inputs: Tensor[]): Tensor;
  define(...inputs: Grid[]): Grid;
}

const positive = (value: number): number => Math.abs(value) + 0.5;
const EPSILON = 0.01;

function elementwise(name: string, run: (x: Tensor) => Tensor, define: (x: number) => number): OperationCase {
  const domain = name === "log" || name === "sqrt" ? positive : undefined;
  return { name, shapes: [[3, 11]], domain, run, define: (x) => x.map((value) => define(value)) };
}

const unary = {
  neg: (x: number) => -x,
  exp: Math.exp,
  log: Math.log,
  sqrt: Math.sqrt,
  square: (x: number) => x * x,
  tanh: Math.tanh,
  sigmoid,
  silu: activations.silu,
  gelu: activations.gelu,
};

const unaryCases = [
  ...(Object.keys(unary) as (keyof typeof unary)[]).map((name) => elementwise(name, (x) => x[name](), unary[name])),
  elementwise("gelu by tanh", (x) => x.gelu("tanh"), activations.geluTanh),
];

const arithmetic = {
  add: (a: number, b: number) => a + b,
  sub: (a: number, b: number) => a - b,
  mul: (a: number, b: number) => a * b,
  div: (a: number, b: number) => a / b,
  maximum: (a: number, b: number) => Math.max(a, b),
};

const binaryCases = (Object.keys(arithmetic) as (keyof typeof arithmetic)[]).flatMap((name): OperationCase[] => [
  elementwise(
    `${name} with a number`,
    (x) => x[name](0.3),
    (x) => arithmetic[name](x, 0.3),
  ),
  {
    name: `${name} with broadcasting`,
    shapes: [
      [2, 1, 5],
      [3, 1],
    ],
    domain: name === "div" ? positive : undefined,
    run: (a, b) => a[name](b),
    define: (a, b) => Grid.from([2, 3, 5], (index) => arithmetic[name](a.at(index), b.at(index))),
  },
]);

const reductions = { sum, mean, max: (values: readonly number[]) => Math.max(...values) };

const reductionCases = (Object.keys(reductions) as (keyof typeof reductions)[]).flatMap((name): OperationCase[] => [
  {
    name: `${name} of everything`,
    shapes: [[3, 7]],
    run: (x) => x[name](),
    define: (x) => new Grid([], [reductions[name](x.values)]),
  },
  {
    name: `${name} over a middle axis`,
    shapes: [[2, 5, 3]],
    run: (x) => x[name](1, { keepAxes: true }),
    define: (x) => Grid.from([2, 1, 3], (index) => reductions[name](x.line(index, 1))),
  },
  {
    name: `${name} over two axes`,
    shapes: [[2, 5, 3]],
    run: (x) => x[name]([-1, 0]),
    define: (x) => Grid.from([5], ([row]) => reductions[name]([0, 1].flatMap((first) => x.line([first, row!, 0], 2)))),
  },
]);

const softmaxCases = [1, 2].flatMap((axis): OperationCase[] => {
  const define = (x: Grid): Grid => Grid.from(x.shape, (index) => softmax(x.line(index, axis))[index[axis]!]!);
  return [
    { name: `softmax over axis ${axis}`, shapes: [[2, 3, 7]], run: (x) => x.softmax(axis), define },
    {
      name: `logSoftmax over axis ${axis}`,
      shapes: [[2, 3, 7]],
      run: (x) => x.logSoftmax(axis),
      define: (x) => define(x).map(Math.log),
    },
  ];
});

const shapeCases: OperationCase[] = [
  {
    name: "permute, then reshape",
    shapes: [[2, 3, 5]],
    run: (x) => x.permute([2, 0, 1]).reshape([-1, 3]),
    define: (x) => new Grid([10, 3], Grid.from([5, 2, 3], ([c, a, b]) => x.at([a!, b!, c!])).values),
  },
  {
    name: "broadcastTo",
    shapes: [[3, 1]],
    run: (x) => x.broadcastTo([2, 3, 4]),
    define: (x) => Grid.from([2, 3, 4], (index) => x.at(index)),
  },
  {
    name: "slice",
    shapes: [[2, 7, 3]],
    run: (x) => x.slice(1, 2, 5),
    define: (x) => Grid.from([2, 3, 3], (index) => x.at(index.with(1, index[1]! + 2))),
  },
  {
    name: "take, with repeats",
    shapes: [[2, 5, 3]],
    run: (x) => x.take(1, [4, 0, 4, 2]),
    define: (x) => Grid.from([2, 4, 3], (index) => x.at(index.with(1, [4, 0, 4, 2][index[1]!]!))),
  },
  {
    name: "concat",
    shapes: [
      [2, 3, 2],
      [2, 1, 2],
    ],
    run: (a, b) => concat([a, b, a], 1),
    define: (a, b) =>
      Grid.from([2, 7, 2], (index) => (index[1] === 3 ? b.at(index) : a.at(index.with(1, index[1]! % 4)))),
  },
];

const productCases: OperationCase[] = [
  {
    name: "matmul with broadcasting",
    shapes: [
      [2, 1, 3, 5],
      [3, 5, 2],
    ],
    run: (a, b) => a.matmul(b),
    define: (a, b) => Grid.from([2, 3, 3, 2], (index) => dot(a.line(index, -1), b.line(index, -2))),
  },
  {
    // Large enough to leave a library's path for small products, which may broadcast differently.
    name: "matmul of a batch with one matrix",
    shapes: [
      [7, 1, 16, 33],
      [33, 17],
    ],
    constantsFrom: 0,
    run: (a, b) => a.matmul(b),
    define: (a, b) => Grid.from([7, 1, 16, 17], (index) => dot(a.line(index, -1), b.line(index, -2))),
  },
  {
    name: "linear of a vector",
    shapes: [[5], [3, 5]],
    run: (x, weight) => linear(x, weight),
    define: (x, weight) => reference.linear(x, weight),
  },
  {
    name: "linear of views",
    shapes: [
      [5, 5],
      [5, 5],
      [5, 2],
    ],
    run: (x, weight, bias) =>
      linear(x.transpose(), weight.transpose(), { bias: bias.transpose().slice(0, 1).reshape([5]) }),
    define: (x, weight, bias) =>
      Grid.from(
        [5, 5],
        ([row, column]) => dot(x.line([0, row!], 0), weight.line([0, column!], 0)) + bias.at([column!, 1]),
      ),
  },
  ...([undefined, "gelu", "geluTanh", "silu"] as const).map((activation): OperationCase => ({
    name: `linear with ${activation ?? "no activation"}`,
    shapes: [[2, 3, 7], [5, 7], [5]],
    run: (x, weight, bias) => linear(x, weight, { bias, activation }),
    define: (x, weight, bias) =>
      reference.linear(x, weight, bias).map((value) => (activation ? activations[activation](value) : value)),
  })),
];

const normCases = [31, 32, 33].flatMap((width): OperationCase[] => [
  {
    name: `layerNorm at width ${width}`,
    shapes: [[2, width], [width], [width]],
    run: (x, weight, bias) => layerNorm(x, weight, bias, EPSILON),
    define: (x, weight, bias) => reference.layerNorm(x, weight, bias, EPSILON),
  },
  {
    name: `rmsNorm at width ${width}`,
    shapes: [[2, width], [width]],
    run: (x, weight) => rmsNorm(x, weight, EPSILON),
    define: (x, weight) => reference.rmsNorm(x, weight, EPSILON),
  },
]);

function attentionCase(name: string, query: Shape, key: Shape, causal: boolean): OperationCase {
  return {
    name: `attention, ${name}`,
    shapes: [query, key, key],
    run: (q, k, v) => attention(q, k, v, { causal }),
    define: (q, k, v) => reference.attention(q, k, v, causal),
  };
}

const attentionCases: OperationCase[] = [
  {
    name: "rotary",
    shapes: [
      [2, 2, 3, 6],
      [3, 3],
      [3, 3],
    ],
    constantsFrom: 1,
    run: rotary,
    define: reference.rotary,
  },
  attentionCase("unmasked", [2, 2, 3, 4], [2, 2, 5, 4], false),
  attentionCase("causal", [1, 2, 5, 3], [1, 2, 5, 3], true),
  attentionCase("causal with grouped heads after a prefix", [2, 4, 2, 3], [2, 2, 5, 3], true),
  attentionCase("causal with one query", [1, 6, 1, 8], [1, 2, 3, 8], true),
];

const TARGETS = [2, 0, 6, 2, 5];

const lossCases = [35, 14].map((logitsPerChunk): OperationCase => ({
  name: `linearCrossEntropy in chunks of ${logitsPerChunk} logits`,
  shapes: [
    [5, 3],
    [7, 3],
  ],
  run: (x, weight) => linearCrossEntropy(x, weight, TARGETS, { logitsPerChunk }).to(x.dtype),
  define(x, weight) {
    const logits = reference.linear(x, weight);
    return new Grid([], [sum(TARGETS.map((target, row) => -Math.log(softmax(logits.line([row, 0], 1))[target]!)))]);
  },
}));

export const operationCases: OperationCase[] = [
  ...unaryCases,
  ...binaryCases,
  ...reductionCases,
  ...softmaxCases,
  ...shapeCases,
  ...productCases,
  ...normCases,
  ...attentionCases,
  ...lossCases,
];
