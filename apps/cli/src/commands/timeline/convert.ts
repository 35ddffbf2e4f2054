import { Command, Option } from "commander";
import { jsonOption } from "../../flags/common.js";
import { labelsOption, loaderOption, openLabels } from "../../flags/datasets.js";
import { addPredictionOptions } from "../../flags/predictions.js";
import type { ConvertTimelinesOptions } from "../../library/convert-timelines.js";
import type { Terminal } from "../../terminal/terminal.js";

type ConvertFlags = Omit<ConvertTimelinesOptions, "labels"> & { labels?: string[]; loader?: string };

async function run(terminal: Terminal, path: string, flags: ConvertFlags): Promise<void> {
  const { convertTimelines } = await import("../../library/convert-timelines.js");
  const { listSegments } = await import("@surgkit/timeline/format");
  const labels = flags.labels && (await openLabels(flags.labels, { loader: flags.loader, ...terminal.task }));
  const files = await convertTimelines(path, { ...flags, labels, ...terminal.callbacks });
  terminal.printResult(
    { timelines: files.map(({ timelines, ...file }) => ({ ...file, segments: listSegments(timelines) })) },
    files.map((file) => `Wrote ${file.path}\n`).join(""),
  );
}

export function convertCommand(terminal: Terminal): Command {
  const command = new Command("convert")
    .description("write timelines as a spreadsheet, subtitles, a page, or tasks for Label Studio")
    .argument("<path>", "timelines in any form but a page, or another model's predictions; a file or a folder")
    .addOption(
      new Option("--to <form>", "what to write")
        .choices(["csv", "vtt", "html", "label-studio", "json"])
        .makeOptionMandatory(),
    )
    .requiredOption("--out <folder>", "gets a file for each operation")
    .addOption(labelsOption())
    .addOption(loaderOption())
    .option("--video-url <address>", "where Label Studio finds the videos, such as /data/local-files/?d=recordings")
    .option("--replace", "write over files that differ, unless a person has labelled or confirmed anything in them");
  return addPredictionOptions(command)
    .addOption(jsonOption())
    .addHelpText("after", "\nWith --labels, a page draws the truth beside the prediction.")
    .action((path: string, flags: ConvertFlags) => run(terminal, path, flags));
}
