import { formatColumns, formatElapsed } from "@surgkit/base/internal";
import type { Timeline } from "@surgkit/videomae";
import { Command } from "commander";
import { addRecordingOptions, decimal, repeatable, time, VIDEO_ARGUMENT, wholeNumber } from "../../flags/common.js";
import { labelsOption, loaderOption, openLabels } from "../../flags/datasets.js";
import { addMaeOptions, cacheOption, MODEL } from "../../flags/videomae.js";
import type { ClassifyRecordingOptions } from "../../library/videomae/classify.js";
import type { Terminal } from "../../terminal/terminal.js";

type ClassifyFlags = Omit<ClassifyRecordingOptions, "labels"> & { labels?: string[]; loader?: string };

const MOST_SEGMENTS_PRINTED = 40;

const EXAMPLES = `
Examples:
  surgkit mae classify case.mp4 --model runs/phase/model --smooth 30 --out case.html --out case.vtt
  surgkit mae classify CholecT50/videos/VID70 --model runs/phase/model --labels cholect50=CholecT50 --out VID70.json
  surgkit eval VID70.json`;

function describe({ segments, smoothing }: Timeline): string {
  const rows = segments
    .slice(0, MOST_SEGMENTS_PRINTED)
    .map(({ span, label, confidence }) => [
      formatElapsed(span.from),
      formatElapsed(span.to),
      label,
      Math.round(100 * confidence),
    ]);
  const more =
    segments.length > rows.length
      ? `And ${segments.length - rows.length} more. --smooth makes fewer, and --out writes them all.\n`
      : "";
  const smoothed = `Smoothed over ${smoothing.seconds} s, ${smoothing.lookedAhead ? "looking ahead" : "without looking ahead"}.\n`;
  return (
    (formatColumns(["From", "To", "Class", "Confidence (%)"], rows) || "No class was found.\n") +
    more +
    (smoothing.seconds > 0 ? smoothed : "")
  );
}

async function run(terminal: Terminal, video: string, flags: ClassifyFlags): Promise<void> {
  const { out = [], embeddings, loader } = flags;
  const { classify } = await import("../../library/videomae/classify.js");
  const labels = flags.labels && (await openLabels(flags.labels, { loader, ...terminal.task }));
  const result = await classify(video, { ...flags, labels, ...terminal.callbacks });
  if ("segments" in result) terminal.printResult(result, describe(result));
  else terminal.printResult({ ...result, embeddings: undefined });
  terminal.notice(result.notices);
  for (const path of [out, embeddings ?? []].flat()) terminal.log(`Wrote ${path}`);
}

export function classifyCommand(terminal: Terminal): Command {
  const command = new Command("classify")
    .description("turn a whole recording into a timeline of phases or instruments")
    .argument(...VIDEO_ARGUMENT)
    .requiredOption("--model <model>", MODEL)
    .option(
      "--out <file>",
      "also write it as .json, .csv, .vtt, .label-studio.json or .html; may be repeated",
      repeatable,
    )
    .option("--embeddings <file.safetensors>", "also write each step's embedding, which needs no classifier")
    .option("--smooth <time>", "average the scores over this long, centred on each step", time)
    .option("--causal", "average over the past alone, as during an operation")
    .option(
      "--every <time>",
      "between steps (default: the length of the model's window, or 1 s if that is shorter)",
      time,
    )
    .option("--frame-seconds <seconds>", "between a window's frames (default: as in the model's training)", decimal)
    .option(
      "--crops <n>",
      "crops that are averaged, for a model that was trained on crops (default: 1)",
      wholeNumber(1),
    )
    .option("--among <prefix>", "keep the classes that begin so, such as heichole/phase/ of SurgBench's")
    .addOption(labelsOption())
    .option("--operation <name>", "which labelled operation this is (default: found by the recording's path)")
    .option("--task <name>", "which labels to draw, and keep for eval (default: the model's task)")
    .addOption(loaderOption())
    .addOption(cacheOption());
  return addMaeOptions(addRecordingOptions(command))
    .addHelpText("after", EXAMPLES)
    .action((video: string, flags: ClassifyFlags) => run(terminal, video, flags));
}
