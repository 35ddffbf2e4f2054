import type { Progress, TaskOptions } from "@surgkit/base";
import { formatBytes, formatDuration } from "@surgkit/base/internal";
import { Presets, SingleBar } from "cli-progress";
import type { CallOptions } from "../library/options.js";

/** A stage that ends sooner than this is not worth a line in a log. */
const QUIET_MILLISECONDS = 500;
const LOG_EVERY_MILLISECONDS = 5000;

function describe({ done, total, unit }: Progress): string {
  if (!total) return "";
  if (unit === "bytes") return `${formatBytes(done)} of ${formatBytes(total)}`;
  return unit ? `${done} of ${total} ${unit}` : `${Math.floor((100 * done) / total)}%`;
}

/** A file's name or a model's answer must not be able to move the cursor or retitle the window. */
function printable(text: string): string {
  return text.replace(/(?![\n\t])\p{Cc}/gu, "\uFFFD");
}

/** Results go to stdout. Progress and notices go to stderr: a bar on a terminal, and occasional lines in a log. */
export class Terminal {
  /** What each long job is given. */
  readonly task: Required<TaskOptions>;
  /** Says nothing, as another process says the same. */
  quiet = false;
  /** What a reader of the user's files is given. */
  readonly warnings = { onWarning: (text: string): void => this.warn([text]) };
  /** What a call of the library is given. */
  readonly callbacks: CallOptions;
  #bar: SingleBar | undefined;
  #stage: string | undefined;
  #nextLog = 0;

  constructor(signal: AbortSignal) {
    this.task = { signal, onProgress: (progress) => this.#show(progress) };
    this.callbacks = { ...this.task, ...this.warnings, onNotice: (text) => this.notice([text]) };
  }

  print(text: string): void {
    this.endProgress();
    if (!this.quiet) process.stdout.write(printable(text));
  }

  printJson(value: unknown): void {
    this.endProgress();
    if (!this.quiet) process.stdout.write(`${JSON.stringify(value, undefined, 2)}\n`);
  }

  /** Prints `value` with `--json`, and otherwise its description. */
  printResult<Value>({ json }: { json?: boolean }, value: Value, describe: (value: Value) => string): void {
    if (json) this.printJson(value);
    else this.print(describe(value));
  }

  /** One line on stderr. */
  log(text: string): void {
    this.endProgress();
    if (!this.quiet) process.stderr.write(`${printable(text)}\n`);
  }

  notice(texts: Iterable<string>): void {
    for (const text of texts) this.log(`Note: ${text}`);
  }

  warn(texts: Iterable<string>): void {
    for (const text of texts) this.log(`Warning: ${text}`);
  }

  endProgress(): void {
    this.#bar?.stop();
    [this.#bar, this.#stage] = [undefined, undefined];
  }

  #show(progress: Progress): void {
    if (this.quiet) return;
    const { done, total, detail, secondsLeft } = progress;
    const amount = [describe(progress), detail && printable(detail)].filter(Boolean).join(", ");
    const payload = { stage: printable(progress.stage), amount };
    if (progress.stage !== this.#stage) {
      this.endProgress();
      this.#stage = progress.stage;
      // A stage with no total may never report again.
      this.#nextLog = performance.now() + (total ? QUIET_MILLISECONDS : 0);
    }
    if (process.stderr.isTTY && process.env.TERM !== "dumb" && total) {
      if (!this.#bar) {
        const format = "{stage} {bar} {amount}, {eta_formatted} left";
        this.#bar = new SingleBar(
          { format, barsize: 20, clearOnComplete: true, linewrap: true, etaBuffer: 50 },
          Presets.shades_classic,
        );
        this.#bar.start(total, done, payload);
      }
      this.#bar.update(done, payload);
    } else if (performance.now() >= this.#nextLog) {
      this.#nextLog = performance.now() + LOG_EVERY_MILLISECONDS;
      const left = secondsLeft === undefined ? "" : `, ${formatDuration(secondsLeft)} left`;
      process.stderr.write(`${payload.stage}${amount ? `: ${amount}${left}` : "..."}\n`);
    }
  }
}
