import { invalidArgument } from "@surgkit/base/internal";
import type { Engine, EngineOptions } from "@surgkit/core";
import { defineEngine, loadOnlyEngine, parseDevice, type Backend } from "@surgkit/core/experimental";
import { adamW } from "./adamw.js";
import { binding } from "./binding.js";
import { availableMemory, checkDevice } from "./device.js";
import { runKernel } from "./host.js";
import { operations } from "./operations/index.js";
import { overwritten } from "./operations/shapes.js";
import { readStored } from "./stored.js";
import { autograd, hold, release, untracked, type Handle } from "./tape.js";
import { filled, TYPE_CODES, upload } from "./value.js";

function createBackend(device: string, version: string): Backend<Handle> {
  return {
    name: "tfjs",
    version,
    device,
    floatTypes: ["float32"],
    operations,
    autograd,
    adamW,

    fromHost: (data, shape) => untracked(() => upload(data.slice(), shape)),
    fromFile: (stored) => untracked(() => readStored(stored)),
    full: (shape, value, dtype) => untracked(() => filled(shape, value, TYPE_CODES[dtype])),
    toBytes: ({ value }) => value.download().buffer,
    alias: hold,
    release,
    write: (buffer, axis, start, values) => untracked(() => overwritten(buffer.value, axis, start, values.value)),
    runKernel,
    availableMemory: () => availableMemory(device),
  };
}

/**
 * An engine on TensorFlow, in float32. It uses the program's own `@tensorflow/tfjs-node-gpu` where that works, and
 * otherwise needs `setup()` to have run once on this machine.
 */
export async function createEngine({
  device = "cpu",
  dtype = "float32",
  distributed,
}: EngineOptions = {}): Promise<Engine> {
  if (distributed) throw invalidArgument("The tfjs engine trains in one process. Use the torch engine for several.");
  const gpu = parseDevice(device);
  if (dtype !== "float32") {
    const remedy = "Choose float32, into which 16-bit weights load, or use the torch engine.";
    throw invalidArgument(`The tfjs engine cannot compute in ${dtype}: TensorFlow.js has no 16-bit type. ${remedy}`);
  }
  // Asynchronous like every engine's, so that failures arrive in one way.
  const tensorFlow = await Promise.resolve().then(() => loadOnlyEngine("tfjs", binding));
  checkDevice(gpu, tensorFlow.isUsingGpuDevice());
  return defineEngine(createBackend(gpu === undefined ? "cpu" : "cuda:0", tensorFlow.TF_Version), dtype);
}
