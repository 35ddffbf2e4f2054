import { readFileSync } from "node:fs";
import { addonPath, findProgram } from "@surgkit/base/internal";
import { expect, test } from "vitest";
import { addonSpec, callAddon } from "../../src/addon.js";
import { cosineSimilarity, kernelStatus, setup } from "../../src/index.js";
import { DEFAULT_SETTINGS } from "../../src/options.js";
import { SHAPE, similarityTensors } from "../support/similarity.js";
import { randomInputs } from "../support/values.js";

await setup();

test.skipIf(!findProgram("nvcc") || !!process.env.CUDAARCHS)(
  "nvcc compiles the kernels for sm_80 and sm_90, into an addon that loads without a driver",
  { timeout: 300_000 },
  async () => {
    await setup({ device: "cuda" });
    expect(kernelStatus().cuda).toBe(true);
    // Each embedded image records the options that assembled it.
    const binary = readFileSync(addonPath(addonSpec("cuda")), "latin1");
    expect(new Set(binary.match(/(?<=-arch )sm_\d+/g))).toEqual(new Set(["sm_80", "sm_90"]));
    const tensors = similarityTensors();
    callAddon({ kernel: "cosineSimilarity", ...tensors, settings: DEFAULT_SETTINGS }, "cuda");
    expect(tensors.outputs.frameScores!.data).toEqual(cosineSimilarity(randomInputs(SHAPE)).frameScores);
  },
);
