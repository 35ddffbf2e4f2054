import type { TaskOptions } from "@surgkit/base";
import type { Engine, EngineOptions, FloatType } from "@surgkit/core";
import { Option } from "commander";
import type { Terminal } from "./terminal.js";

interface EnginePackage {
  createEngine(options: EngineOptions): Promise<Engine>;
  setup(options: TaskOptions & { device?: string }): Promise<void>;
}

/** Loaded on demand, since a process holds only one. */
export const ENGINES = {
  torch: () => import("@surgkit/engine-torch"),
  tfjs: () => import("@surgkit/engine-tfjs"),
} satisfies Record<string, () => Promise<EnginePackage>>;

export type EngineName = keyof typeof ENGINES;

export const engineOption = (): Option =>
  new Option("--engine <name>", "what computes").choices(Object.keys(ENGINES)).default("torch");

export const dtypeOption = (): Option =>
  new Option("--dtype <type>", "default: the fastest on this device").choices(["float32", "bfloat16"]);

export interface EngineFlags {
  engine: EngineName;
  device: string;
  dtype?: FloatType;
}

export async function startEngine(terminal: Terminal, { engine: name, device, dtype }: EngineFlags): Promise<Engine> {
  const { createEngine } = await ENGINES[name]();
  const engine = await createEngine({ device, dtype });
  if (dtype === "bfloat16" && (await createEngine({ device })).dtype !== dtype) {
    terminal.note("Note: this processor has no bfloat16 instructions, so float32 would be many times faster.");
  }
  return engine;
}
