import { dirname, relative } from "node:path";
import { formatElapsed } from "@surgkit/base/internal";
import type { ImportOptions, ImportResult } from "@surgkit/datasets";
import { Command } from "commander";
import { choiceOption, jsonOption, time } from "../../flags/common.js";
import type { Terminal } from "../../terminal/terminal.js";

const HELP = `
The first run proposes which files make which operation, in operations.csv. Correct that table, add patients and
surgeons if you know them, and run again with --confirm. No video is changed or moved.

Example:
  surgkit data import recordings --timezone Europe/Paris
  surgkit data import recordings --confirm`;

function describe({ plan, operations, confirmed }: ImportResult): string {
  const clock = (seconds: number): string => formatElapsed(Math.round(seconds));
  const lines = operations.flatMap(({ name, duration, files }) => [
    [name, clock(duration), files[0]!.start?.replace("T", " ")].filter(Boolean).join("  "),
    ...files.map(({ path, offset, duration, gap, overlap }) => {
      const remark = gap ? `  after a gap of ${clock(gap)}` : overlap ? `  overlaps by ${clock(overlap)}` : "";
      return `  ${clock(offset)}-${clock(offset + duration)}  ${relative(dirname(plan), path)}${remark}`;
    }),
  ]);
  const count = `${operations.length} operation${operations.length === 1 ? "" : "s"}`;
  const next = confirmed
    ? `Wrote the manifests of ${count}, each as NAME.surgkit.json.`
    : `Found ${count}. Check ${plan}, then run this again with --confirm.`;
  return `${lines.join("\n")}\n\n${next}\n`;
}

export function importCommand(terminal: Terminal): Command {
  const stamps = "whether a file's time says when it began or ended, or is to be ignored (default: start)";
  return new Command("import")
    .description("group a recorder's split files into operations, and report gaps and overlaps")
    .argument("<folder>", "the recordings, at any depth")
    .option("--confirm", "write a manifest for each operation in operations.csv")
    .option("--timezone <zone>", "where the recorder is, such as Europe/Paris")
    .addOption(choiceOption("--date-order <order>", "how to read a date such as 03-04-2024", ["dmy", "mdy"]))
    .addOption(choiceOption("--stamps <meaning>", stamps, ["start", "end", "none"]))
    .option("--max-gap <time>", "a longer pause starts another operation (default: 0:15:00)", time)
    .option("--out <folder>", "write here, and leave the recordings' folder untouched")
    .addOption(jsonOption())
    .addHelpText("after", HELP)
    .action(async (folder: string, flags: ImportOptions) => {
      const { importRecordings } = await import("@surgkit/datasets");
      const result = await importRecordings(folder, { ...flags, ...terminal.task });
      terminal.printResult(result, describe(result));
      terminal.notice(result.warnings);
    });
}
