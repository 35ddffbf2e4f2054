import { Command } from "commander";
import { addEngineOptions, startTraining, type EngineFlags } from "../engines.js";
import { jsonOption, keyOption } from "../options.js";
import type { Terminal } from "../terminal.js";
import type { RunFlags } from "../training/run-config.js";

const EXAMPLE = `
A config is YAML or JSON, and its paths are relative to it:

  preset: small                       # or paper, or 24gb
  data:
    train: questions/train.jsonl      # from "surgkit data build qa", or your own table
    validation: questions/val.jsonl
    test: questions/test.jsonl        # optional: answered and scored afterwards
  output: runs/first
  epochs: 2                           # any setting replaces the preset's
  grid: ablations                     # optional: or baseline, frames, temperature

Run the same command again to resume. --forecast --json lists every setting.`;

export function trainCommand(terminal: Terminal): Command {
  const command = new Command("train")
    .description("train a SurgTEMP adapter, or a grid of them")
    .argument("<config>", "a YAML or JSON file")
    .option("--set <key=value...>", "change the config, as in lora.rank=8")
    .option("--forecast", "check the config and the data, say what the run would cost, and stop")
    .option("--allow-seen", "validate and test even on operations that are trained on, and test on validation's")
    .addOption(keyOption());
  return addEngineOptions(command)
    .option("--no-cache", "neither read nor write a frozen tower's features")
    .addOption(jsonOption())
    .addHelpText("after", EXAMPLE)
    .action(async (file: string, flags: EngineFlags & RunFlags & { set?: string[] }) => {
      const { readConfig } = await import("../training/config.js");
      const config = await readConfig(file, flags.set ?? []);
      const { runConfig } = await import("../training/run-config.js");
      await runConfig(terminal, await startTraining(terminal, flags), config, flags);
    });
}
