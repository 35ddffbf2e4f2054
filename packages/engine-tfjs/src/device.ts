// The binding puts everything on a GPU if it sees one, and has no way to choose. So a device is checked, not set.
import { execFileSync } from "node:child_process";
import { SurgkitError } from "@surgkit/base";
import { availableHostMemory } from "@surgkit/core/experimental";
import { TFJS_PACKAGE } from "./locations.js";

export function cudaUnavailable(problem: string): SurgkitError {
  const needs = `A GPU needs your own install of ${TFJS_PACKAGE}, with CUDA 11.2 and cuDNN 8; it cannot use CUDA 12`;
  const remedy = 'Use the torch engine, or choose device "cpu".';
  return new SurgkitError(
    "DEVICE_UNAVAILABLE",
    `CUDA is unavailable to the tfjs engine: ${problem}. ${needs}. ${remedy}`,
  );
}

/** `gpu` is the index that was asked for, or undefined for the CPU. */
export function checkDevice(gpu: number | undefined, runsOnGpu: boolean): void {
  if (gpu === undefined) {
    if (!runsOnGpu) return;
    const remedy = 'Choose device "cuda", or start the process with CUDA_VISIBLE_DEVICES=-1.';
    throw new SurgkitError("DEVICE_UNAVAILABLE", `TensorFlow found a GPU, and cannot be kept off it. ${remedy}`);
  }
  if (!runsOnGpu) throw cudaUnavailable("TensorFlow found no GPU that it can use");
  if (gpu === 0) return;
  const remedy = `Start the process with CUDA_VISIBLE_DEVICES=${gpu}, and choose device "cuda".`;
  throw new SurgkitError("DEVICE_UNAVAILABLE", `The tfjs engine uses only the first GPU that it sees. ${remedy}`);
}

/** TensorFlow reserves a GPU's memory at once and does not say how much is left, so there this is an upper bound. */
export function availableMemory(device: string): number {
  if (device === "cpu") return availableHostMemory();
  try {
    const query = ["--query-gpu=memory.total", "--format=csv,noheader,nounits"];
    const mebibytes = execFileSync("nvidia-smi", query, { encoding: "utf8", stdio: "pipe" }).trim().split("\n");
    return Math.max(...mebibytes.map(Number)) * 2 ** 20;
  } catch (cause) {
    const message = "nvidia-smi did not give the GPU's memory. Check that it is on PATH and lists the GPU.";
    throw new SurgkitError("DEVICE_UNAVAILABLE", message, { cause });
  }
}
