import { invalidArgument } from "@surgkit/base/internal";
import { Command } from "commander";
import { jsonOption, repeatable } from "../flags/common.js";
import { labelsOption, loaderOption, openLabels, predictionsOption } from "../flags/datasets.js";
import { folderRateOption } from "../flags/encoder.js";
import { openStudy } from "../library/study.js";
import type { Terminal } from "../terminal/terminal.js";

interface SummaryFlags {
  labels?: string[];
  predictions?: string[];
  out?: string[];
  fps?: number;
  loader?: string;
}

const EXAMPLES = `
Examples:
  surgkit summary recordings/case3.mp4 --labels labels.xlsx --out case3.html
  surgkit summary case9 --labels labels.xlsx --labels timelines --out case9.md
  surgkit summary video41 --predictions predicted-phases.csv --json`;

export function summaryCommand(terminal: Terminal): Command {
  return new Command("summary")
    .description("draft an account of one operation, in which every sentence cites its spans")
    .argument("<video>", "a recording, or an operation's name in the labels")
    .addOption(labelsOption())
    .addOption(predictionsOption())
    .option("--out <file>", "write .md, or .html whose citations play; may be repeated", repeatable)
    .addOption(folderRateOption())
    .addOption(loaderOption())
    .addOption(jsonOption())
    .addHelpText("after", EXAMPLES)
    .action(async (video: string, { labels: given = [], predictions, out = [], fps, loader }: SummaryFlags) => {
      if (given.length === 0 && !predictions)
        throw invalidArgument("Give the labels or timelines to summarize, as in --labels phases.csv.");
      const { checkSummaryPath, describeSummary, writeSummary } = await import("@surgkit/study");
      for (const path of out) await checkSummaryPath(path);
      const labels = await openLabels(given, { loader, ...terminal.task });
      await using study = await openStudy([], { labels, predictions, fps, ...terminal.callbacks });
      const summary = await study.summary(video, terminal.task);
      terminal.warn(summary.warnings);
      terminal.printResult(summary, describeSummary(summary));
      terminal.notice(summary.notices);
      for (const path of out) {
        const { preview, notices } = await writeSummary(path, summary, terminal.task);
        terminal.log(`Wrote ${path}${preview ? ` and ${preview}` : ""}.`);
        terminal.notice(notices);
      }
    });
}
