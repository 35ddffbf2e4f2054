import { distinct } from "@surgkit/base/internal";
import type { StudyAnswer } from "@surgkit/study";
import { Command } from "commander";
import { addRecordingOptions, jsonOption, VIDEO_ARGUMENT, type RecordingFlags } from "../flags/common.js";
import { addModelOptions, loadOptions, noticeUnusedFlags, type ModelFlags } from "../flags/model.js";
import type { Terminal } from "../terminal/terminal.js";

export type AskFlags = ModelFlags & RecordingFlags & { report?: string };

export function addAskOptions(command: Command, defaults?: { frames: number }): Command {
  return addModelOptions(command, defaults)
    .option("--report <file.html>", "also write a page with the frames, scores and answers")
    .addOption(jsonOption());
}

function describeAnswer({ frames = [], stopReason }: StudyAnswer): string {
  const times = frames.filter(({ rank }) => rank !== null).map(({ time }) => time.toFixed(1));
  const shown =
    times.length > 0
      ? `${times.length} of ${frames.length} sampled frames, at ${times.join(", ")} s`
      : `${frames.length > 0 ? "every sampled" : "no"} frame`;
  return `${stopReason === "end" ? "" : "[cut off] "}Shown in full: ${shown}.`;
}

export async function runAsk(terminal: Terminal, video: string, questions: string[], flags: AskFlags): Promise<void> {
  const options = { ...flags, ...loadOptions(flags), ...terminal.callbacks };
  noticeUnusedFlags(terminal, flags);
  const { ask } = await import("../library/surgtemp/ask.js");
  await ask(video, questions, {
    ...options,
    onQuestion(question, index) {
      if (questions.length > 1) terminal.print(`${index > 0 ? "\n" : ""}> ${question}\n`);
    },
    onText: terminal.json ? undefined : (text) => terminal.print(text),
    // Printed from here, so that a report that fails does not lose the answers.
    onAnswer(answer, answers) {
      terminal.print(answer.guess === undefined ? "\n" : `\nUnverified guess: ${answer.guess}\n`);
      if (!terminal.json) terminal.log(describeAnswer(answer));
      if (answers.length < questions.length) return;
      if (terminal.json) terminal.printResult(answers.length === 1 ? answer : answers);
      else terminal.notice(distinct(answers.flatMap(({ notices }) => notices)));
    },
  });
  if (flags.report !== undefined) terminal.log(`Wrote ${flags.report}`);
}

export function askCommand(terminal: Terminal): Command {
  const command = new Command("ask")
    .description("answer questions about a recording")
    .argument(...VIDEO_ARGUMENT)
    .argument("<questions...>", "one or more, each in quotes");
  return addAskOptions(addRecordingOptions(command)).action((path: string, questions: string[], flags: AskFlags) =>
    runAsk(terminal, path, questions, flags),
  );
}
