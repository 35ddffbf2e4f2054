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

/** JSON leaves the upper control characters as they are, and a terminal obeys those too. */
const printableJson = (value: unknown): string =>
  JSON.stringify(value, undefined, 2).replace(/[\x7f-\x9f]/g, (own) => `\\u00${own.charCodeAt(0).toString(16)}`);

/** Results go to stdout. Progress and notices go to stderr: a bar on a terminal, and occasional lines in a log. */
export class Terminal {
  /** What each long job is given. */
  readonly task: Required<TaskOptions>;
  /** Says nothing, as another process says the same. */
  quiet = false;
  /** What a call is given that also reads the user's files, or has notices. */
  readonly callbacks: CallOptions;
  /** With `--json`, stdout gets one JSON document and no text. */
  json = false;
  #bar: SingleBar | undefined;
  #stage: string | undefined;
  #nextLog = 0;

  constructor(signal: AbortSignal) {
    this.task = { signal, onProgress: (progress) => this.#show(progress) };
    const onWarning = (text: string): void => this.warn([text]);
    this.callbacks = { ...this.task, onWarning, onNotice: (text) => this.notice([text]) };
  }

  /** Text on stdout, unless JSON was asked for. */
  print(text: string): void {
    if (this.json) return;
    this.endProgress();
    if (!this.quiet) process.stdout.write(printable(text));
  }

  /** A command's result: `value` if JSON was asked for, and otherwise `text`. */
  printResult(value: unknown, text = ""): void {
    this.endProgress();
    if (!this.json) this.print(text);
    else if (!this.quiet) process.stdout.write(`${printableJson(value)}\n`);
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
