import type { SmoothTimelinesOptions } from "@surgkit/study";
import { Command } from "commander";
import { jsonOption } from "../../flags/common.js";
import { labelsOption, loaderOption, openLabels } from "../../flags/datasets.js";
import { addPredictionOptions } from "../../flags/predictions.js";
import type { Terminal } from "../../terminal/terminal.js";
import { printWritten } from "./written.js";

type SmoothFlags = Omit<SmoothTimelinesOptions, "labels"> & { labels: string[]; loader?: string };

export function smoothCommand(terminal: Terminal): Command {
  const command = new Command("smooth")
    .description("decode any model's predicted phases by their order and lengths in other operations")
    .argument("<predictions>", "timelines, a table of spans, or a class for each frame: a file or a folder")
    .addOption(labelsOption().makeOptionMandatory())
    .requiredOption("--out <folder>", "where to write OPERATION.json for each")
    .option("--causal", "decide each second by earlier predictions alone, as during an operation");
  return addPredictionOptions(command)
    .addOption(loaderOption())
    .addOption(jsonOption())
    .action(async (predictions: string, flags: SmoothFlags) => {
      const [{ readLabels }, { smoothTimelines }] = await Promise.all([
        import("@surgkit/datasets"),
        import("@surgkit/study"),
      ]);
      const labels = await readLabels(
        await openLabels(flags.labels, { loader: flags.loader, ...terminal.task }),
        terminal.task,
      );
      terminal.warn(labels.warnings);
      printWritten(terminal, await smoothTimelines(predictions, { ...flags, labels, ...terminal.callbacks }));
    });
}
