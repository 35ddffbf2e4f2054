import type { Engine } from "@surgkit/core";
import type { Config } from "../options.js";

export async function startEngine({ engine, device, dtype }: Config): Promise<Engine> {
  const { createEngine } = await (engine === "tfjs" ? import("@surgkit/engine-tfjs") : import("@surgkit/engine-torch"));
  return createEngine({ device, dtype });
}
