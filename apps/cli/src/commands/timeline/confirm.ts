import { Command } from "commander";
import { decimal, jsonOption, time } from "../../flags/common.js";
import type { ConfirmTimelinesOptions } from "../../library/convert-timelines.js";
import type { Terminal } from "../../terminal/terminal.js";

async function run(terminal: Terminal, source: string, flags: ConfirmTimelinesOptions): Promise<void> {
  const { confirmTimelines } = await import("../../library/convert-timelines.js");
  const { listSegments } = await import("@surgkit/timeline/format");
  const { operation, path, timelines } = await confirmTimelines(source, { ...flags, ...terminal.callbacks });
  const segments = listSegments(timelines);
  const open = segments.filter(({ source }) => source === "predicted").length;
  const rest = open > 0 ? ` To confirm more of it, give ${path} to this command.` : "";
  terminal.printResult(
    { timelines: [{ operation, path, segments }] },
    `Wrote ${path}. ${segments.length - open} of its ${segments.length} segments now count as labels.${rest}\n`,
  );
}

export function confirmCommand(terminal: Terminal): Command {
  return new Command("confirm")
    .description("record that you have checked one operation's timeline, so that training and scoring take it as true")
    .argument("<path>", "the timeline, with your corrections")
    .requiredOption("--out <folder>", "gets OPERATION.json, and can be given to --labels")
    .option("--operation <name>", "which one, where there are several")
    .option("--task <name>", "the task that you checked (default: all)")
    .option("--from <time>", "where you began checking", time)
    .option("--to <time>", "where you stopped", time)
    .option("--fps <rate>", "the frameRate of Label Studio's config, if its tasks do not give it", decimal)
    .addOption(jsonOption())
    .action((path: string, flags: ConfirmTimelinesOptions) => run(terminal, path, flags));
}
