import { existsSync } from "node:fs";
import { access, constants, statfs } from "node:fs/promises";
import { availableParallelism, cpus } from "node:os";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import type { TaskOptions } from "@surgkit/base";
import {
  cachePath,
  fileError,
  findProgram,
  formatBytes,
  loadExeca,
  messageOf,
  MissingPrograms,
  type Program,
} from "@surgkit/base/internal";
import { kernelStatus } from "@surgkit/temp-kernels";
import { videoStatus } from "@surgkit/video";
import { ENGINE_NAMES, type EngineName } from "./engines.js";

/** One thing that Surgkit relies on, with its version or what is wrong with it. */
export interface Check {
  name: string;
  /** `absent` is for what the default job does not need. */
  status: "ok" | "problem" | "absent";
  detail: string;
}

async function output(program: string, args: string[], signal?: AbortSignal): Promise<string> {
  const execa = await loadExeca();
  return (await execa(program, args, { cancelSignal: signal, timeout: 120_000 })).stdout;
}

async function versionOf(program: Program, flag: string, signal?: AbortSignal): Promise<string> {
  if (!findProgram(program)) throw new MissingPrograms([program]);
  return (await output(program, [flag], signal)).split(/\n| Copyright/)[0]!;
}

async function describeEngine(name: EngineName, device: string, signal?: AbortSignal): Promise<string> {
  const probe = fileURLToPath(new URL("./probe-engine.js", import.meta.url));
  const printed = await output(process.execPath, [probe, name, device], signal).catch((cause: unknown) => {
    throw new Error(`It ended the process that loaded it. Delete ${cachePath("addons")}, then run "surgkit setup".`, {
      cause,
    });
  });
  const found = JSON.parse(printed) as { problem: string } | { version: string; dtype: string; availableBytes: number };
  if ("problem" in found) throw new Error(found.problem);
  return `version ${found.version}, ${found.dtype} by default, ${formatBytes(found.availableBytes)} of memory free`;
}

function describeKernels(device: "cpu" | "cuda"): string {
  const status = kernelStatus();
  if (!status[device]) throw new Error(`Not built. Run "surgkit setup${device === "cuda" ? " --device cuda" : ""}".`);
  if (status.problem) throw new Error(status.problem);
  return device === "cpu" ? `the ${status.simd!} path` : "built";
}

function unless(problem: string | undefined, detail: string): string {
  if (problem) throw new Error(problem);
  return detail;
}

async function describeCache(): Promise<string> {
  let nearest = cachePath();
  while (!existsSync(nearest)) nearest = dirname(nearest);
  await access(nearest, constants.W_OK).catch((error: unknown) => {
    throw fileError(error, "write", cachePath());
  });
  const { bavail, bsize } = await statfs(nearest);
  return `${cachePath()}, ${formatBytes(bavail * bsize)} free`;
}

/** Says what is installed and what is wrong. It is `ready` if it can answer on the CPU. Each engine is tried in a child process. */
export async function checkInstallation({ signal }: TaskOptions = {}): Promise<{ ready: boolean; checks: Check[] }> {
  const checks: Check[] = [];
  const check = async (name: string, needed: boolean, describe: () => string | Promise<string>): Promise<void> => {
    try {
      checks.push({ name, status: "ok", detail: await describe() });
    } catch (error) {
      signal?.throwIfAborted();
      checks.push({ name, status: needed ? "problem" : "absent", detail: messageOf(error) });
    }
  };
  await check("node", true, () => `${process.version} on ${process.platform} ${process.arch}`);
  await check("processor", true, () => `${cpus()[0]?.model ?? "unknown"}, ${availableParallelism()} cores`);
  const video = await videoStatus({ signal });
  await check("video reader", true, () => unless(video.readingProblem, `on FFmpeg ${video.libav!}`));
  await check("ffmpeg", true, () => versionOf("ffmpeg", "-version", signal));
  await check("clip encoder", false, () => unless(video.encodingProblem, "libx264"));
  for (const name of ["c++", "cmake", "make"] as const)
    await check(name, false, () => versionOf(name, "--version", signal));
  await check("cache", true, describeCache);
  for (const device of ["cpu", "cuda"] as const) {
    await check(`kernels on ${device}`, device === "cpu", () => describeKernels(device));
    for (const name of ENGINE_NAMES) {
      await check(`${name} on ${device}`, name === "torch" && device === "cpu", () =>
        describeEngine(name, device, signal),
      );
    }
  }
  return { ready: checks.every(({ status }) => status !== "problem"), checks };
}
