// The targets that need a build of their own: NEON cross-compiled, and the CUDA source emulated.
// The suite comes first, since it mocks the addon.
import { checkFused, describeTarget, testTarget } from "../target-suite.js";
import { findProgram } from "@surgkit/base/internal";
import { test } from "vitest";
import { buildDriver, CROSS_COMPILER, type DriverOptions } from "../support/driver.js";
import { fixtures } from "../support/fixtures.js";
import { FLOAT_TYPES } from "../support/values.js";

const emulated = (misaligned: boolean) => ({
  available: process.platform === "linux",
  async driver(): Promise<DriverOptions> {
    return { command: [await buildDriver("host")], device: "cuda", simd: "portable", misaligned };
  },
});

testTarget({
  name: "neon under qemu",
  available: !!findProgram(CROSS_COMPILER) && !!findProgram("qemu-aarch64"),
  driver: async () => ({ command: ["qemu-aarch64", await buildDriver("aarch64")], device: "cpu", simd: "neon" }),
});

testTarget({ name: "emulated CUDA", ...emulated(false) });

describeTarget({ name: "emulated CUDA on views that are not aligned", ...emulated(true) }, () => {
  const wholeVectors = fixtures.find(({ inputs }) => inputs.grid.data.length === 32)!;
  test.each(FLOAT_TYPES)("matches PyTorch in %s", (dtype) => checkFused(wholeVectors, dtype));
});
