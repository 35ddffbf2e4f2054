import { loadTensor } from "@surgkit/core/weights";
import { createEngine, setup } from "@surgkit/engine-tfjs";
import { expect, test } from "vitest";
import { checkDevice } from "../src/device.js";

await setup();
const engine = await createEngine();
const refusal = (code: string, words: string): object => ({ code, message: expect.stringContaining(words) });

test("16-bit types are refused, with the engine that has one", async () => {
  await expect(createEngine({ dtype: "bfloat16" })).rejects.toMatchObject(refusal("INVALID_ARGUMENT", "torch engine"));
  expect(() => engine.tensor([1]).to("bfloat16")).toThrow('must be one of float32, not "bfloat16"');
});

test("cuda is never the CPU", async () => {
  const expected = refusal("DEVICE_UNAVAILABLE", "CUDA 11.2 and cuDNN 8; it cannot use CUDA 12");
  await expect(createEngine({ device: "cuda" })).rejects.toMatchObject(expected);
  await expect(setup({ device: "cuda" })).rejects.toMatchObject(expected);
  await expect(createEngine({ device: "gpu" })).rejects.toThrow('cpu, cuda or cuda:N, not "gpu"');
});

test("where TensorFlow has a GPU, cpu and other GPUs are refused", () => {
  expect(() => checkDevice(undefined, true)).toThrow("CUDA_VISIBLE_DEVICES=-1");
  expect(() => checkDevice(2, true)).toThrow("CUDA_VISIBLE_DEVICES=2");
  expect(() => checkDevice(0, true)).not.toThrow();
});

test("a size that TensorFlow's arguments cannot hold does not wrap around", () => {
  expect(() => engine.zeros([2 ** 32 + 1])).toThrow("below 2^31");
});

test("a missing weights file is named", () => {
  const entry = { path: "/no/such/file", offset: 0, bytes: 4, shape: [1], type: "F32" };
  expect(() => loadTensor(engine, entry)).toThrow("Cannot read /no/such/file");
});

test("a failure inside TensorFlow names the operation, in one line", () => {
  const [left, right] = [engine.zeros([2, 1, 2, 1, 2, 1, 2]), engine.zeros([1, 2, 1, 2, 1, 2, 1])];
  expect(() => left.add(right)).toThrow(/^AddV2 failed in TensorFlow: [^\n]*not supported[^\n]*$/);
});
