import type { TaskOptions } from "@surgkit/base";
import { launchedAs } from "@surgkit/base/internal";
import type { Engine, EngineOptions, FloatType } from "@surgkit/core";
import { Option, type Command } from "commander";
import { deviceOption } from "./options.js";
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

const dtypeOption = (): Option =>
  new Option("--dtype <type>", "default: the fastest on this device").choices(["float32", "bfloat16"]);

export const addEngineOptions = (command: Command): Command =>
  command.addOption(engineOption()).addOption(deviceOption()).addOption(dtypeOption());

export interface EngineFlags {
  engine: EngineName;
  device: string;
  dtype?: FloatType;
}

export async function startEngine(
  terminal: Terminal,
  { engine: name, device, dtype }: EngineFlags,
  distributed?: boolean,
): Promise<Engine> {
  const { createEngine } = await ENGINES[name]();
  const engine = await createEngine({ device, dtype, distributed });
  if (dtype === "bfloat16" && (await createEngine({ device })).dtype !== dtype) {
    terminal.note("Note: this processor has no bfloat16 instructions, so float32 would be many times faster.");
  }
  return engine;
}

/** Processes that mpirun or srun started train together, and the first speaks for them all. */
export function startTraining(terminal: Terminal, flags: EngineFlags): Promise<Engine> {
  terminal.quiet = Boolean(launchedAs()?.index);
  return startEngine(terminal, flags, launchedAs() !== undefined);
}
