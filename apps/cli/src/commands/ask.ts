import { access, constants, mkdir, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { fileError, invalidArgument } from "@surgkit/base/internal";
import type { FloatType } from "@surgkit/core";
import type { Answer, AnswerSettings, ModelParts } from "@surgkit/surgtemp";
import { openRecording } from "@surgkit/video";
import { Command, Option } from "commander";
import { engineOption, ENGINES, type EngineName } from "../engines.js";
import {
  addRecordingOptions,
  decimal,
  deviceOption,
  jsonOption,
  VIDEO_ARGUMENT,
  wholeNumber,
  type RecordingFlags,
} from "../options.js";
import type { Terminal } from "../terminal.js";

export interface AskFlags extends Partial<AnswerSettings>, RecordingFlags {
  model?: string;
  tower?: string;
  projector?: string;
  frames: number;
  imageSize?: number;
  engine: EngineName;
  device: string;
  dtype?: FloatType;
  cache: boolean;
  report?: string;
  json?: boolean;
}

export function addAskOptions(command: Command, defaults: { frames: number }): Command {
  const choice = (flags: string, help: string, choices: string[]): Option => new Option(flags, help).choices(choices);
  return command
    .option("--model <model>", "a folder or a Hub name (default: HuggingFaceTB/SmolVLM2-500M-Video-Instruct)")
    .option("--tower <model>", "a SigLIP model; with --projector, it makes --model the language model alone")
    .option("--projector <model>", "a LLaVA model or a .safetensors file to take the projector from")
    .option("--frames <count>", "how many frames to sample", wholeNumber(1), defaults.frames)
    .option("--top-k <count>", "how many of them the model sees in full (default: 10)", wholeNumber(1))
    .addOption(
      choice("--select <rule>", "how those are chosen (default: spread)", ["top", "spread", "uniform", "random"]),
    )
    .addOption(choice("--memory <kind>", "full shows every frame to the plain model (default: temp)", ["temp", "full"]))
    .option("--image-size <pixels>", "the side that frames are resized to (default: the model's own)", wholeNumber(1))
    .option("--max-tokens <count>", "the longest answer (default: 256)", wholeNumber(1))
    .option("--temperature <value>", "above 0, sample the answer (default: 0)", decimal)
    .option("--seed <number>", "for sampling and --select random (default: 0)", wholeNumber(0))
    .addOption(engineOption())
    .addOption(deviceOption())
    .addOption(choice("--dtype <type>", "default: the fastest on this device", ["float32", "bfloat16"]))
    .option("--no-cache", "neither read nor write the tower's features")
    .option("--report <file.html>", "also write a page with the frames, scores and answers")
    .addOption(jsonOption());
}

function chosenModel({ model, tower, projector }: AskFlags): string | ModelParts | undefined {
  if (tower === undefined && projector === undefined) return model;
  if (model && tower && projector) return { tower, projector, languageModel: model };
  throw invalidArgument("A model in parts needs all of --tower, --projector and --model.");
}

/** A report that cannot be written should fail before the minutes of work, and must never replace a recording. */
async function checkReportPath(path: string): Promise<void> {
  if (!/\.html?$/i.test(path) || (await stat(path).catch(() => undefined))?.isDirectory()) {
    throw invalidArgument(`--report needs the name of an .html file, not ${path}.`);
  }
  try {
    await mkdir(dirname(path), { recursive: true });
    await access(dirname(path), constants.W_OK);
  } catch (error) {
    throw fileError(error, "write", path);
  }
}

function describeAnswer({ frames, stopReason }: Answer): string {
  const times = frames.filter(({ rank }) => rank !== null).map(({ time }) => time.toFixed(1));
  const shown =
    times.length > 0
      ? `${times.length} of ${frames.length} sampled frames, at ${times.join(", ")} s`
      : "every sampled frame";
  return `${stopReason === "end" ? "" : "[cut off] "}Shown in full: ${shown}.`;
}

export async function ask(terminal: Terminal, path: string, questions: string[], flags: AskFlags): Promise<void> {
  const { task } = terminal;
  const { device, dtype, imageSize, cache, report, json } = flags;
  const source = chosenModel(flags);
  if (flags.memory === "full" && (flags.topK ?? flags.select) !== undefined) {
    terminal.note("Note: --memory full shows every frame, so --top-k and --select have no effect.");
  }
  const { createEngine } = await ENGINES[flags.engine]();
  const engine = await createEngine({ device, dtype });
  if (dtype === "bfloat16" && (await createEngine({ device })).dtype !== dtype) {
    terminal.note("Note: this processor has no bfloat16 instructions, so float32 would be many times faster.");
  }
  const recording = await openRecording(path, { ...flags, ...task });
  if (report !== undefined) await checkReportPath(report);

  const { loadSurgTemp, writeAnswerReport } = await import("@surgkit/surgtemp");
  const frames = recording.sample(flags.frames).length;
  const workload = { ...flags, frames, recording, questions };
  using model = await loadSurgTemp({ engine, model: source, imageSize, cache, workload, ...task });
  const video = await model.encode(recording, { frames, ...task });

  const answers: Answer[] = [];
  for (const question of questions) {
    if (!json && questions.length > 1) terminal.print(`${answers.length > 0 ? "\n" : ""}> ${question}\n`);
    const onText = json ? undefined : (text: string) => terminal.print(text);
    const answer = await model.ask(video, question, { ...flags, ...task, onText });
    answers.push(answer);
    if (json) continue;
    terminal.print("\n");
    terminal.note(describeAnswer(answer));
  }
  if (json) terminal.printJson(answers.length === 1 ? answers[0] : answers);
  else for (const notice of new Set(answers.flatMap(({ notices }) => notices))) terminal.note(`Note: ${notice}`);
  if (report === undefined) return;
  await writeAnswerReport(report, { recording, answers, ...task });
  terminal.note(`Wrote ${report}`);
}

export function askCommand(terminal: Terminal): Command {
  const command = new Command("ask")
    .description("answer questions about a recording")
    .argument(...VIDEO_ARGUMENT)
    .argument("<questions...>", "one or more, each in quotes");
  return addAskOptions(addRecordingOptions(command), { frames: 64 }).action(
    (path: string, questions: string[], flags: AskFlags) => ask(terminal, path, questions, flags),
  );
}
