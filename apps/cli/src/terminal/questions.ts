import { createInterface } from "node:readline";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import type { Terminal } from "./terminal.js";

const HELP = 'Type a question, or a follow-up such as "what came after that?". Ctrl-D ends the conversation.';
const INTERRUPTED = 130;

/** Gives `answer` each line of standard input in turn. A question that fails, or that Ctrl-C stops, does not end it. */
export async function takeQuestions(
  terminal: Terminal,
  answer: (question: string, task: TaskOptions) => Promise<void>,
): Promise<void> {
  const { signal, onProgress } = terminal.task;
  const isTyped = process.stdin.isTTY;
  const lines = createInterface({ input: process.stdin, output: isTyped ? process.stderr : undefined, signal });
  let [isOpen, answering]: [boolean, AbortController?] = [true];
  lines.once("close", () => (isOpen = false));
  // While readline has the keyboard, Ctrl-C comes here and is no signal.
  lines.on("SIGINT", () => {
    if (answering?.signal.aborted) process.kill(process.pid, "SIGINT");
    else if (answering) answering.abort();
    else if (lines.line) for (const name of ["e", "u"]) lines.write(null, { ctrl: true, name });
    else {
      process.exitCode = INTERRUPTED;
      lines.close();
    }
  });
  const prompt = (): void => {
    if (isTyped && isOpen) lines.prompt(true);
  };

  try {
    if (isTyped) terminal.log(HELP);
    prompt();
    for await (const line of lines) {
      const question = line.trim();
      if (/^(exit|quit)$/i.test(question)) return;
      if (question) {
        if (!isTyped) terminal.print(`> ${question}\n`);
        answering = new AbortController();
        try {
          await answer(question, { signal: AbortSignal.any([signal, answering.signal]), onProgress });
        } catch (error) {
          signal.throwIfAborted();
          if (answering.signal.aborted) terminal.log("Stopped.");
          else if (error instanceof SurgkitError) terminal.log(`error: ${error.message}`);
          else throw error;
          if (!isTyped) process.exitCode = 1;
        }
        answering = undefined;
        terminal.print("\n");
      }
      signal.throwIfAborted();
      prompt();
    }
    if (isTyped) terminal.log("");
  } finally {
    lines.close();
  }
}
