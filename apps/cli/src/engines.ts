import type { TaskOptions } from "@surgkit/base";
import type { Engine, EngineOptions } from "@surgkit/core";
import { Option } from "commander";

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
