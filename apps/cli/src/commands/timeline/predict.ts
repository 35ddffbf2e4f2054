import { Command } from "commander";
import { jsonOption, keyOption } from "../../flags/common.js";
import { featuresOption, folderRateOption } from "../../flags/encoder.js";
import { addEngineOptions } from "../../flags/engine.js";
import { predictTimelines, type PredictTimelinesOptions } from "../../library/timelines.js";
import type { Terminal } from "../../terminal/terminal.js";
import { printWritten } from "./written.js";

export function predictCommand(terminal: Terminal): Command {
  const command = new Command("predict")
    .description("write a timeline for each recording, indexing it if need be")
    .argument("[recordings...]", "recordings, or folders of them")
    .requiredOption("--model <folder>", 'the model that "timeline train" wrote')
    .requiredOption("--out <folder>", "where to write OPERATION.json for each")
    .addOption(featuresOption())
    .option("--encoder <name>", "where the model's encoder now is, or your own module (default: as the model records)")
    .addOption(folderRateOption())
    .addOption(keyOption());
  return addEngineOptions(command)
    .addOption(jsonOption())
    .action(async (recordings: string[], flags: PredictTimelinesOptions) =>
      printWritten(terminal, await predictTimelines({ ...flags, recordings, ...terminal.callbacks })),
    );
}
