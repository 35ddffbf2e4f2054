import { conformanceCases } from "@surgkit/core/conformance";
import { createEngine, setup } from "@surgkit/engine-tfjs";
import { setup as setupKernels } from "@surgkit/temp-kernels";
import { describe, expect, test } from "vitest";
import { tensorCases } from "../../temp-kernels/test/support/tensor-checks.js";
import { binding } from "../src/binding.js";

await Promise.all([setup(), setupKernels()]);
const engine = await createEngine();

describe.each([
  ["the engine", conformanceCases],
  ["TEMP, with gradients", tensorCases],
])("%s", (_, cases) => {
  test.each(cases)("$name", ({ run }) => {
    run(engine);
    expect(binding().getNumOfTensors()).toBe(0);
  });
});
