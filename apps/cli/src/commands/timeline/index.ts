import { Command } from "commander";
import type { Terminal } from "../../terminal/terminal.js";
import { confirmCommand } from "./confirm.js";
import { convertCommand } from "./convert.js";
import { predictCommand } from "./predict.js";
import { smoothCommand } from "./smooth.js";
import { trainCommand } from "./train.js";

export function timelineCommand(terminal: Terminal): Command {
  const command = new Command("timeline").description("learn, predict and convert timelines of whole operations");
  for (const make of [trainCommand, predictCommand, smoothCommand, convertCommand, confirmCommand])
    command.addCommand(make(terminal));
  return command;
}
