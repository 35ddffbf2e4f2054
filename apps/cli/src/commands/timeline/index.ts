import { Command } from "commander";
import type { Terminal } from "../../terminal/terminal.js";
import { confirmCommand } from "./confirm.js";
import { convertCommand } from "./convert.js";

export function timelineCommand(terminal: Terminal): Command {
  const command = new Command("timeline").description("work with timelines of phases and instruments");
  for (const own of [convertCommand, confirmCommand]) command.addCommand(own(terminal));
  return command;
}
