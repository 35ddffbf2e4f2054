import type { TaskOptions } from "@surgkit/base";
import { checkChoice } from "@surgkit/base/internal";
import type { Engine, EngineOptions } from "@surgkit/core";
import type { CallOptions } from "./options.js";

interface EnginePackage {
  createEngine: (options: EngineOptions) => Promise<Engine>;
  setup: (options: TaskOptions & { device?: string }) => Promise<void>;
}

export const ENGINE_NAMES = ["torch", "tfjs"] as const;
export type EngineName = (typeof ENGINE_NAMES)[number];

/** Loaded on demand, since a process holds only one. */
export function importEngine(name: EngineName = "torch"): Promise<EnginePackage> {
  checkChoice("engine", name, ENGINE_NAMES);
  return name === "torch" ? import("@surgkit/engine-torch") : import("@surgkit/engine-tfjs");
}

/** What a call that runs a model computes with. */
export interface ComputeOptions extends EngineOptions, CallOptions {
  /** `torch`, the default, or `tfjs`. An engine that you made yourself keeps its own device and type. */
  engine?: EngineName | Engine;
}

export async function startEngine({ engine, device, dtype, distributed, onNotice }: ComputeOptions): Promise<Engine> {
  if (typeof engine === "object") return engine;
  const { createEngine } = await importEngine(engine);
  const started = await createEngine({ device, dtype, distributed });
  if (dtype === "bfloat16" && (await createEngine({ device })).dtype !== dtype) {
    onNotice?.("this processor has no bfloat16 instructions, so float32 would be many times faster.");
  }
  return started;
}

/** Turns a call's options into a model package's, which take a started engine and may refuse names that they do not know. */
export async function withEngine<Options extends ComputeOptions>(
  options: Options,
): Promise<Omit<Options, Exclude<keyof ComputeOptions, keyof TaskOptions>> & { engine: Engine }> {
  const { engine, device, dtype, distributed, onNotice, onWarning, ...rest } = options;
  return { ...rest, engine: await startEngine({ engine, device, dtype, distributed, onNotice, onWarning }) };
}
