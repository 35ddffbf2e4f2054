import pLimit from "p-limit";
import { busy } from "../api-error.js";
import { LIMITS } from "../options.js";
import type { JobTask } from "./protocol.js";

/** A model's jobs wait here, in the server, so that they survive a crash of the model's process. */
export class ModelQueue {
  readonly #limit = pLimit(1);
  readonly #jobs = new Set<AbortSignal>();

  /** Jobs whose clients have left do not count. */
  get length(): number {
    return [...this.#jobs].filter(({ aborted }) => !aborted).length;
  }

  checkRoom(): void {
    if (this.length <= LIMITS.waitingQuestions && this.#jobs.size < LIMITS.waitingJobs) return;
    throw busy(`${LIMITS.waitingQuestions} others are already waiting for the model.`);
  }

  async run<T>({ signal, onProgress }: JobTask, work: () => Promise<T>): Promise<T> {
    this.checkRoom();
    const ahead = this.length;
    if (ahead > 0) onProgress({ stage: `Waiting behind ${ahead} ${ahead === 1 ? "other" : "others"}`, done: 0 });
    this.#jobs.add(signal);
    return this.#limit(() => {
      signal.throwIfAborted();
      return work();
    }).finally(() => this.#jobs.delete(signal));
  }
}
