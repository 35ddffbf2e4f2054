import type { TaskOptions } from "@surgkit/base";
import { invalidArgument } from "@surgkit/base/internal";
import type { StudyAnswer } from "@surgkit/study";
import { Command } from "commander";
import { addRecordingOptions, jsonOption, type RecordingFlags } from "../flags/common.js";
import { labelsOption, loaderOption, openLabels, predictionsOption } from "../flags/datasets.js";
import { addEndpointOptions, chatFrom, logUsage, type EndpointFlags } from "../flags/endpoint.js";
import { addModelOptions, loadOptions, noticeUnusedFlags, OUR_MODEL_ONLY, type ModelFlags } from "../flags/model.js";
import { setupForCommand } from "../library/setup.js";
import type { Conversation } from "../library/surgtemp/ask.js";
import { describeAnswer } from "../terminal/answer.js";
import { takeQuestions } from "../terminal/questions.js";
import type { Terminal } from "../terminal/terminal.js";

interface AskFlags extends ModelFlags, RecordingFlags, EndpointFlags {
  labels?: string[];
  predictions?: string[];
  codebook?: string;
  loader?: string;
  look?: boolean;
  report?: string;
}

const EXAMPLES = `
Examples:
  surgkit ask case1 "How long was the hook used?" "and the clipper?" --labels phases.csv --labels instruments.csv
  surgkit ask case1.mp4 "When did dissection start?" --labels timelines --json
  surgkit ask case1.mp4 "Is the cystic duct clear before clipping?" --labels phases.csv --adapter run/adapter
  surgkit ask case1.mp4 --labels phases.csv --no-look`;

/** Only SurgTEMP chooses among the frames. */
function describeFrames({ frames = [] }: StudyAnswer): string | undefined {
  const times = frames.filter(({ rank }) => typeof rank === "number").map(({ time }) => time.toFixed(1));
  if (times.length === 0) return undefined;
  return `Shown in full: ${times.length} of ${frames.length} sampled frames, at ${times.join(", ")} s.`;
}

async function converse(terminal: Terminal, conversation: Conversation, questions: string[]): Promise<void> {
  const noticed = new Set<string>();
  async function answer(question: string, task?: TaskOptions): Promise<void> {
    const given = await conversation.ask(question, task);
    if (terminal.json) return;
    terminal.print(describeAnswer(given));
    const frames = describeFrames(given);
    if (frames) terminal.log(frames);
    terminal.notice(given.notices.filter((text) => !noticed.has(text)));
    for (const text of given.notices) noticed.add(text);
  }

  if (questions.length === 0) return takeQuestions(terminal, answer);
  for (const [index, question] of questions.entries()) {
    if (questions.length > 1) terminal.print(`${index > 0 ? "\n" : ""}> ${question}\n`);
    await answer(question);
  }
}

async function runAsk(terminal: Terminal, video: string, questions: string[], flags: AskFlags): Promise<void> {
  const { task } = terminal;
  const chosen = loadOptions(flags);
  noticeUnusedFlags(terminal, flags);
  const endpoint = (flags.endpoint ?? flags.endpointModel) === undefined ? undefined : await chatFrom(flags);
  const { openConversation } = await import("../library/surgtemp/ask.js");
  await using conversation = await openConversation(video, {
    ...flags,
    ...chosen,
    ...terminal.callbacks,
    endpoint,
    labels: flags.labels && (await openLabels(flags.labels, { loader: flags.loader, ...task })),
    reader: flags.look === false ? false : undefined,
    beforeEngine: process.env.SURGKIT_AUTO_SETUP ? () => setupForCommand(flags, task) : undefined,
  });
  try {
    await converse(terminal, conversation, questions);
  } finally {
    if (endpoint) logUsage(terminal, endpoint);
  }
  const { answers } = conversation;
  if (answers.length === 0 && !process.stdin.isTTY && !process.exitCode)
    throw invalidArgument("There is no question. Give one in quotes, or one a line on standard input.");
  // Printed first, so that a report that fails does not lose the answers.
  terminal.printResult(questions.length === 1 ? answers[0] : answers);
  if (flags.report === undefined || answers.length === 0) return;
  await conversation.writeReport();
  terminal.log(`Wrote ${flags.report}`);
}

export function askCommand(terminal: Terminal): Command {
  const command = new Command("ask")
    .description("answer questions about an operation from its labels or timeline, or by looking; or else decline")
    .argument("<video>", "a video, a folder of numbered frames, a manifest, or an operation's name in the labels")
    .argument("[questions...]", "each in quotes, as one conversation; with none, type them or pipe them in")
    .addOption(labelsOption())
    .addOption(predictionsOption())
    .option("--codebook <file>", "the classes' titles and synonyms, which a question may use")
    .option("--no-look", "decline what cannot be computed, and show no frame to any model")
    .option("--report <file.html>", "also write a page with the answers, their evidence and the frames")
    .addOption(loaderOption())
    .addOption(jsonOption());
  addRecordingOptions(command);
  addModelOptions(command.optionsGroup("Our model, for what cannot be computed:"));
  addEndpointOptions(command.optionsGroup("A vision endpoint in its place (--frames is 16 and --image-size 512):"));
  command.options.find((option) => option.attributeName() === "endpoint")!.conflicts(OUR_MODEL_ONLY);
  return command
    .addHelpText("after", EXAMPLES)
    .action((video: string, questions: string[], flags: AskFlags) => runAsk(terminal, video, questions, flags));
}
