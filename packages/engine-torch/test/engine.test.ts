import { spawn } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { attention, linear, Parameter, scope, valueAndGrad } from "@surgkit/core";
import { createEngine, setup } from "@surgkit/engine-torch";
import fc from "fast-check";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { loadTorch, TYPE_CODES } from "../src/addon.js";

await setup();
const { addon, libtorch } = loadTorch();
const scratch = scratchFolders();
afterEach(() => vi.unstubAllEnvs());

test.skipIf(process.platform !== "linux")("the default type follows the processor", async () => {
  const native = /\bavx512_bf16\b/.test(readFileSync("/proc/cpuinfo", "utf8"));
  expect((await createEngine()).dtype).toBe(native ? "bfloat16" : "float32");
});

test("a GPU that is not there is an error, never the CPU", async () => {
  const missing = { code: "DEVICE_UNAVAILABLE", message: expect.stringContaining('choose device "cpu"') };
  await expect(createEngine({ device: `cuda:${addon.describeCuda().devices}` })).rejects.toMatchObject(missing);
  await expect(createEngine({ device: "gpu" })).rejects.toThrow('cpu, cuda or cuda:N, not "gpu"');
  await expect(createEngine({ dtype: "float16" })).rejects.toThrow("float32, bfloat16");
});

test("a LIBTORCH that cannot be used is named, and nothing is fetched in its place", async () => {
  const folder = scratch();
  vi.stubEnv("LIBTORCH", folder);
  await expect(setup()).rejects.toThrow(`LIBTORCH is ${folder}, but it holds no libtorch headers`);
  const headers = join(folder, "include/torch/csrc/api/include/torch");
  mkdirSync(headers, { recursive: true });
  writeFileSync(join(headers, "version.h"), '#define TORCH_VERSION \\\n  "2.5.1"\n');
  await expect(setup()).rejects.toThrow("libtorch 2.5.1, and 2.11 or later is needed");
});

test.skipIf(libtorch.cuda)("a LIBTORCH without CUDA is not replaced when CUDA is asked for", async () => {
  vi.stubEnv("LIBTORCH", libtorch.path);
  await expect(setup({ device: "cuda" })).rejects.toThrow("built without CUDA");
});

const four = () => addon.fromBytes(new Uint8Array(16), [4], TYPE_CODES.float32);

test.each([
  ["a stale handle", () => addon.alias(-1)],
  ["a handle that is no number", () => addon.toBytes("1")],
  ["too few bytes", () => addon.fromBytes(new Uint8Array(3), [4], TYPE_CODES.float32)],
  ["a size that overflows", () => addon.fromBytes(new Uint8Array(0), [2 ** 40, 2 ** 40], TYPE_CODES.float32)],
  ["an unknown type", () => addon.fromBytes(new Uint8Array(4), [1], 999)],
  ["a missing file", () => addon.mapFile("/no/such/file", 0, [1], TYPE_CODES.float32)],
  ["a negative offset", () => addon.mapFile(import.meta.filename, -8, [1], TYPE_CODES.float32)],
  ["missing arguments", () => addon.findOperator("aten::add", "Tensor")()],
  ["a list that is none", () => addon.findOperator("aten::reshape", "")(four(), 4)],
  ["shapes that libtorch refuses", () => addon.findOperator("aten::reshape", "")(four(), [3])],
  ["an operator that returns no tensor", () => addon.findOperator("aten::numel", "")(four())],
  ["a backward pass with no graph", () => addon.backward(four(), [four()], () => [])],
  ["a loan of nothing", () => addon.lend([], [], () => undefined)],
])("%s is an exception, not a crash", (_, misuse) => {
  expect(misuse).toThrow(Error);
});

test("products of ever new shapes do not pile up compiled kernels", async () => {
  const engine = await createEngine();
  using weight = engine.zeros([256, 256]);
  const run = (from, to) => {
    for (let rows = from; rows < to; rows++)
      scope(() => void linear(engine.zeros([rows, 256]), weight, { activation: "silu" }));
    return process.memoryUsage.rss();
  };
  const warm = run(700, 800);
  expect(run(100, 700) - warm).toBeLessThan(30e6);
});

test("products survive the signals that ending processes send", async () => {
  const engine = await createEngine({ dtype: "float32" });
  const sender = spawn("sh", ["-c", `while kill -s CHLD ${process.pid}; do sleep 0.001; done`]);
  onTestFinished(() => sender.kill());
  for (let round = 0; round < 300; round++) {
    scope(() => {
      const [x, weight, bias] = [[729, 588 + round], [64, 588 + round], [64]].map((shape) => engine.full(shape, 1));
      expect(linear(x, weight, { bias }).max().item()).toBe(589 + round);
    });
  }
});

const flags = process.platform === "linux" ? readFileSync("/proc/cpuinfo", "utf8") : "";
const suitsOurAttention = /\bavx512_bf16\b/.test(flags) && !/\bamx_bf16\b/.test(flags);

// Otherwise the next test checks only libtorch's kernel.
test.skipIf(!suitsOurAttention)("with AVX-512 bfloat16 and no AMX, attention takes our own kernel", async () => {
  const engine = await createEngine({ dtype: "bfloat16" });
  using x = engine.zeros([1, addon.describeCpu().threads, 4, 2]);
  const result = addon.attendInBfloat16([x.handle, x.handle, x.handle], false);
  expect(result).toBeDefined();
  addon.release(result);
});

// Otherwise the next test checks only oneDNN's kernel.
test.skipIf(!/\bavx2\b/.test(flags) || /\bavx512f\b/.test(flags))(
  "with AVX2 alone, linear takes our own kernel",
  async () => {
    const engine = await createEngine({ dtype: "float32" });
    using x = engine.zeros([16, 8]);
    const result = addon.multiplyInAvx2([x.handle, x.handle], false);
    expect(result).toBeDefined();
    addon.release(result);
  },
);

test("linear in float32 is a product, a bias and an activation, at any size", async () => {
  const engine = await createEngine({ dtype: "float32" });
  const eights = (most) => fc.integer({ min: 1, max: most }).map((count) => 8 * count);
  const sizes = fc.record({ tokens: fc.integer({ min: 8, max: 250 }), inputs: eights(70), outputs: eights(14) });
  const activations = { none: (y) => y, gelu: (y) => y.gelu(), geluTanh: (y) => y.gelu("tanh"), silu: (y) => y.silu() };
  const named = fc.constantFrom(...Object.keys(activations));
  fc.assert(
    fc.property(sizes, named, fc.boolean(), ({ tokens, inputs, outputs }, name, hasBias) =>
      scope(() => {
        const x = engine.randomNormal([tokens, 2, inputs], { seed: 1 }).transpose(0, 1);
        const weight = engine.randomNormal([outputs, inputs], { seed: 2 }).mul(5 / Math.sqrt(inputs));
        const bias = hasBias ? engine.randomNormal([outputs], { seed: 3 }) : undefined;
        const expected = activations[name](x.matmul(weight.transpose()).add(bias ?? 0));
        const actual = linear(x, weight, { bias, activation: name === "none" ? undefined : name });
        expect(actual.sub(expected).square().sum(-1).max().item()).toBeLessThan(1e-8);
      }),
    ),
    { numRuns: 40 },
  );
  scope(() => {
    const x = engine.tensor([NaN, -1e4, 1e4, ...Array(13).fill(0)], [16, 1]).broadcastTo([16, 8]);
    const y = linear(x, engine.full([8, 8], 1 / 8), { activation: "geluTanh" }).slice(1, 0, 1);
    expect(y.add(0).toArray().slice(0, 4).map(Math.abs)).toEqual([NaN, 0, 1e4, 0]);
  });
});

test("attention and its gradients in bfloat16 are those in float32, at any size", async () => {
  const engine = await createEngine({ dtype: "bfloat16" });
  const [few, tokens] = [fc.integer({ min: 1, max: 3 }), fc.integer({ min: 2, max: 150 })];
  const sizes = fc.record({
    batch: few,
    keyHeads: few,
    group: few,
    queries: tokens,
    more: fc.nat(70),
    width: fc.constantFrom(2, 16, 64, 72),
  });
  fc.assert(
    fc.property(sizes, fc.boolean(), ({ batch, keyHeads, group, queries, more, width }, causal) =>
      scope(() => {
        const draw = (seed, heads, count) =>
          engine.randomNormal([batch, count, heads, width], { seed }).transpose(1, 2);
        const inputs = [
          draw(0, keyHeads * group, queries),
          draw(1, keyHeads, queries + more),
          draw(2, keyHeads, queries + more),
        ];
        const [ours, exact] = ["bfloat16", "float32"].map((dtype) => {
          const leaves = inputs.map((input) => new Parameter(input.to(dtype)));
          const attend = () => attention(...leaves.map(({ value }) => value), { causal });
          const { gradients } = valueAndGrad(
            () =>
              attend()
                .mul(draw(3, keyHeads * group, queries).to(dtype))
                .sum(),
            leaves,
          );
          const results = [attend(), ...gradients].map((result) => result.to("float32"));
          for (const leaf of leaves) leaf.dispose();
          return results;
        });
        const largest = (x) => x.square().max().sqrt().item();
        exact.forEach((wanted, i) => expect(largest(ours[i].sub(wanted))).toBeLessThan(0.02 * largest(wanted) + 0.01));
      }),
    ),
    { numRuns: 40 },
  );
});
