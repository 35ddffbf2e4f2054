import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { addonPath } from "@surgkit/base/internal";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { addon, addonSpec } from "../src/addon.js";
import { cosineSimilarity, kernelStatus, setup, temp, tempBackward } from "../src/index.js";
import { DEFAULT_SETTINGS } from "../src/options.js";
import { SHAPE, similarityTensors } from "./support/similarity.js";
import { FLOAT_TYPES, randomArray, randomInputs } from "./support/values.js";

await setup();
afterEach(() => vi.unstubAllEnvs());

test.each(FLOAT_TYPES)("the number of threads changes no bit, in %s", (dtype) => {
  const [inputs, memory] = [randomInputs(SHAPE, dtype), randomArray([145, 1500], 9, dtype)];
  const run = (threads: number): Buffer => {
    vi.stubEnv("SURGKIT_TEMP_THREADS", `${threads}`);
    const result = temp(inputs, { topK: 4 });
    const { visual, text, separators } = tempBackward(inputs, { memory }, { topK: 4 });
    const arrays = [result.memory.data, result.frameScores, visual.data, text.data, separators.grid, separators.frame];
    return Buffer.concat(arrays.map((array) => new Uint8Array(array.buffer)));
  };
  const alone = run(1);
  for (const threads of [2, 3, 16]) expect(run(threads).equals(alone), `${threads} threads`).toBe(true);
});

test.runIf(process.arch === "x64")("forcing a path changes which code runs", () => {
  const inputs = randomInputs(SHAPE);
  const { simdPaths } = addon("cpu");
  // Vectors of different widths add in different orders, which shows in the last bits.
  const results = simdPaths.map((simd) => {
    vi.stubEnv("SURGKIT_TEMP_SIMD", simd);
    expect(kernelStatus().simd).toBe(simd);
    return cosineSimilarity(inputs).patchScores.data.join();
  });
  expect(new Set(results).size).toBe(simdPaths.length);
});

test("worker threads run the kernels at once, each on its own pool, and exit", async () => {
  const source = `
    const { parentPort, workerData: { path, tensors, settings, cpu } } = require("node:worker_threads");
    for (let i = 0; i < 50; i++) require(path).cosineSimilarity(undefined, tensors, settings, cpu);
    parentPort.postMessage(tensors.frameScores.data);`;
  const { inputs, outputs } = similarityTensors();
  const shared = { path: addonPath(addonSpec("cpu")), tensors: { ...inputs, ...outputs }, settings: DEFAULT_SETTINGS };
  const results = [2, 3, 4].map(async (threads) => {
    const worker = new Worker(source, { eval: true, workerData: { ...shared, cpu: { simd: "", threads } } });
    return (await Promise.all([once(worker, "message"), once(worker, "exit")])).flat();
  });
  const finished = await Promise.all(results);
  const { frameScores } = cosineSimilarity(randomInputs(SHAPE));
  for (const result of finished) expect(result).toEqual([frameScores, 0]);
});

test("before set-up, the status and the errors say what is missing", async () => {
  const cache = mkdtempSync(join(tmpdir(), "surgkit-cache-"));
  onTestFinished(() => rmSync(cache, { recursive: true }));
  vi.stubEnv("SURGKIT_CACHE", cache);
  vi.stubEnv("PATH", "");
  vi.stubEnv("CUDACXX", "");
  vi.resetModules();
  const fresh = await import("../src/index.js");
  expect(fresh.kernelStatus()).toEqual({ cpu: false, cuda: false });
  expect(() => fresh.temp(randomInputs([1, 1, 1, 1]), { topK: 1 })).toThrow(/has not been built.* Run "surgkit setup"/);
  await expect(fresh.setup({ device: "cuda" })).rejects.toThrow(/without nvcc/);
  await expect(fresh.setup({ device: "tpu" })).rejects.toThrow(/device must be cpu, cuda or cuda:N/);
});
