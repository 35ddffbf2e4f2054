import { Command } from "commander";
import type { Terminal } from "../../terminal/terminal.js";
import { auditCommand } from "./audit.js";
import { buildClipsCommand } from "./build-clips.js";
import { buildQaCommand } from "./build-qa.js";
import { buildSurgBenchCommand } from "./build-surgbench.js";
import { importCommand } from "./import.js";
import { inspectCommand } from "./inspect.js";
import { qaCommand } from "./qa.js";
import { splitCommand } from "./split.js";

export function dataCommand(terminal: Terminal): Command {
  const build = new Command("build")
    .description("build clips or a question set from datasets")
    .addCommand(buildSurgBenchCommand(terminal))
    .addCommand(buildClipsCommand(terminal))
    .addCommand(buildQaCommand(terminal));
  return new Command("data")
    .description("load, check, split and build datasets")
    .addCommand(inspectCommand(terminal))
    .addCommand(importCommand(terminal))
    .addCommand(splitCommand(terminal))
    .addCommand(build)
    .addCommand(qaCommand(terminal))
    .addCommand(auditCommand(terminal));
}
