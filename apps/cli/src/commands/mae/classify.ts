import { resolve } from "node:path";
import { formatElapsed } from "@surgkit/base/internal";
import { invalidArgument } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import type { ClassifyOptions, RecordingEmbeddings, Timeline, VideoMae } from "@surgkit/videomae";
import { Command } from "commander";
import { columns } from "../../columns.js";
import { startEngine } from "../../engines.js";
import { addRecordingOptions, decimal, time, VIDEO_ARGUMENT, wholeNumber } from "../../options.js";
import { checkWritable } from "../../report-path.js";
import type { Terminal } from "../../terminal.js";
import { refuseWithdrawn } from "../../withdrawn.js";
import { addToList } from "../data/clip-building.js";
import { loaderOption, openSources } from "../data/options.js";
import { addMaeOptions, cacheOption, MODEL, type MaeFlags } from "./shared.js";

interface ClassifyFlags extends MaeFlags, Omit<ClassifyOptions, "signal" | "onProgress"> {
  model: string;
  out?: string[];
  embeddings?: string;
  labels?: string;
  task?: string;
  loader?: string;
}

const MOST_SEGMENTS_PRINTED = 40;

const EXAMPLES = `
Examples:
  surgkit mae classify case.mp4 --model runs/phase/model --smooth 30 --out case.html --out case.vtt
  surgkit mae classify CholecT50/videos/VID70 --model runs/phase/model --labels cholect50=CholecT50 --out VID70.json
  surgkit eval VID70.json`;

async function checkOutputs(video: string, { out = [], embeddings, causal, smooth }: ClassifyFlags): Promise<void> {
  if (causal && !smooth) throw invalidArgument("--causal says how to smooth. Give a length with --smooth.");
  for (const file of out) {
    if (!/\.(json|csv|vtt|html)$/i.test(file))
      throw invalidArgument(`--out needs a name that ends in .json, .csv, .vtt or .html, not ${file}.`);
    if (resolve(file) === resolve(video) || /\.surgkit\.json$/i.test(file)) {
      throw invalidArgument(`${file} would be a recording's manifest. Give --out another name.`);
    }
    await checkWritable(file);
  }
  if (embeddings === undefined) return;
  if (!/\.safetensors$/i.test(embeddings))
    throw invalidArgument(`--embeddings needs the name of a .safetensors file, not ${embeddings}.`);
  await checkWritable(embeddings);
}

async function writeEmbeddings(
  file: string,
  engine: Engine,
  { spans, embeddings: rows, footage }: Omit<RecordingEmbeddings, "notices">,
): Promise<void> {
  const { writeSafetensors } = await import("@surgkit/core/weights");
  const values = new Float32Array(rows.length * rows[0]!.length);
  rows.forEach((row, i) => values.set(row, i * row.length));
  using embeddings = engine.tensor(values, [rows.length, rows[0]!.length], "float32");
  using times = engine.tensor(
    spans.flatMap(({ from, to }) => [from, to]),
    [spans.length, 2],
    "float32",
  );
  await writeSafetensors(file, { embeddings, spans: times }, { footage: JSON.stringify(footage) });
}

async function truthFor(
  terminal: Terminal,
  video: string,
  model: VideoMae,
  flags: ClassifyFlags,
): Promise<ClassifyOptions & { video: string }> {
  const { labels, loader, operation, fps, task = model.task ?? flags.among?.split("/").at(-2) } = flags;
  if (labels === undefined) return { video };
  if (task === undefined)
    throw invalidArgument("The model does not record its task. Say which labels to take with --task.");
  const [dataset] = await openSources([labels], { loader, ...terminal.task });
  const { referenceFor } = await import("./reference.js");
  return referenceFor(dataset!, video, { operation, task, fps, ...terminal.task });
}

async function describe({ segments, smoothing }: Timeline): Promise<string> {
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
    (columns(["From", "To", "Class", "Confidence (%)"], rows) || "No class was found.\n") +
    more +
    (smoothing.seconds > 0 ? smoothed : "")
  );
}

async function classify(terminal: Terminal, video: string, flags: ClassifyFlags): Promise<void> {
  const { out = [], embeddings: file, json } = flags;
  await checkOutputs(video, flags);
  await refuseWithdrawn(video, terminal.task);
  const [{ loadVideoMae, writeTimeline }, engine] = await Promise.all([
    import("@surgkit/videomae"),
    startEngine(terminal, flags),
  ]);
  using model = await loadVideoMae({ engine, model: flags.model, ...terminal.task });
  const tell = (notices: readonly string[], written: readonly string[]): void => {
    for (const line of [...notices.map((notice) => `Note: ${notice}`), ...written.map((path) => `Wrote ${path}`)])
      terminal.note(line);
  };

  if (model.classes.length === 0 && file !== undefined && out.length === 0) {
    const { spans, embeddings, footage, notices } = await model.embed(video, { ...flags, ...terminal.task });
    await writeEmbeddings(file, engine, { spans, embeddings, footage });
    if (json) terminal.printJson({ spans, footage, notices });
    tell(notices, [file]);
    return;
  }
  const embeddings: Float32Array[] = [];
  const onEmbedding = file === undefined ? undefined : (embedding: Float32Array) => void embeddings.push(embedding);
  const { video: labelled, ...truth } = await truthFor(terminal, video, model, flags);
  const timeline = await model.classify(labelled, { ...flags, ...truth, onEmbedding, ...terminal.task });
  for (const path of out) await writeTimeline(path, timeline);
  const spans = timeline.steps.map(({ span }) => span);
  if (file !== undefined) await writeEmbeddings(file, engine, { spans, embeddings, footage: timeline.footage! });
  if (json) terminal.printJson(timeline);
  else terminal.print(await describe(timeline));
  tell(timeline.notices, file === undefined ? out : [...out, file]);
}

export function classifyCommand(terminal: Terminal): Command {
  const command = new Command("classify")
    .description("turn a whole recording into a timeline of phases or instruments")
    .argument(...VIDEO_ARGUMENT)
    .requiredOption("--model <model>", MODEL)
    .option("--out <file>", "also write it as .json, .csv, .vtt, or an .html report; may be repeated", addToList)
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
    .option("--labels <name=path>", "a dataset with the true classes, to draw them and for eval")
    .option("--operation <name>", "which of its operations this is (default: found by the recording's path)")
    .option("--task <name>", "which of its labels to take (default: the model's task)")
    .addOption(loaderOption())
    .addOption(cacheOption());
  return addMaeOptions(addRecordingOptions(command))
    .addHelpText("after", EXAMPLES)
    .action((video: string, flags: ClassifyFlags) => classify(terminal, video, flags));
}
