import { videoStatus } from "@surgkit/video";
import { Command } from "commander";
import { jsonOption } from "../flags/common.js";
import { deviceOption, engineOption } from "../flags/engine.js";
import { setup, type SetupOptions } from "../library/setup.js";
import type { Terminal } from "../terminal/terminal.js";

export function setupCommand(terminal: Terminal): Command {
  return new Command("setup")
    .description("fetch and build what is missing, into the user's cache")
    .addOption(engineOption())
    .addOption(deviceOption())
    .option("--install-tools", "install a missing compiler, ffmpeg or its headers with the system's package manager")
    .addOption(jsonOption())
    .action(async (flags: SetupOptions) => {
      await setup({ ...flags, ...terminal.task });
      // Only clips and previews need it, so its absence must not keep anyone from asking questions.
      const { encodingProblem } = await videoStatus(terminal.task);
      if (encodingProblem) terminal.warn([encodingProblem]);
      const { engine, device } = flags;
      terminal.printResult({ ready: true, engine, device }, 'Surgkit is ready. Try "surgkit demo".\n');
    });
}
