import { resolve } from "node:path";
import { formatColumns } from "@surgkit/base/internal";
import type { DetectorErrors, TrainDetectorOptions, TrainedDetector } from "@surgkit/study";
import { Command } from "commander";
import { jsonOption } from "../flags/common.js";
import { labelsOption, loaderOption, openLabels } from "../flags/datasets.js";
import { encoderOption, folderRateOption } from "../flags/encoder.js";
import { addEngineOptions } from "../flags/engine.js";
import { checkWritable } from "../library/output-paths.js";
import { openStudy, type OpenStudyOptions } from "../library/study.js";
import type { Terminal } from "../terminal/terminal.js";

type Flags = TrainDetectorOptions & Omit<OpenStudyOptions, "labels"> & { labels: string[]; loader?: string };

const EXAMPLES = `
Examples:
  surgkit train-detector recordings --labels outside.csv --out detector.json
  surgkit deidentify recordings --detector detector.json --out copies`;

function describe({ detector, validation }: TrainedDetector): string {
  const { operations, outside, inside, untrained } = validation;
  const row = (name: string, { missed, falseAlarms }: DetectorErrors): string[] => [
    name,
    `${missed} of ${outside}`,
    `${falseAlarms} of ${inside}`,
  ];
  const rows = [row("Trained", validation), ...(untrained ? [row("Untrained", untrained)] : [])];
  const table = formatColumns(["Detector", "Seconds outside that it missed", "Seconds inside that it flagged"], rows);
  return `Cross-validated on ${operations} operations.\n${table}\nWrote ${detector}\n`;
}

export function trainDetectorCommand(terminal: Terminal): Command {
  const command = new Command("train-detector")
    .description("learn from your own labels to tell footage from outside the body")
    .argument("[recordings...]", "recordings, or folders of them (default: those that the labels name)")
    .addOption(labelsOption().makeOptionMandatory())
    .requiredOption("--out <file>", "the JSON file to write")
    .option("--label <class>", 'the class that marks such footage (default: one such as "outside" or "out of body")')
    .addOption(encoderOption())
    .addOption(folderRateOption())
    .addOption(loaderOption());
  return addEngineOptions(command)
    .addOption(jsonOption())
    .addHelpText("after", EXAMPLES)
    .action(async (recordings: string[], flags: Flags) => {
      const labels = await openLabels(flags.labels, { loader: flags.loader, ...terminal.task });
      await checkWritable(resolve(flags.out));
      await using study = await openStudy(recordings, { ...flags, labels, ...terminal.callbacks });
      const result = await study.trainDetector({ out: flags.out, label: flags.label, ...terminal.task });
      terminal.warn(result.warnings);
      terminal.printResult(result, describe(result));
    });
}
