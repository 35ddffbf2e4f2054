import { cachePath } from "@surgkit/base/internal";
import { Command } from "commander";
import { jsonOption } from "../flags/common.js";
import { encoderOption } from "../flags/encoder.js";
import { addEngineOptions } from "../flags/engine.js";
import type { ComputeOptions } from "../library/engines.js";
import type { Terminal } from "../terminal/terminal.js";

type DemoFlags = Pick<ComputeOptions, "engine" | "device" | "dtype"> & { encoder?: string };

const EXAMPLES = `
Examples:
  surgkit demo
  surgkit demo --device cuda --json`;

export function demoCommand(terminal: Terminal): Command {
  const command = new Command("demo")
    .description("draw a few operations, learn from them, and answer about one that was not seen")
    .addOption(encoderOption());
  return addEngineOptions(command)
    .addOption(jsonOption())
    .addHelpText("after", EXAMPLES)
    .action(async (flags: DemoFlags) => {
      const { runDemo } = await import("../demo/run.js");
      terminal.printResult(await runDemo(cachePath("demo"), flags, terminal));
    });
}
