import pLimit from "p-limit";
import { LIMITS } from "../options.js";
import { busy } from "../refusal.js";
import type { JobTask } from "./protocol.js";

/** A model's jobs take turns here, in the server, so that those that wait outlive the model's process. */
export class Line {
  readonly #limit = pLimit(1);
  readonly #members = new Set<AbortSignal>();

  /** Those whose clients have left do not count. */
  get length(): number {
    return [...this.#members].filter(({ aborted }) => !aborted).length;
  }

  checkRoom(): void {
    if (this.length <= LIMITS.waitingQuestions && this.#members.size < LIMITS.waitingJobs) return;
    throw busy(`${LIMITS.waitingQuestions} others are already waiting for the model.`);
  }

  async run<T>({ signal, onProgress }: JobTask, work: () => Promise<T>): Promise<T> {
    this.checkRoom();
    const ahead = this.length;
    if (ahead > 0) onProgress({ stage: `Waiting behind ${ahead} ${ahead === 1 ? "other" : "others"}`, done: 0 });
    this.#members.add(signal);
    return this.#limit(() => {
      signal.throwIfAborted();
      return work();
    }).finally(() => this.#members.delete(signal));
  }
}
