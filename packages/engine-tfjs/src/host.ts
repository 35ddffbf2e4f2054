// The binding lends no pointers, so native kernels work on copies in the process's own memory, on any device.
import { SurgkitError } from "@surgkit/base";
import { elementCount, formatShape, type Kernel, type TensorSpec } from "@surgkit/core/experimental";
import { hold, type Handle } from "./tape.js";
import { inArena, TYPE_CODES, upload } from "./value.js";

export function allocateOnHost({ shape, dtype }: TensorSpec): Float32Array | Int32Array {
  try {
    return new (dtype === "int32" ? Int32Array : Float32Array)(elementCount(shape));
  } catch (cause) {
    const message = `There is no room for a ${formatShape(shape)} tensor. Use a smaller model or fewer frames.`;
    throw new SurgkitError("OUT_OF_MEMORY", message, { cause });
  }
}

export function runKernel(inputs: readonly Handle[], specs: readonly TensorSpec[], kernel: Kernel): Handle[] {
  const copies = inputs.map(({ value }) => ({
    data: value.download(),
    shape: value.shape,
    dtype: value.type === TYPE_CODES.int32 ? ("int32" as const) : ("float32" as const),
  }));
  const outputs = specs.map((spec) => ({ ...spec, data: allocateOnHost(spec) }));
  kernel(undefined, copies, outputs);
  return inArena(() => outputs.map(({ data, shape }) => upload(data, shape)).map((value) => hold({ value })));
}
