import { SurgkitError } from "@surgkit/base";
import { launchedAs } from "@surgkit/base/internal";
import type { Engine, EngineOptions } from "@surgkit/core";
import {
  availableHostMemory,
  defineEngine,
  loadOnlyEngine,
  parseDevice,
  type Backend,
} from "@surgkit/core/experimental";
import { createAdamW } from "./adamw.js";
import { engineError, loadTorch, TYPE_CODES, type Addon, type Handle } from "./addon.js";
import { Aten } from "./aten.js";
import { createAutograd } from "./autograd.js";
import { isAtLeast, type Libtorch } from "./libtorch.js";
import { createOperations } from "./operations.js";
import { createRanks } from "./ranks.js";

function requireGpu(addon: Addon, index: number): void {
  const { devices, loadError } = addon.describeCuda();
  if (index < devices) return;
  const problem = loadError
    ? `${loadError}. On a machine with an NVIDIA GPU, run "surgkit setup --device cuda"`
    : devices === 0
      ? "no NVIDIA GPU or driver was found. Check that nvidia-smi lists one"
      : `there is no GPU ${index}. Choose one from cuda:0 to cuda:${devices - 1}`;
  throw new SurgkitError("DEVICE_UNAVAILABLE", `CUDA is unavailable: ${problem}, or choose device "cpu".`);
}

function oneDnnTypesFor(libtorch: Libtorch, hasBfloat16: boolean): number[] {
  if (process.arch !== "x64") return [];
  // Before oneDNN 3.12, a float32 product keeps its stack in the heap, which any signal then corrupts, as when ffmpeg ends.
  const survivesSignals = isAtLeast(libtorch.version, { major: 2, minor: 13 });
  return [...(survivesSignals ? [TYPE_CODES.float32] : []), ...(hasBfloat16 ? [TYPE_CODES.bfloat16] : [])];
}

function createBackend(aten: Aten, version: string, oneDnnTypes: readonly number[]): Backend<Handle> {
  const { addon, call, device } = aten;
  const full: Backend<Handle>["full"] = (shape, value, dtype) =>
    call("full", shape, value, TYPE_CODES[dtype], undefined, device);

  return {
    name: "torch",
    version,
    device,
    floatTypes: ["float32", "bfloat16"],
    operations: createOperations(aten, oneDnnTypes),
    autograd: createAutograd(aten),
    adamW: createAdamW(aten),
    ...(device === "cpu" && {
      decodeBlock: ({ tensors, position, epsilon }) => addon.decodeBlock(tensors, position, epsilon),
    }),
    allowTf32: (allowed) => addon.allowTf32(allowed),

    full,
    fromHost: (data, shape) => aten.fromHost(data, shape),
    fromFile: (stored, dtype) =>
      aten.compose((call, own) => {
        const mapped = own(addon.mapFile(stored.path, stored.offset, stored.shape, TYPE_CODES[stored.dtype]));
        return call("to.device", mapped, device, TYPE_CODES[dtype]);
      }),
    alias: (x) => addon.alias(x),
    release: (x) => addon.release(x),

    toBytes(x) {
      try {
        return addon.toBytes(x);
      } catch (error) {
        throw engineError("Reading a tensor", error);
      }
    },

    write: (buffer, axis, start, values) =>
      aten.compose((call) => {
        call("copy_", call("narrow", buffer, axis, start, addon.shapeOf(values)[axis]), values);
        return buffer;
      }),

    runKernel(inputs, specs, kernel) {
      const outputs: Handle[] = [];
      try {
        for (const { shape, dtype } of specs) {
          outputs.push(call("empty.memory_format", shape, TYPE_CODES[dtype], undefined, device));
        }
        addon.lend(inputs, outputs, kernel);
        return outputs;
      } catch (error) {
        for (const output of outputs) addon.release(output);
        throw error;
      }
    },

    availableMemory() {
      if (device === "cpu") return availableHostMemory();
      // libtorch sets up a GPU's allocator with its first tensor.
      addon.release(full([1], 0, "float32"));
      return addon.freeGpuMemory(device);
    },
  };
}

/**
 * An engine on libtorch. It needs `setup()` to have run once on this machine. The default type is bfloat16 on a GPU
 * and on a processor with bfloat16 instructions, and float32 elsewhere.
 */
export async function createEngine({ device = "cpu", dtype, distributed }: EngineOptions = {}): Promise<Engine> {
  let gpu = parseDevice(device);
  // Asynchronous like every engine's, so that failures arrive in one way.
  const { addon, libtorch } = await Promise.resolve().then(() => loadOnlyEngine("torch", loadTorch));
  // A launcher may show each process its own GPU alone, or all of them.
  if (device === "cuda" && addon.describeCuda().devices > 1) gpu = launchedAs()?.local ?? gpu;
  if (gpu !== undefined) {
    requireGpu(addon, gpu);
    addon.makeRepeatable();
  }
  const cpu = addon.describeCpu();
  const aten = new Aten(addon, gpu === undefined ? "cpu" : `cuda:${gpu}`);
  const fastest = gpu !== undefined || cpu.bfloat16 ? "bfloat16" : "float32";
  const backend = createBackend(aten, libtorch.version, oneDnnTypesFor(libtorch, cpu.bfloat16));
  return defineEngine({ ...backend, ranks: distributed ? createRanks(aten) : undefined }, dtype ?? fastest);
}
