import { SurgkitError } from "@surgkit/base";
import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { callAddon } from "../src/addon.js";
import * as kernels from "../src/index.js";
import { DEFAULT_SETTINGS, type Settings } from "../src/options.js";
import { randomArray, randomInputs } from "./support/values.js";

await kernels.setup();
afterEach(() => vi.unstubAllEnvs());

const inputs = randomInputs([4, 2, 3, 8]);
const { visual } = inputs;
const floats = (...shape: number[]): kernels.NdArray => randomArray(shape, 0) as kernels.NdArray;

function expectRefusal(call: () => unknown, message: RegExp): void {
  expect(call).toThrow(expect.objectContaining({ name: "SurgkitError", code: "INVALID_ARGUMENT" }));
  expect(call).toThrow(message);
}

function detached(): Float32Array {
  const data = new Float32Array(visual.data.length);
  structuredClone(data, { transfer: [data.buffer] });
  return data;
}

test.each<[string, object, RegExp]>([
  ["no visual", { visual: undefined }, /visual must be an object: \{ data, shape \}/],
  ["a plain array", { visual: { ...visual, data: [...visual.data] } }, /visual.data must be a Float32Array/],
  ["float64", { visual: { ...visual, data: Float64Array.from(visual.data) } }, /visual.data must be a Float32Array/],
  ["a transferred buffer", { visual: { ...visual, data: detached() } }, /holds 0 values, but \[4, 2, 3, 8\] needs 192/],
  ["no shape", { visual: { data: visual.data } }, /visual.shape must be an array/],
  ["three axes", { visual: { ...visual, shape: [4, 6, 8] } }, /\[frames, rows, columns, width\].*not \[4, 6, 8\]/],
  ["negative sizes", { visual: { ...visual, shape: [-4, -2, 3, 8] } }, /whole number of at least 0, not -4/],
  ["fractional sizes", { visual: { ...visual, shape: [0.5, 16, 3, 8] } }, /whole number/],
  [
    "sizes that wrap 64 bits",
    { visual: { data: new Float32Array(), shape: [2 ** 32, 2 ** 32, 1, 8] } },
    /holds 0 values/,
  ],
  ["no frames", { visual: floats(0, 2, 3, 8) }, /none of them 0/],
  ["no text", { text: floats(0, 8) }, /text must have the shape \[tokens, width\], each from 1/],
  ["another width", { text: floats(3, 9) }, /text must have the shape \[3, 8\], not \[3, 9\]/],
  ["another type", { text: randomArray([3, 8], 0, "bfloat16") }, /text must be float32 like visual, not bfloat16/],
  ["no separators", { separators: undefined }, /separators must be an object/],
  [
    "a short separator",
    { separators: { ...inputs.separators, grid: floats(7).data } },
    /separators.grid must have the shape \[8\]/,
  ],
  ["squares that overflow", { visual: { ...visual, data: visual.data.map(() => 1e30) } }, /too large to square/],
  ["no topK", { topK: undefined }, /topK must be a whole number of at least 1/],
  ["a topK of 0", { topK: 0 }, /topK must be a whole number of at least 1, not 0/],
  ["an unknown mode", { select: "best" }, /select must be one of top, spread, uniform, random/],
  ["an unknown weighting", { weighting: "none" }, /weighting must be one of rescaled, paper/],
  ["a temperature of 0", { noise: { temperature: 0, seed: 1 } }, /noise.temperature must be finite/],
  ["noise without a seed", { noise: { temperature: 1 } }, /seed must be a whole number/],
])("temp refuses %s", (_, change, message) => {
  const changed = { ...inputs, topK: 2, ...change };
  expectRefusal(() => kernels.temp(changed, changed), message);
});

test("the single kernels and the backward passes check their own arguments", () => {
  const pyramid = { ...inputs, ...kernels.cosineSimilarity(inputs), selected: [0, 2] };
  const spoiled = { ...pyramid.patchScores, data: pyramid.patchScores.data.with(7, NaN) };
  const { frameScores } = pyramid;
  expectRefusal(() => kernels.assemblePyramid({ ...pyramid, selected: [0, 4] }), /from 0 to 3, not 4/);
  expectRefusal(() => kernels.assemblePyramid({ ...pyramid, selected: [] }), /at least one frame/);
  expectRefusal(() => kernels.assemblePyramid({ ...pyramid, patchScores: floats(4, 6) }), /\[4, 2, 3\], not \[4, 6\]/);
  expectRefusal(() => kernels.assemblePyramid({ ...pyramid, patchScores: spoiled }), /scores hold NaN/);
  expectRefusal(
    () => kernels.assemblePyramid({ ...pyramid, visual: { ...visual, data: visual.data.with(50, NaN) } }),
    /visual holds NaN/,
  );
  expectRefusal(
    () => kernels.gumbelTopK(new Float32Array(), { topK: 1 }),
    /frameScores must have the shape \[frames\]/,
  );
  expectRefusal(() => kernels.tempBackward(inputs, { memory: floats(22, 8) }, { topK: 2 }), /\[23, 8\], not \[22, 8\]/);
  expectRefusal(
    () => kernels.cosineSimilarityBackward(inputs, { patchScores: spoiled }),
    /upstream gradient holds NaN/,
  );
  expectRefusal(
    () => kernels.gumbelTopKBackward(frameScores, { probabilities: frameScores.with(0, NaN) }),
    /upstream gradient holds NaN/,
  );
  expectRefusal(() => kernels.memoryTokenCount({ frames: 9, rows: 2 ** 30, columns: 2 ** 30, topK: 9 }), /too many/);
});

test("any value in place of an argument gives a result or a SurgkitError", () => {
  const names = fc.constantFrom("visual", "text", "separators", "topK", "select", "noise", "weighting");
  // Objects get the keys that the kernels read, so that the values under them are tried too.
  const key = fc.constantFrom("data", "shape", "grid", "frame", "temperature", "seed", "step", "form");
  fc.assert(
    fc.property(names, fc.anything({ withTypedArray: true, key }), (name, value) => {
      const changed = { ...inputs, topK: 2, [name]: value };
      try {
        kernels.temp(changed, changed);
      } catch (error) {
        expect(error).toBeInstanceOf(SurgkitError);
      }
    }),
    { numRuns: 500 },
  );
});

test.each([
  ["SURGKIT_TEMP_SIMD", "mmx", /SURGKIT_TEMP_SIMD must be one of .*portable, not "mmx"/],
  ["SURGKIT_TEMP_THREADS", "0", /SURGKIT_TEMP_THREADS must be a whole number from 1/],
])("%s=%s is refused", (name, value, message) => {
  vi.stubEnv(name, value);
  expectRefusal(() => kernels.temp(inputs, { topK: 2 }), message);
});

describe("the addon does not rely on its caller's checks", () => {
  const scores = { ...floats(4), dtype: "float32" };
  test.each<[string, { frameScores?: unknown; context?: unknown; settings?: Partial<Settings> }, RegExp]>([
    ["a shape larger than its data", { frameScores: { ...scores, shape: [400] } }, /holds 4 values/],
    ["a type unlike its data", { frameScores: { ...scores, dtype: "bfloat16" } }, /typed array that its dtype/],
    ["a number for a tensor", { frameScores: 4 }, /frameScores must be a tensor/],
    ["a context that no engine lent", { context: {} }, /not a context lent by an engine/],
    ["more frames than there are", { settings: { topK: 5 } }, /topK must be from 1/],
    ["a frame out of range", { settings: { choice: "given", frames: [-1] } }, /distinct frames from 0 to 3/],
    ["too few draws", { settings: { noise: "paper", gumbel: [1] } }, /one finite draw for each frame/],
  ])("%s", (_, { frameScores = scores, context, settings }, message) => {
    const tensors = { inputs: { frameScores }, outputs: { probabilities: { ...floats(4), dtype: "float32" } } };
    const all = { ...DEFAULT_SETTINGS, choice: "top" as const, topK: 2, ...settings };
    expectRefusal(() => callAddon({ kernel: "gumbelTopK", ...tensors, context, settings: all }), message);
  });
});
