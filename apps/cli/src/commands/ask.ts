import type { Answer } from "@surgkit/surgtemp";
import { openRecording } from "@surgkit/video";
import { Command } from "commander";
import { addModelOptions, prepareModel, type ModelFlags } from "../model.js";
import { addRecordingOptions, jsonOption, VIDEO_ARGUMENT, type RecordingFlags } from "../options.js";
import { checkReportPath } from "../report-path.js";
import type { Terminal } from "../terminal.js";
import { refuseWithdrawn } from "../withdrawn.js";

export interface AskFlags extends ModelFlags, RecordingFlags {
  report?: string;
  json?: boolean;
}

export function addAskOptions(command: Command, defaults?: { frames: number }): Command {
  return addModelOptions(command, defaults)
    .option("--report <file.html>", "also write a page with the frames, scores and answers")
    .addOption(jsonOption());
}

function describeAnswer({ frames, stopReason }: Answer): string {
  const times = frames.filter(({ rank }) => rank !== null).map(({ time }) => time.toFixed(1));
  const shown =
    times.length > 0
      ? `${times.length} of ${frames.length} sampled frames, at ${times.join(", ")} s`
      : `${frames.length > 0 ? "every sampled" : "no"} frame`;
  return `${stopReason === "end" ? "" : "[cut off] "}Shown in full: ${shown}.`;
}

export async function ask(terminal: Terminal, path: string, questions: string[], flags: AskFlags): Promise<void> {
  const { task } = terminal;
  const { report, json } = flags;
  await refuseWithdrawn(path, task);
  const loadModel = await prepareModel(terminal, flags);
  const recording = await openRecording(path, { ...flags, ...task });
  if (report !== undefined) await checkReportPath(report);

  const { frames, fast } = flags;
  using model = await loadModel({ frames, recording, questions });
  const video = await model.encode(recording, { frames, fast, ...task });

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
  const { writeAnswerReport } = await import("@surgkit/surgtemp");
  await writeAnswerReport(report, { recording, answers, ...task });
  terminal.note(`Wrote ${report}`);
}

export function askCommand(terminal: Terminal): Command {
  const command = new Command("ask")
    .description("answer questions about a recording")
    .argument(...VIDEO_ARGUMENT)
    .argument("<questions...>", "one or more, each in quotes");
  return addAskOptions(addRecordingOptions(command)).action((path: string, questions: string[], flags: AskFlags) =>
    ask(terminal, path, questions, flags),
  );
}
