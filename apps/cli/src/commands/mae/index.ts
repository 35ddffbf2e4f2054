import { Command } from "commander";
import type { Terminal } from "../../terminal/terminal.js";
import { classifyCommand } from "./classify.js";
import { exportCommand } from "./export.js";
import { finetuneCommand } from "./finetune.js";
import { pretrainCommand } from "./pretrain.js";
import { testCommand } from "./test.js";

export function maeCommand(terminal: Terminal): Command {
  const command = new Command("mae").description("pretrain, fine-tune and test VideoMAE, and draw timelines with it");
  for (const own of [pretrainCommand, finetuneCommand, testCommand, classifyCommand, exportCommand])
    command.addCommand(own(terminal));
  return command;
}
