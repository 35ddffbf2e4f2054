// One suite for every place that the kernels run without a GPU: each SIMD path, and the CUDA source emulated.
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import type { NativeCall } from "../src/addon.js";
import type { HostTensor } from "../src/host.js";
import * as kernels from "../src/index.js";
import { callDriver, type DriverOptions } from "./support/driver.js";
import { fixtures, type Fixture } from "./support/fixtures.js";
import { assertClose, FLOAT_TYPES, narrow, narrowArray, randomArray, randomInputs, widen } from "./support/values.js";
import type { Elements, FloatType } from "./support/values.js";

const route = vi.hoisted((): { driver?: DriverOptions } => ({}));

vi.mock(import("../src/addon.js"), async (importOriginal) => {
  const original = await importOriginal();
  return {
    ...original,
    callAddon(untyped: NativeCall) {
      const call = untyped as NativeCall<HostTensor>;
      // An engine's outputs are uninitialised, so any element that a kernel skips must show.
      for (const { data } of Object.values(call.outputs)) data.fill(data instanceof Float32Array ? NaN : 0xffff);
      return route.driver ? callDriver(call, route.driver) : original.callAddon(call);
    },
  };
});

await kernels.setup();

interface Target {
  name: string;
  available: boolean;
  simd?: string;
  /** Builds the program that runs the kernels in place of the addon. */
  driver?: () => Promise<DriverOptions>;
}

function inputsOf({ inputs }: Fixture, dtype: FloatType): kernels.TempInputs<Elements> {
  const separators = { grid: narrow(inputs.grid.data, dtype), frame: narrow(inputs.frame.data, dtype) };
  return { visual: narrowArray(inputs.visual, dtype), text: narrowArray(inputs.text, dtype), separators };
}

function expectAll(
  actual: Record<string, unknown>,
  expected: Record<string, kernels.NdArray<Elements> | Elements>,
): void {
  for (const [name, values] of Object.entries(expected)) assertClose(name, actual[name] as typeof values, values);
}

export function checkFused(fixture: Fixture, dtype: FloatType): void {
  const { options, selected, ranks, outputs, upstream } = fixture;
  const result = kernels.temp(inputsOf(fixture, dtype), options);
  expect(result).toMatchObject({ selected, ranks });
  expectAll(
    { ...result },
    { memory: outputs.memory, patchScores: outputs.patchScores, frameScores: outputs.frameScores },
  );
  const given = { memory: narrowArray(upstream.memory, dtype), frameScores: upstream.frameScores.data };
  const gradients = kernels.tempBackward(inputsOf(fixture, dtype), given, options);
  expectAll({ ...gradients, ...gradients.separators }, fixture.gradients.temp);
}

/** The results of a forward and a backward pass. */
function runWhole(inputs: kernels.TempInputs<Elements>, memory: kernels.NdArray<Elements>): Record<string, Elements> {
  const options = { topK: 2 };
  const result = kernels.temp(inputs, options);
  const { visual, text, separators } = kernels.tempBackward(inputs, { memory }, options);
  return {
    memory: result.memory.data,
    frameScores: result.frameScores,
    visual: visual.data,
    text: text.data,
    ...separators,
  };
}

/** Runs the kernels on this target for the tests that `declare` declares. */
export function describeTarget({ name, available, simd, driver }: Target, declare: () => void): void {
  describe.skipIf(!available)(name, () => {
    beforeAll(async () => {
      vi.stubEnv("SURGKIT_TEMP_SIMD", simd);
      route.driver = await driver?.();
    });
    afterAll(() => {
      vi.unstubAllEnvs();
      route.driver = undefined;
    });
    declare();
  });
}

export function testTarget(target: Target): void {
  describeTarget(target, () => {
    describe.each(fixtures)("matches PyTorch: $name", (fixture) => {
      const { options, selected, ranks, outputs, upstream, gradients } = fixture;
      const scores = { patchScores: outputs.patchScores, frameScores: outputs.frameScores.data };

      test.each(FLOAT_TYPES)("cosineSimilarity in %s", (dtype) => {
        const inputs = inputsOf(fixture, dtype);
        expectAll({ ...kernels.cosineSimilarity(inputs) }, scores);
        const given = { patchScores: upstream.patchScores, frameScores: upstream.frameScores.data };
        expectAll({ ...kernels.cosineSimilarityBackward(inputs, given) }, gradients.similarity);
      });

      test("gumbelTopK", () => {
        const result = kernels.gumbelTopK(scores.frameScores, options);
        expect(result).toMatchObject({ selected, ranks });
        assertClose("probabilities", result.probabilities, outputs.probabilities);
        const given = { probabilities: upstream.probabilities.data };
        expectAll(kernels.gumbelTopKBackward(scores.frameScores, given, options), gradients.topK);
      });

      test.each(FLOAT_TYPES)("assemblePyramid in %s", (dtype) => {
        const inputs = { ...inputsOf(fixture, dtype), ...scores, selected };
        assertClose("memory", kernels.assemblePyramid(inputs, options).memory, outputs.memory);
        const found = kernels.assemblePyramidBackward(inputs, { memory: narrowArray(upstream.memory, dtype) }, options);
        expectAll({ ...found, ...found.separators }, gradients.pyramid);
      });

      test.each(FLOAT_TYPES)("temp in %s", (dtype) => checkFused(fixture, dtype));
    });

    // Too large to store. The portable path stands in, which the fixtures and the oracle both hold to the equations.
    const large = { "the paper's width": [3, 3, 3, 3584], "many frames and patches": [19, 13, 11, 40] };
    const cases = Object.entries(large).flatMap(([name, shape]) =>
      FLOAT_TYPES.map((dtype) => ({ name, shape, dtype })),
    );
    test.each(cases)("agrees with the portable path in float32 at $name, in $dtype", ({ shape, dtype }) => {
      const [frames, rows, columns, width] = shape;
      const tokens = kernels.memoryTokenCount({ frames, rows, columns, topK: 2 });
      const [inputs, upstream] = [randomInputs(shape, dtype), randomArray([tokens, width], 9, dtype)];
      const actual = runWhole(inputs, upstream);
      const wide = (array: kernels.NdArray<Elements>): kernels.NdArray => ({ ...array, data: widen(array.data) });
      const separators = { grid: widen(inputs.separators.grid), frame: widen(inputs.separators.frame) };
      const { driver } = route;
      route.driver = undefined;
      vi.stubEnv("SURGKIT_TEMP_SIMD", "portable");
      const expected = runWhole({ visual: wide(inputs.visual), text: wide(inputs.text), separators }, wide(upstream));
      vi.stubEnv("SURGKIT_TEMP_SIMD", target.simd);
      route.driver = driver;
      expectAll(actual, expected);
    });

    test("ties between identical frames go to the earlier", () => {
      const inputs = randomInputs([6, 3, 3, 37]);
      for (let frame = 1; frame < 6; frame++) inputs.visual.data.copyWithin(frame * 333, 0, 333);
      expect(kernels.temp(inputs, { topK: 3 })).toMatchObject({ selected: [0, 1, 2], ranks: [1, 2, 3] });
      expect(kernels.temp(inputs, { topK: 3, select: "spread" }).selected).toEqual([0, 2, 4]);
    });

    test("bfloat16 rounds ties to even", () => {
      // Each frame mean lies halfway between two bfloat16 values.
      const visual = { data: Uint16Array.of(0x3f80, 0x3f81, 0x3f81, 0x3f82), shape: [1, 1, 2, 2] };
      const { memory } = kernels.temp({ ...randomInputs(visual.shape, "bfloat16"), visual }, { topK: 1 });
      expect([...memory.data.slice(-2)]).toEqual([0x3f80, 0x3f82]);
    });

    describe.each([NaN, -Infinity])("refuses %d", (value) => {
      test.each(FLOAT_TYPES)("in the last element of each input, in %s", (dtype) => {
        const attempt = (spoil: (inputs: kernels.TempInputs<Elements>, upstream: Elements) => Elements) => () => {
          const [inputs, upstream] = [randomInputs([3, 2, 2, 19], dtype), randomArray([17, 19], 9, dtype)];
          const spoiled = spoil(inputs, upstream.data);
          spoiled.set(narrow(Float32Array.of(value), dtype), spoiled.length - 1);
          runWhole(inputs, upstream);
        };
        expect(attempt(({ visual }) => visual.data)).toThrow(/^temp: visual holds NaN/);
        expect(attempt(({ text }) => text.data)).toThrow(/^temp: text holds NaN/);
        expect(attempt(({ separators }) => separators.frame)).toThrow(/^temp: a separator holds NaN/);
        expect(attempt((_, upstream) => upstream)).toThrow(/^tempBackward: the upstream gradient holds NaN/);
      });

      test("among the frame scores", () => {
        expect(() => kernels.gumbelTopK(Float32Array.of(value, 1, value), { topK: 3 })).toThrow(/scores hold NaN/);
      });
    });
  });
}
