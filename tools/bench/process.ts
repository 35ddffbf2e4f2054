import { readFileSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { execa } from "execa";
import { CLI } from "../workspace.js";
import type { BenchResult } from "./benchmark.js";
import { median } from "./measure.js";

export interface ProcessRun {
  seconds: number;
  /** Of the process and its children together. Only Linux tells. */
  peakBytes: number | undefined;
  stdout: string;
}

/** The sum of the resident peaks of a process and its living descendants. */
function treePeak(pid: number | string): number {
  try {
    const own = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) * 1024;
    // A child that has not yet replaced its program still shows its parent's memory.
    const program = (id: number | string): string => readFileSync(`/proc/${id}/cmdline`, "utf8");
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
    return children
      .filter((child) => program(child) !== program(pid))
      .reduce((sum, child) => sum + treePeak(child), own);
  } catch {
    // It has just ended, or there is no /proc.
    return 0;
  }
}

/** Times a whole process, from its start to its exit. */
export async function measureProcess(command: readonly string[], env: NodeJS.ProcessEnv = {}): Promise<ProcessRun> {
  const started = performance.now();
  const child = execa(command[0]!, command.slice(1), { env, stdin: "ignore", reject: false });
  let peak = 0;
  const sampling = setInterval(() => (peak = Math.max(peak, treePeak(child.pid!))), 50);
  const { failed, stdout, stderr } = await child;
  clearInterval(sampling);
  if (failed) throw new SurgkitError("ENGINE_FAILED", `${command.join(" ")} failed:\n${stderr}`);
  return { seconds: (performance.now() - started) / 1000, peakBytes: peak || undefined, stdout };
}

/** A command of ours, whose output is JSON. */
export const measureSurgkit = (...args: string[]): Promise<ProcessRun> =>
  measureProcess([process.execPath, CLI, ...args, "--json"]);

/** The first steps compile kernels and make the optimizer's state. */
export const perStep = (run: ProcessRun, seconds: readonly number[]): ProcessRun => ({
  ...run,
  seconds: median(seconds.slice(2)),
});

export async function inScratchFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "surgkit-bench-"));
  try {
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** The cases `time` and `memory`, each with the least acceptable peer / ours. */
export function compareProcesses(
  ours: ProcessRun,
  peer: ProcessRun,
  targets: { time: number; memory: number },
): BenchResult {
  const time = { name: "time", ours: ours.seconds, peer: peer.seconds, unit: "s", target: targets.time };
  if (!ours.peakBytes || !peer.peakBytes)
    return { cases: [time], skipped: [{ name: "memory", reason: "needs Linux" }] };
  const memory = {
    name: "memory",
    ours: ours.peakBytes / 1e6,
    peer: peer.peakBytes / 1e6,
    unit: "MB",
    target: targets.memory,
  };
  return { cases: [time, memory], skipped: [] };
}
