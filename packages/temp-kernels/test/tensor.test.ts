import { findProgram, randomNormal } from "@surgkit/base/internal";
import { scope, type Tensor } from "@surgkit/core";
import { createEngine, setup as setupEngine } from "@surgkit/engine-torch";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { setup, temp as tempOnArrays, type NdArray } from "../src/index.js";
import { memoryTokenCount, temp, type TempInputs, type TempOptions } from "../src/tensor/index.js";
import { fixtures } from "./support/fixtures.js";
import { tempOracle } from "./support/oracle.js";
import { differentiate, INPUT_NAMES, tensorCases } from "./support/tensor-checks.js";
import { assertClose, FLOAT_TYPES } from "./support/values.js";

await Promise.all([setup(), setupEngine()]);
const engine = await createEngine({ dtype: "float32" });
const gpu = await createEngine({ device: "cuda", dtype: "float32" }).catch(() => undefined);

for (const device of ["cpu", "cuda"]) {
  describe.skipIf(device === "cuda" && !(gpu && findProgram("nvcc")))(`on ${device}`, () => {
    beforeAll(() => setup({ device }));
    describe.each(FLOAT_TYPES)("in %s", (dtype) => {
      test.each(tensorCases)("$name", async ({ run }) => run(await createEngine({ device, dtype })));
    });
  });
}

function randomProblem(
  shape: [number, number, number, number],
  topK: number,
  seed = 0,
): Parameters<typeof differentiate>[1] {
  const [frames, rows, columns, width] = shape;
  const draw = (purpose: string, shape: number[]): NdArray => {
    return {
      data: randomNormal(
        { seed, purpose },
        shape.reduce((count, size) => count * size),
      ),
      shape,
    };
  };
  const memory = draw("memory", [memoryTokenCount({ frames, rows, columns, topK }), width]);
  return {
    inputs: {
      visual: draw("visual", shape),
      text: draw("text", [4, width]),
      grid: draw("grid", [width]),
      frame: draw("frame", [width]),
    },
    upstream: { memory, frameScores: draw("frameScores", [frames]) },
  };
}

function expectOracle(problem: Parameters<typeof differentiate>[1], options: TempOptions): void {
  const actual = differentiate(gpu ?? engine, problem, (inputs) => temp(inputs, options));
  const expected = differentiate(engine, problem, (inputs) => tempOracle(inputs, options));
  expect([actual.selected, actual.ranks]).toEqual([expected.selected, expected.ranks]);
  assertClose("memory", actual.memory, expected.memory);
  assertClose("frameScores", actual.frameScores, expected.frameScores);
  for (const name of INPUT_NAMES) assertClose(name, actual.gradients[name], expected.gradients[name]);
}

describe("the definition in plain operations", () => {
  test.each(fixtures.filter(({ options }) => !options.select))("matches PyTorch: $name", (fixture) => {
    const outcome = differentiate(engine, fixture, (inputs) => tempOracle(inputs, fixture.options));
    assertClose("memory", outcome.memory, fixture.outputs.memory);
    for (const name of INPUT_NAMES) assertClose(name, outcome.gradients[name], fixture.gradients.temp[name]);
  });

  test("is matched at any size and with any options", () => {
    const upTo = (max: number, min = 1): fc.Arbitrary<number> => fc.integer({ min, max });
    const form = fc.constantFrom("standardized", "paper");
    const options = fc.record({
      topK: upTo(8),
      weighting: fc.constantFrom("rescaled", "paper"),
      straightThrough: fc.boolean(),
      noise: fc.option(fc.record({ temperature: fc.constantFrom(0.2, 2), seed: fc.nat(), form }), { nil: undefined }),
    });
    const shapes = fc.tuple(upTo(12), upTo(5), upTo(5), upTo(300, 2));
    fc.assert(
      fc.property(shapes, options, fc.nat(), (shape, chosen, seed) =>
        expectOracle(randomProblem(shape, chosen.topK, seed), chosen),
      ),
    );
  });

  test("is matched at the paper's width and grid", () =>
    expectOracle(randomProblem([4, 14, 14, 3584], 2), { topK: 2 }));

  test("is matched where norms are below their floor", () => {
    const problem = randomProblem([3, 2, 2, 9], 2);
    problem.inputs.visual.data.fill(0, 0, 9).fill(1e-13, 9, 18);
    problem.inputs.text.data.fill(0, 0, 9).fill(-1e-13, 9, 18);
    expectOracle(problem, { topK: 2 });
  });

  test("is matched with a scorer of the caller's", () => {
    const scorer = (visual: Tensor, text: Tensor): Tensor => visual.matmul(text.transpose()).tanh().mean(-1);
    expectOracle(randomProblem([6, 2, 3, 5], 2), { topK: 2, scorer });
  });
});

function randomTensors(): TempInputs {
  const draw = (shape: number[], seed: number): Tensor => engine.randomNormal(shape, { seed });
  return {
    visual: draw([5, 2, 3, 700], 0),
    text: draw([3, 700], 1),
    separators: { grid: draw([700], 2), frame: draw([700], 3) },
  };
}

test("the engine's threads give the same bits as the private pool, also for a view", () => {
  scope(() => {
    const { visual, text, separators } = randomTensors();
    const view = visual.transpose(1, 2);
    const host = (tensor: Tensor): NdArray => ({ data: tensor.toFloat32Array(), shape: tensor.shape });
    const hostSeparators = { grid: host(separators.grid).data, frame: host(separators.frame).data };
    const expected = tempOnArrays({ visual: host(view), text: host(text), separators: hostSeparators }, { topK: 2 });
    expect(host(temp({ visual: view, text, separators }, { topK: 2 }).memory)).toEqual(expected.memory);
  });
});

test("a selector gets the scores and the capped count, and its order gives the ranks", () => {
  scope(() => {
    const seen: unknown[] = [];
    const selector = (scores: Float32Array, count: number): number[] => (seen.push(scores, count), [4, 0, 3, 1, 2]);
    const { selected, ranks, frameScores } = temp(randomTensors(), { topK: 9, selector });
    expect(seen).toEqual([frameScores.toFloat32Array(), 5]);
    expect([selected, ranks]).toEqual([
      [0, 1, 2, 3, 4],
      [2, 4, 5, 3, 1],
    ]);
  });
});

test.each<[string, (inputs: TempInputs) => Partial<TempInputs & TempOptions>, RegExp]>([
  ["a mixed type", ({ text }) => ({ text: text.to("bfloat16") }), /text must be float32 like visual, not bfloat16/],
  ["integers", ({ visual }) => ({ visual: visual.to("int32") }), /visual must be float32 or bfloat16, not int32/],
  ["a flat grid", ({ visual }) => ({ visual: visual.reshape([5, 6, 700]) }), /\[frames, rows, columns, width\]/],
  ["an array for a tensor", () => ({ text: [1, 2] as unknown as Tensor }), /text must be a Tensor/],
  ["a scorer's wrong shape", () => ({ scorer: (visual) => visual.mean([1, 2]) }), /must return a \[5, 2, 3\] tensor/],
  ["a scorer's NaN", () => ({ scorer: (visual) => visual.mean(-1).mul(NaN) }), /scores hold NaN/],
  ["a selector's repeat", () => ({ selector: () => [1, 1] }), /repeats a frame/],
  ["a selector's frame past the end", () => ({ selector: () => [1, 5] }), /from 0 to 4, not 5/],
  ["a selector's wrong count", () => ({ selector: () => [1] }), /must return 2 frames, not 1/],
])("%s is refused, and nothing leaks", (_, change, message) => {
  scope(() => {
    const inputs = randomTensors();
    const changed = { ...inputs, topK: 2, ...change(inputs) };
    const before = engine.memory().tensors;
    expect(() => temp(changed, changed)).toThrow(
      expect.objectContaining({ code: "INVALID_ARGUMENT", message: expect.stringMatching(message) }),
    );
    expect(engine.memory().tensors).toBe(before);
  });
});

test("tensors of two engines are refused", async () => {
  using text = (await createEngine({ dtype: "float32" })).zeros([3, 700]);
  expect(() => scope(() => temp({ ...randomTensors(), text }, { topK: 2 }))).toThrow(/different engines/);
});
