import { distinct, formatColumns, formatDuration, formatElapsed } from "@surgkit/base/internal";
import type { FindOptions, FindResult, Moment } from "@surgkit/study";
import { Command, Option } from "commander";
import { decimal, jsonOption, wholeNumber } from "../flags/common.js";
import { labelsOption, predictionsOption } from "../flags/datasets.js";
import { encoderOption, folderRateOption } from "../flags/encoder.js";
import { addEngineOptions } from "../flags/engine.js";
import { checkWritable } from "../library/output-paths.js";
import { openStudy, type OpenStudyOptions } from "../library/study.js";
import type { Terminal } from "../terminal/terminal.js";

type FindFlags = Omit<FindOptions, "signal" | "onProgress"> & OpenStudyOptions;

const EXAMPLES = `
Examples:
  surgkit find recordings --like case3@12:30 case7@8:05 --unlike case3@2:00
  surgkit find recordings --label clipping --labels table=phases.csv --reel clipping.mp4`;

function trustIn({ label, validation }: Moment): string {
  if (!validation)
    return "Some are predicted by a model that has no validation, so how often it is right is not known.\n";
  const { operations, precision, recall, accuracy } = validation;
  const percent = (value: number): string => `${value.toFixed(0)}%`;
  const scores =
    precision === null || recall === null
      ? `it was right for ${percent(accuracy)} of the time, but has no score for ${label!}`
      : `${percent(precision)} of what it called ${label!} was so, and it found ${percent(recall)} of it`;
  return `Some are predicted. On operations that the model had not seen (${operations}), ${scores}.\n`;
}

/** Rounded up, since an earlier time may be excluded or another step's, and people give it back as an example. */
const formatExample = (time: number): string => formatElapsed(Math.ceil(10 * time - 1e-5) / 10);

function summarize({ moments, total, reel }: FindResult): string {
  if (moments.length === 0) return "No moment was found.\n";
  const header = total === undefined ? ["Best at", "Score"] : ["Label", "Source"];
  const rows = moments.map(({ name, from, to, time, score, label, predicted }, i) => [
    ...[i + 1, name, formatElapsed(from), formatElapsed(to)],
    ...(label === undefined
      ? [formatExample(time), score.toFixed(2)]
      : [label, predicted ? `predicted, confidence ${score.toFixed(2)}` : "labelled"]),
  ]);
  return [
    formatColumns(["#", "Recording", "From", "To", ...header], rows),
    ...distinct(moments.filter(({ predicted }) => predicted).map(trustIn)),
    reel ? `Wrote ${reel.path}, which lasts ${formatDuration(reel.seconds)}.\n` : "",
  ].join("");
}

export function findCommand(terminal: Terminal): Command {
  const command = new Command("find")
    .description("find moments that look like examples, or that have a label, and cut them into a reel")
    .argument("<paths...>", "recordings, or folders of them")
    .option("--like <video@time...>", "an example: a path or a recording's name, and a time such as 12:30")
    .option("--unlike <video@time...>", "an example of what not to find")
    // Labels need no engine, so none is set up for them.
    .addOption(
      new Option("--label <class>", "in place of examples: a class of --labels").implies({ engine: undefined }),
    )
    .addOption(labelsOption())
    .addOption(predictionsOption())
    .option("--top <count>", "how many moments (default: 10, or all with --label)", wholeNumber(1))
    .option("--reel <file>", "also cut the moments into this MP4, with captions")
    .addOption(encoderOption())
    .option("--every <seconds>", "the time between vectors (default: 1)", decimal)
    .addOption(folderRateOption());
  return addEngineOptions(command)
    .addOption(jsonOption())
    .addHelpText("after", EXAMPLES)
    .action(async (paths: string[], flags: FindFlags) => {
      if ((flags.labels ?? flags.predictions) && flags.label === undefined)
        terminal.notice(["--labels and --predictions are used only with --label."]);
      await using study = await openStudy(paths, { ...flags, ...terminal.callbacks });
      if (flags.reel !== undefined) await checkWritable(flags.reel);
      const result = await study.find({ ...flags, ...terminal.task });
      terminal.notice(result.notices);
      terminal.printResult(result, summarize(result));
      if (result.failed.length === 0) return;
      process.exitCode = 1;
      terminal.log("error: These recordings could not be searched:");
      for (const { path, message } of result.failed)
        terminal.log(`  ${message.includes(path) ? message : `${path}: ${message}`}`);
    });
}
