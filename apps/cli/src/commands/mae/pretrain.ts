import { Command } from "commander";
import { addTrainingOptions } from "../../flags/videomae.js";
import type { PretrainEncoderOptions } from "../../library/videomae/train.js";
import type { Terminal } from "../../terminal/terminal.js";
import { maeCallbacks, silenceOtherRanks } from "../../terminal/training.js";

const EXAMPLE = `
A config is YAML or JSON, and its paths are relative to it:

  preset: small                  # or the paper's base or large
  data:
    train: clips                 # a folder from "surgkit data build", or manifests, one for each stage
    validation: clips/val.jsonl  # optional
  output: runs/pretrained
  epochs: 20                     # any setting replaces the preset's
  mix: equal                     # optional: or a weight for each source

Run the same command again to resume. --forecast --json lists every setting.`;

export function pretrainCommand(terminal: Terminal): Command {
  return addTrainingOptions(new Command("pretrain").description("continue masked pretraining on unlabelled clips"))
    .option("--reconstructions <file.html>", "also draw what the model restores, in a page outside the run's folder")
    .addHelpText("after", EXAMPLE)
    .action(async (file: string, flags: PretrainEncoderOptions) => {
      const { pretrainEncoder } = await import("../../library/videomae/train.js");
      silenceOtherRanks(terminal);
      const result = await pretrainEncoder(file, { ...flags, ...maeCallbacks(terminal, flags.forecast) });
      if (flags.reconstructions !== undefined && !flags.forecast) terminal.log(`Wrote ${flags.reconstructions}`);
      terminal.printResult(result);
    });
}
