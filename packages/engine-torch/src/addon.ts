import { SurgkitError } from "@surgkit/base";
import { loadAddon, messageOf } from "@surgkit/base/internal";
import type { DType, Shape } from "@surgkit/core";
import type { Kernel, StoredType } from "@surgkit/core/experimental";
import type { Libtorch } from "./libtorch.js";
import { addonSpec, chosenLibtorch } from "./setup.js";

export type Handle = number;

/** libtorch's ScalarType. */
export const TYPE_CODES: Record<DType | StoredType | "bool", number> = {
  int32: 3,
  float16: 5,
  float32: 6,
  bool: 11,
  bfloat16: 15,
};

export type Argument = number | boolean | string | undefined | readonly number[];

/** Takes its schema's arguments in order, with handles for tensors and undefined for a default. */
export type Operator = (...args: Argument[]) => Handle;

export interface Addon {
  findOperator(name: string, overload: string): Operator | undefined;

  fromBytes(bytes: Uint8Array, shape: Shape, type: number): Handle;
  toBytes(x: Handle): ArrayBuffer;
  mapFile(path: string, offset: number, shape: Shape, type: number): Handle;
  alias(x: Handle): Handle;
  release(x: Handle): void;
  handleCount(): number;
  shapeOf(x: Handle): number[];
  typeOf(x: Handle): number;

  track(x: Handle): Handle;
  isTracked(x: Handle): boolean;
  attach(inputs: readonly Handle[], outputs: readonly Handle[], rule: number): Handle[];
  /** `runRule` releases what it is given, and returns new handles, or undefined to stop with an error. */
  backward(
    scalar: Handle,
    leaves: readonly Handle[],
    runRule: (rule: number, upstream: Handle[]) => (Handle | undefined)[] | undefined,
  ): (Handle | undefined)[];

  lend(inputs: readonly Handle[], outputs: readonly Handle[], kernel: Kernel): void;

  /** These give undefined where the tensors or the processor do not suit them. */
  attendInBfloat16(tensors: readonly Handle[], causal: boolean): Handle | undefined;
  decodeBlock(tensors: readonly Handle[], position: number, epsilon: number): Handle | undefined;
  multiplyInAvx2(tensors: readonly Handle[], geluTanh: boolean): Handle | undefined;
  multiplyRow(tensors: readonly Handle[]): Handle | undefined;

  joinRanks(): { rank: number; count: number };
  leaveRanks(): void;
  sumOverRanks(x: Handle): void;
  gatherFromRanks(text: string): string[];

  describeCpu(): { threads: number; bfloat16: boolean };
  describeCuda(): { devices: number; loadError?: string };
  freeGpuMemory(device: string): number;
  peakGpuMemory(device: string): number;
  makeRepeatable(): void;
  allowTf32(allowed: boolean): void;
}

let loaded: { addon: Addon; libtorch: Libtorch } | undefined;

/** A process keeps the first libtorch that it loads. */
export function loadTorch(): { addon: Addon; libtorch: Libtorch } {
  if (loaded) return loaded;
  const libtorch = chosenLibtorch();
  if (!libtorch)
    throw new SurgkitError("SETUP_REQUIRED", 'libtorch is not set up. Run "surgkit setup", or call setup().');
  return (loaded = { addon: loadAddon(addonSpec(libtorch)) as Addon, libtorch });
}

/** Gives a failure inside libtorch a code. */
export function engineError(operation: string, cause: unknown): SurgkitError {
  if (cause instanceof SurgkitError) return cause;
  const message = messageOf(cause).split("\n")[0]!;
  if (/out of memory|can't allocate memory|bad_alloc|allocation failed/i.test(message)) {
    const remedy = "Use a smaller model or fewer frames.";
    return new SurgkitError("OUT_OF_MEMORY", `${operation} ran out of memory. ${remedy} (${message})`, { cause });
  }
  return new SurgkitError("ENGINE_FAILED", `${operation} failed in libtorch: ${message}`, { cause });
}
