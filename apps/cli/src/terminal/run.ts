import { setImmediate as nextTurn } from "node:timers/promises";
import { inspect } from "node:util";
import { SurgkitError } from "@surgkit/base";
import { messageOf } from "@surgkit/base/internal";
import { Terminal } from "./terminal.js";

const SIGNAL_EXIT_CODES = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 };
const BROKEN_PIPE = 141;

/** Runs a program's work, stops it cleanly on a signal, and turns a failure into one message and an exit code. */
export async function runInTerminal(work: (terminal: Terminal) => Promise<unknown>): Promise<void> {
  const controller = new AbortController();
  const terminal = new Terminal(controller.signal);
  const stop = (code: number): void => {
    process.exitCode = code;
    controller.abort();
  };
  for (const [name, code] of Object.entries(SIGNAL_EXIT_CODES)) {
    // A second signal does not wait for the work to wind down.
    process.on(name, () => (controller.signal.aborted ? process.exit(code) : stop(code)));
  }
  // Progress that nobody reads any more is no reason to lose the result.
  process.stderr.on("error", () => undefined);
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE" && !controller.signal.aborted)
      terminal.log(`error: Cannot write the output: ${error.message}`);
    stop(error.code === "EPIPE" ? BROKEN_PIPE : 1);
  });

  try {
    await work(terminal);
  } catch (error) {
    // Ctrl-C also reaches ffmpeg, whose failure can arrive before our own signal does.
    await nextTurn();
    if (controller.signal.aborted) return;
    process.exitCode = 1;
    terminal.quiet = false;
    const hint = error instanceof SurgkitError ? "" : "\nThis is a fault in Surgkit. Set SURGKIT_DEBUG=1 to see where.";
    terminal.log(process.env.SURGKIT_DEBUG ? inspect(error) : `error: ${messageOf(error)}${hint}`);
  } finally {
    terminal.endProgress();
  }
}
