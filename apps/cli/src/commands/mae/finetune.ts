import { Command } from "commander";
import { addTrainingOptions, cacheOption } from "../../flags/videomae.js";
import type { FinetuneClassifierOptions } from "../../library/videomae/train.js";
import type { Terminal } from "../../terminal/terminal.js";
import { maeCallbacks, silenceOtherRanks } from "../../terminal/training.js";

const EXAMPLE = `
A config is YAML or JSON, and its paths are relative to it:

  preset: small                  # or the paper's base or large, which freeze the backbone too; or full
  data:
    train: clips/train.jsonl     # from "surgkit data build"
    validation: clips/val.jsonl  # optional
    task: phase                  # where the clips have several
  output: runs/phase
  epochs: 50                     # any setting replaces the preset's
  grid:                          # optional: runs whose curves share one report
    random: { model: null }
    general: {}
    surgical: { model: runs/pretrained/model }

Run the same command again to resume. --forecast --json lists every setting.`;

export function finetuneCommand(terminal: Terminal): Command {
  return addTrainingOptions(new Command("finetune").description("train a classifier of clips, or compare several"))
    .addOption(cacheOption())
    .addHelpText("after", EXAMPLE)
    .action(async (file: string, flags: FinetuneClassifierOptions) => {
      const { finetuneClassifier } = await import("../../library/videomae/train.js");
      silenceOtherRanks(terminal);
      const { runs, report } = await finetuneClassifier(file, { ...flags, ...maeCallbacks(terminal, flags.forecast) });
      // Without a grid, the report is the one run's own, and has been named.
      terminal.printResult({ runs, report }, report === runs[0]!.report ? "" : `\nCompared    ${report!}\n`);
    });
}
