import { freemem, totalmem } from "node:os";
import { invalidArgument } from "@surgkit/base/internal";

/** The index of the GPU that `device` names, or undefined for the CPU. */
export function parseDevice(device: string): number | undefined {
  if (device === "cpu") return undefined;
  const match = /^cuda(?::(\d{1,2}))?$/.exec(device);
  if (!match) throw invalidArgument(`device must be cpu, cuda or cuda:N, not ${JSON.stringify(device)}.`);
  return Number(match[1] ?? 0);
}

/** Bytes of main memory that this process could still take, within its container's limit. */
export function availableHostMemory(): number {
  // macOS counts its file cache as used, so its free figure is far too low.
  const free = process.platform === "linux" ? freemem() : totalmem() - process.memoryUsage.rss();
  const limit = process.constrainedMemory() || Infinity;
  return Math.max(0, Math.min(free, limit - process.memoryUsage.rss()));
}
