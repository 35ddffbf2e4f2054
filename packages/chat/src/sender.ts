import { setTimeout as sleep } from "node:timers/promises";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { bodyOf, type Field } from "./request-body.js";
import type { Transport } from "./transport.js";
import type { Reply, Turn } from "./types.js";

/** Seconds: doubling from a half to a minute, less up to a quarter so that requests do not return together. */
const backOff = (failures: number): number => Math.min(60, 0.5 * 2 ** failures) * (1 - Math.random() / 4);

/** Tries until there is a reply, and keeps what one request learns about the server for all of them. */
export class Sender {
  readonly notices = new Set<string>();
  readonly #rejected = new Set<Field>();
  #pausedUntil = 0;
  #endpointFailure: { error: SurgkitError; at: number } | undefined;

  constructor(
    private readonly connect: () => Promise<Transport>,
    private readonly settings: { origin: string; model: string; retries: number },
  ) {}

  /** `since` is when the request joined the queue, by `performance.now`. */
  async send(turn: Turn, since: number, signal: AbortSignal, onProgress: TaskOptions["onProgress"]): Promise<Reply> {
    const { origin, model, retries } = this.settings;
    const transport = await this.connect();
    for (let failures = 0, notBefore = 0; ;) {
      for (let wait; (wait = Math.max(notBefore, this.#pausedUntil) - performance.now()) > 0;) {
        await sleep(Math.ceil(wait), undefined, { signal });
      }
      // A wrong key should not be tried once for each request in the queue.
      if (this.#endpointFailure && this.#endpointFailure.at >= since) throw this.#endpointFailure.error;
      const outcome = await transport.send(bodyOf(model, turn, this.#rejected), signal);
      if ("reply" in outcome) return outcome.reply;
      if ("rejected" in outcome) {
        this.#omitField(outcome.rejected);
        continue;
      }
      const { kind, problem, remedy, retryAfter } = outcome.failure;
      const wait = retryAfter ?? backOff(failures);
      notBefore = performance.now() + wait * 1000;
      if (retryAfter !== undefined) this.#pausedUntil = Math.max(this.#pausedUntil, notBefore);
      if (kind !== "transient" || failures++ === retries) {
        const tries = failures > 1 ? ` after ${failures} tries` : "";
        const error = new SurgkitError("ENDPOINT_FAILED", `${model} at ${origin} failed${tries}. ${problem} ${remedy}`);
        if (kind === "endpoint") this.#endpointFailure = { error, at: performance.now() };
        throw error;
      }
      onProgress?.({ stage: `Waiting ${Math.ceil(wait)} s to try ${origin} again. ${problem}`, done: 0 });
    }
  }

  #omitField(field: Field): void {
    this.#rejected.add(field);
    const { model } = this.settings;
    if (field === "temperature" || field === "seed") {
      this.notices.add(`${model} does not take the ${field} that was asked for, so its own default was used.`);
    }
  }
}
