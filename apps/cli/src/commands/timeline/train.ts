import { formatColumns, formatDuration } from "@surgkit/base/internal";
import type { Validation } from "@surgkit/timeline/format";
import { Command } from "commander";
import { decimal, jsonOption, names, wholeNumber } from "../../flags/common.js";
import {
  addSplitOptions,
  labelsOption,
  loaderOption,
  openLabels,
  splitFrom,
  type SplitFlags,
} from "../../flags/datasets.js";
import { encoderOption, featuresOption, folderRateOption } from "../../flags/encoder.js";
import { addEngineOptions } from "../../flags/engine.js";
import { trainTimelines, type TrainTimelinesOptions, type TrainTimelinesResult } from "../../library/timelines.js";
import type { Terminal } from "../../terminal/terminal.js";

type TrainFlags = Omit<TrainTimelinesOptions, "labels" | "split"> &
  SplitFlags & { labels: string[]; task?: string[]; loader?: string };

const EXAMPLES = `
Examples:
  surgkit timeline train recordings --labels labels.xlsx --out model
  surgkit timeline train --labels cholec80=Cholec80 --task phase --split split.json --causal --out live
  surgkit timeline train --labels phases.csv --features features --test case7,case8 --out model`;

const percent = (score: number | null | undefined): string =>
  typeof score === "number" ? `${score.toFixed(0)}%` : "-";

function headline({ operations, accuracy, balancedAccuracy, meanAveragePrecision: map }: Validation): string {
  const scores =
    map === undefined
      ? `right ${percent(accuracy)} of the time, balanced accuracy ${percent(balancedAccuracy)}`
      : `mAP ${percent(map)}, balanced accuracy ${percent(balancedAccuracy)}`;
  return `${operations} operation${operations === 1 ? "" : "s"}: ${scores}.\n`;
}

function describe({ tasks, validation, test, model }: TrainTimelinesResult): string {
  const parts = tasks.map(({ task, method, decoded, multiLabel }) => {
    const own = validation[task]!;
    const rows = Object.entries(own.classes).map(([name, { seconds, precision, recall, averagePrecision }]) => [
      name,
      formatDuration(seconds),
      ...[precision, recall, ...(multiLabel ? [averagePrecision] : [])].map(percent),
    ]);
    const decoding = multiLabel
      ? ", decoded by how long each class lasts"
      : ", decoded by the order and lengths of its classes";
    return (
      `${task}: ${method === "head" ? "a head for each second" : "a temporal network"}${decoded ? decoding : ""}.\n` +
      `Cross-validated on ${headline(own)}` +
      (test?.[task] ? `Tested on ${headline(test[task])}` : "") +
      formatColumns(["Class", "Labelled", "Precision", "Recall", ...(multiLabel ? ["Average precision"] : [])], rows)
    );
  });
  return `${parts.join("\n")}\nWrote ${model}\n`;
}

export function trainCommand(terminal: Terminal): Command {
  const command = new Command("train")
    .description("learn phases and instruments from labelled operations, indexing them if need be")
    .argument("[recordings...]", "recordings, or folders of them (default: those that the labels name)")
    .addOption(labelsOption().makeOptionMandatory())
    .requiredOption("--out <folder>", "where to write the model")
    .option("--task <name>", "what to learn; may be repeated (default: every task of the labels)", names)
    .option("--test <a,b,...>", "score these operations, and do not train on them", names);
  addSplitOptions(command)
    .option("--causal", "decide each second by earlier ones alone, as during an operation")
    .addOption(featuresOption())
    .addOption(encoderOption())
    .option("--every <seconds>", "the time between vectors (default: 1)", decimal)
    .addOption(folderRateOption())
    .option("--seed <n>", "the same seed gives the same model", wholeNumber(0), 0)
    .addOption(loaderOption());
  return addEngineOptions(command)
    .addOption(jsonOption())
    .addHelpText("after", EXAMPLES)
    .action(async (recordings: string[], flags: TrainFlags) => {
      const labels = await openLabels(flags.labels, { loader: flags.loader, ...terminal.task });
      const given = { recordings, labels, tasks: flags.task, split: await splitFrom(flags) };
      const result = await trainTimelines({ ...flags, ...given, ...terminal.callbacks });
      terminal.printResult(result, describe(result));
    });
}
