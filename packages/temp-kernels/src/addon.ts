import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { checkChoice, checkInteger, ensureAddon, findAddon, findProgram } from "@surgkit/base/internal";
import { invalidArgument, loadAddon, messageOf, type AddonSpec } from "@surgkit/base/internal";
import type { Settings } from "./options.js";

type Forward = "cosineSimilarity" | "gumbelTopK" | "assemblePyramid" | "temp";
export type KernelName = Forward | `${Forward}Backward`;

export interface Selection {
  /** The selected frames, in time order. */
  selected: number[];
  /** The rank of each among them, from 1. */
  ranks: number[];
}

/** Tensors are host tensors or an engine's loans, under the names that native/temp/kernels.cc gives them. */
export interface NativeCall<T = unknown> {
  kernel: KernelName;
  inputs: Record<string, T>;
  outputs: Record<string, T>;
  settings: Settings;
  context?: unknown;
}

interface CpuSettings {
  simd: string;
  /** The size of the private pool, which is used when no context is lent. */
  threads: number;
}

type NativeKernel = (
  context: unknown,
  tensors: Record<string, unknown>,
  settings: Settings,
  cpu: CpuSettings,
) => Selection;

/** `simdPaths` are those that this processor can run, best first. */
type Addon = Record<KernelName, NativeKernel> & { simdPaths: string[] };

type Variant = "cpu" | "cuda";

const MOST_THREADS = 1024;
const loaded: Partial<Record<Variant, Addon>> = {};

export function addonSpec(variant: Variant): AddonSpec {
  const packageRoot = fileURLToPath(new URL("..", import.meta.url));
  const cuda = variant === "cuda";
  const prebuilt = `@surgkit/temp-kernels-${cuda ? "cuda-" : ""}${process.platform}-${process.arch}`;
  const setupCommand = cuda ? "surgkit setup --device cuda" : undefined;
  return { name: "temp", packageRoot, variant, defines: { SURGKIT_CUDA: cuda ? "ON" : "OFF" }, prebuilt, setupCommand };
}

export function addon(variant: Variant): Addon {
  return (loaded[variant] ??= loadAddon(addonSpec(variant)) as Addon);
}

function variantFor(device: string): Variant {
  if (device === "cpu") return "cpu";
  if (/^cuda(:\d+)?$/.test(device)) return "cuda";
  throw invalidArgument(`device must be cpu, cuda or cuda:N, not ${JSON.stringify(device)}.`);
}

/** Asking takes as long as a small kernel. */
let cores: number | undefined;

function cpuSettings({ simdPaths }: Addon): CpuSettings {
  const simd = process.env.SURGKIT_TEMP_SIMD || simdPaths[0]!;
  checkChoice("On this processor, SURGKIT_TEMP_SIMD", simd, simdPaths);
  const threads = Number(
    process.env.SURGKIT_TEMP_THREADS || (cores ??= Math.min(availableParallelism(), MOST_THREADS)),
  );
  checkInteger("SURGKIT_TEMP_THREADS", threads, 1, MOST_THREADS);
  return { simd, threads };
}

export function callAddon({ kernel, inputs, outputs, settings, context }: NativeCall, device = "cpu"): Selection {
  const native = addon(variantFor(device));
  const cpu = cpuSettings(native);
  try {
    return native[kernel](context, { ...inputs, ...outputs }, settings, cpu);
  } catch (cause) {
    const { code } = cause as { code?: string };
    const known = code === "INVALID_ARGUMENT" || code === "OUT_OF_MEMORY";
    throw new SurgkitError(known ? code : "ENGINE_FAILED", `${kernel}: ${messageOf(cause)}`, { cause });
  }
}

/**
 * Compiles the kernels into the user's cache, and returns at once if they are there or prebuilt. With a CUDA `device` it also
 * compiles those for the GPU, which needs nvcc.
 */
export async function setup({ device = "cpu", ...task }: TaskOptions & { device?: string } = {}): Promise<void> {
  const cuda = variantFor(device) === "cuda";
  if (cuda && !findAddon(addonSpec("cuda")) && !process.env.CUDACXX && !findProgram("nvcc")) {
    const remedy = 'Install the CUDA toolkit and put nvcc on PATH, or choose device "cpu".';
    throw new SurgkitError("SETUP_REQUIRED", `TEMP's CUDA kernels cannot be compiled without nvcc. ${remedy}`);
  }
  await ensureAddon(addonSpec("cpu"), task);
  if (cuda) await ensureAddon(addonSpec("cuda"), task);
}

export interface KernelStatus {
  /** Whether the kernels for each kind of device are compiled or prebuilt. */
  cpu: boolean;
  cuda: boolean;
  /** The CPU path in use, such as `avx2`, if the CPU kernels can run. */
  simd?: string;
  /** Why they cannot, although they are compiled. */
  problem?: string;
}

/** Says what is set up. It builds nothing. */
export function kernelStatus(): KernelStatus {
  const built = { cpu: !!findAddon(addonSpec("cpu")), cuda: !!findAddon(addonSpec("cuda")) };
  if (!built.cpu) return built;
  try {
    return { ...built, simd: cpuSettings(addon("cpu")).simd };
  } catch (error) {
    return { ...built, problem: messageOf(error) };
  }
}
