import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { SurgkitError } from "@surgkit/base";
import { messageOf, MissingPrograms, systemCode } from "@surgkit/base/internal";
import { onExit } from "signal-exit";

/** With the protocol spelled out, no file name is taken for an option or a URL. */
export function fileUrl(path: string): string {
  return `file:${resolve(path)}`;
}

interface ProgramOptions {
  signal: AbortSignal | undefined;
  /** Gets each error that it logs. */
  onLog?: (line: string) => void;
}

/**
 * A running ffmpeg. It is killed on abort, on disposal, and when this process ends.
 * It does without execa, whose loading would add a tenth of a second to every process that reads video.
 */
export class Program implements AsyncDisposable {
  /** The last error that it logged, for quoting to the user. */
  complaint = "no reason given";
  /** Resolves once it has ended and its output has closed, however that came about. */
  readonly closed: Promise<void>;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #signal: AbortSignal | undefined;
  #startError: Error | undefined;

  constructor(args: readonly string[], { signal, onLog }: ProgramOptions) {
    signal?.throwIfAborted();
    this.#signal = signal;
    // Detached, or Ctrl-C would end it before the caller aborts, and the file would look cut short.
    this.#child = spawn("ffmpeg", ["-hide_banner", "-loglevel", "repeat+level+error", ...args], {
      detached: true,
      // FFREPORT would write a log that names the recording.
      env: { ...process.env, AV_LOG_FORCE_NOCOLOR: "1", FFREPORT: undefined },
    });
    const kill = (): void => this.#kill();
    const forgetExit = onExit(kill);
    signal?.addEventListener("abort", kill);
    this.#child.on("error", (error) => (this.#startError = error));
    // A broken pipe means that the program has ended, and its exit status says why.
    this.#child.stdin.on("error", () => undefined);
    // Without a listener, Node discards the unread output of a child that has exited.
    this.#child.stdout.on("readable", () => undefined);
    createInterface({ input: this.#child.stderr }).on("line", (line) => {
      this.complaint = /\[(?:error|fatal)\] (?:file:.*: )?(.*\w)/.exec(line)?.[1] ?? this.complaint;
      onLog?.(line);
    });
    this.closed = new Promise((done) => {
      this.#child.on("close", () => {
        forgetExit();
        signal?.removeEventListener("abort", kill);
        done();
      });
    });
  }

  #kill(): void {
    // Blocked on a full pipe, ffmpeg does not answer gentler signals.
    this.#child.kill("SIGKILL");
    this.#child.stdout.destroy();
  }

  /** Standard output, read only as fast as it is consumed. Whether it is complete is for `succeeded` to say. */
  async *output(): AsyncGenerator<Buffer, void> {
    try {
      yield* this.#child.stdout as AsyncIterable<Buffer>;
    } catch (error) {
      this.#signal?.throwIfAborted();
      throw error;
    }
  }

  /** Waits until the program has taken `data`. False if it takes no more. */
  write(data: Uint8Array): Promise<boolean> {
    return new Promise((done) => this.#child.stdin.write(data, (error) => done(!error)));
  }

  /** Ends its input and waits for it to exit. Throws if it was aborted or never started. */
  async succeeded(): Promise<boolean> {
    this.#child.stdin.end();
    await this.closed;
    this.#signal?.throwIfAborted();
    const cause = this.#startError;
    if (systemCode(cause) === "ENOENT") throw new MissingPrograms(["ffmpeg"]);
    if (cause) {
      const message = `ffmpeg did not start: ${messageOf(cause)}. Check that it runs in a terminal.`;
      throw new SurgkitError("SETUP_REQUIRED", message, { cause });
    }
    if (this.#child.signalCode) this.complaint = `ffmpeg was ended by ${this.#child.signalCode}`;
    return this.#child.exitCode === 0;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#kill();
    await this.closed;
  }
}
