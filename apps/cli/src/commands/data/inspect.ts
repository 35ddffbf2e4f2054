import { Command, Option } from "commander";
import { jsonOption } from "../../flags/common.js";
import { loaderOption } from "../../flags/datasets.js";
import { checkReportPath } from "../../library/output-paths.js";
import type { Terminal } from "../../terminal/terminal.js";

interface InspectFlags {
  loader?: string;
  labelsOnly?: boolean;
  report?: string;
}

const HELP = `
Names:
  aixsuture, autolaparo, avos, cholec80, cholect45, cholect50,
  colonoscopic, endo-fm, endoscapes, heichole, hyper-kvasir, jigsaws,
  kvasir-capsule, lapgyn4, ldpolypvideo, simsurgskill, surgbench, surgbench-paper
  For your own data: folder (a folder for each class), table (a table or its mapping),
  anvil, boris, elan, label-studio, timelines (a file of that kind, or a folder of them)

Examples:
  surgkit data inspect anvil annotations
  surgkit data inspect cholect50 CholecT50 --report cholect50.html`;

export function inspectCommand(terminal: Terminal): Command {
  return new Command("inspect")
    .description("count a dataset's labels, check them against its frames, and show its licence")
    .argument("<name>", "the dataset's name")
    .argument("<path>", "its folder or file")
    .option("--report <file.html>", "also write a page that draws labels and boxes on their frames")
    .addOption(
      new Option("--labels-only", "skip the check against the frames, which reads every video").conflicts("report"),
    )
    .addOption(loaderOption())
    .addOption(jsonOption())
    .addHelpText("after", HELP)
    .action(async (name: string, path: string, { loader, labelsOnly, report }: InspectFlags) => {
      const { formatInspection, inspectDataset, openDataset, registerLoaderModule, writeInspectionReport } =
        await import("@surgkit/datasets");
      if (loader !== undefined) await registerLoaderModule(loader);
      const dataset = await openDataset(name, path);
      if (report !== undefined) await checkReportPath(report);
      const inspection = await inspectDataset(dataset, { pixels: !labelsOnly, ...terminal.task });
      terminal.printResult({ ...inspection, examples: undefined }, formatInspection(inspection));
      terminal.notice(inspection.warnings);
      if (report === undefined) return;
      await writeInspectionReport(report, inspection, terminal.task);
      terminal.log(`Wrote ${report}`);
    });
}
