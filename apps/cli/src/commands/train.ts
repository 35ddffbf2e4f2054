import { Command } from "commander";
import { addConfigOptions, jsonOption, keyOption } from "../flags/common.js";
import { addEngineOptions } from "../flags/engine.js";
import type { TrainAdapterOptions, TrainAdapterResult } from "../library/surgtemp/train.js";
import type { Terminal } from "../terminal/terminal.js";
import { adapterCallbacks, silenceOtherRanks } from "../terminal/training.js";

const EXAMPLE = `
A config is YAML or JSON, and its paths are relative to it:

  preset: small                       # or paper, or 24gb
  data:
    train: questions/train.jsonl      # from "surgkit data build qa", or your own table
    validation: questions/val.jsonl
    test: questions/test.jsonl        # optional: answered and scored afterwards
    timelines: predicted              # optional: the model is told what they know of each span
  output: runs/first
  epochs: 2                           # any setting replaces the preset's
  grid: ablations                     # optional: or baseline, frames, temperature

Run the same command again to resume. --forecast --json lists every setting.`;

/** A row for each run. The page has the intervals and the paired comparisons. */
function describeScores({ scores }: TrainAdapterResult): string {
  if (!scores) return "";
  const { runs, files } = scores;
  const names = ["balancedAccuracy", "bleu", "meteor", "rougeL", "cider"].filter((name) => name in runs[0]!.metrics);
  const width = Math.max(3, ...runs.map(({ name }) => name.length));
  const line = (first: string, cells: string[]): string =>
    `${[first.padEnd(width), ...cells.map((cell, i) => cell.padStart(Math.max(6, names[i]!.length)))].join("  ")}\n`;
  const rows = runs.map(({ name, metrics }) =>
    line(
      name,
      names.map((metric) => metrics[metric]?.toFixed(1) ?? "-"),
    ),
  );
  return `\n${line("Run", names)}${rows.join("")}Scores      ${files.join(", ")}\n`;
}

export function trainCommand(terminal: Terminal): Command {
  const command = addConfigOptions(new Command("train"), "lora.rank=8")
    .description("train a SurgTEMP adapter, or a grid of them")
    .option("--allow-seen", "validate and test even on operations that are trained on, and test on validation's")
    .addOption(keyOption());
  return addEngineOptions(command)
    .option("--no-cache", "neither read nor write a frozen tower's features")
    .addOption(jsonOption())
    .addHelpText("after", EXAMPLE)
    .action(async (file: string, flags: TrainAdapterOptions) => {
      const { trainAdapter } = await import("../library/surgtemp/train.js");
      silenceOtherRanks(terminal);
      const result = await trainAdapter(file, { ...flags, ...adapterCallbacks(terminal, flags.forecast) });
      terminal.printResult(result, describeScores(result));
    });
}
