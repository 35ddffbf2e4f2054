// Runs the kernels on typed arrays.
import { Buffer, constants } from "node:buffer";
import { types } from "node:util";
import { SurgkitError } from "@surgkit/base";
import { checkInteger, invalidArgument } from "@surgkit/base/internal";
import { callAddon } from "./addon.js";
import type { Runner, Spec } from "./kernels.js";
import { checkObject } from "./options.js";

/** float32 values, or the bits of bfloat16 ones. */
export type Elements = Float32Array | Uint16Array;

/** Values in row-major order. */
export interface NdArray<Data extends Elements = Float32Array> {
  data: Data;
  shape: readonly number[];
}

export type HostTensor = NdArray<Elements> & Spec;

const countOf = (shape: readonly number[]): number => shape.reduce((count, size) => count * size, 1);

function dtypeOf(name: string, data: Elements): Spec["dtype"] {
  if (types.isFloat32Array(data)) return "float32";
  if (types.isUint16Array(data)) return "bfloat16";
  throw invalidArgument(`${name} must be a Float32Array, or a Uint16Array of bfloat16 bits.`);
}

export function hostVector(name: string, data: Elements): HostTensor {
  return { dtype: dtypeOf(name, data), data, shape: [data.length] };
}

/** Checked here as well as in the addon, because the outputs are sized by the shape before it is called. */
export function hostTensor(name: string, array: NdArray<Elements>): HostTensor {
  checkObject(name, array, "{ data, shape }");
  const { data, shape } = array;
  const dtype = dtypeOf(`${name}.data`, data);
  if (!Array.isArray(shape satisfies unknown)) throw invalidArgument(`${name}.shape must be an array of sizes.`);
  for (const size of shape) checkInteger(`Each size in ${name}.shape`, size, 0);
  if (countOf(shape) === data.length) return { data, shape: [...shape], dtype };
  throw invalidArgument(`${name}.data holds ${data.length} values, but [${shape.join(", ")}] needs ${countOf(shape)}.`);
}

function allocate(name: string, { shape, dtype }: Spec): HostTensor {
  const Data = dtype === "bfloat16" ? Uint16Array : Float32Array;
  const bytes = countOf(shape) * Data.BYTES_PER_ELEMENT;
  try {
    // The kernels write every element, so zeroing them first, on one thread, would be wasted.
    const buffer = bytes <= constants.MAX_LENGTH ? Buffer.allocUnsafeSlow(bytes).buffer : new ArrayBuffer(bytes);
    return { data: new Data(buffer), shape, dtype };
  } catch (cause) {
    const message = `There is no room for ${name}, of shape [${shape.join(", ")}]. Use fewer frames.`;
    throw new SurgkitError("OUT_OF_MEMORY", message, { cause });
  }
}

export const hostRunner: Runner<HostTensor> = (kernel, named, specs, settings) => {
  const inputs = Object.fromEntries(Object.entries(named).filter(([, tensor]) => tensor !== undefined));
  const outputs = Object.fromEntries(Object.entries<Spec>(specs).map(([name, spec]) => [name, allocate(name, spec)]));
  const selection = callAddon({ kernel, inputs, outputs, settings });
  return { ...(outputs as Record<keyof typeof specs, HostTensor>), ...selection };
};
