import pLimit from "p-limit";
import { LIMITS } from "../options.js";
import { busy, Refusal } from "../refusal.js";
import type { JobTask } from "./protocol.js";

/** A model's jobs take turns here, in the server, so that those that wait outlive the model's process. */
export class Line {
  readonly #limit = pLimit(1);
  readonly #members = new Set<AbortSignal>();
  #current: { sources: readonly string[]; stop: AbortController; ended: Promise<unknown> } | undefined;

  /** Those whose clients have left do not count. */
  get length(): number {
    return [...this.#members].filter(({ aborted }) => !aborted).length;
  }

  checkRoom(): void {
    if (this.length <= LIMITS.waitingQuestions && this.#members.size < LIMITS.waitingJobs) return;
    throw busy(`${LIMITS.waitingQuestions} others are already waiting for the model.`);
  }

  /** `sources` are the files that `work` reads. */
  async run<T>(sources: readonly string[], task: JobTask, work: (task: JobTask) => Promise<T>): Promise<T> {
    this.checkRoom();
    const [ahead, stop] = [this.length, new AbortController()];
    const signal = AbortSignal.any([task.signal, stop.signal]);
    if (ahead > 0) task.onProgress({ stage: `Waiting behind ${ahead} ${ahead === 1 ? "other" : "others"}`, done: 0 });
    this.#members.add(signal);
    return this.#limit(() => {
      signal.throwIfAborted();
      const result = work({ ...task, signal });
      this.#current = { sources, stop, ended: result.catch(() => undefined) };
      return result;
    }).finally(() => this.#members.delete(signal));
  }

  /** Stops the job that is reading any of `sources`. Those that wait will open them afresh. */
  async interrupt(sources: readonly string[]): Promise<void> {
    const current = this.#current;
    if (!current?.sources.some((source) => sources.includes(source))) return;
    current.stop.abort(
      new Refusal(409, "EXCLUSIONS_CHANGED", "What is excluded from this recording has just changed. Try again."),
    );
    await current.ended;
  }
}
