// Long jobs belong to the server, so that they outlast the page that started them.
import { randomUUID } from "node:crypto";
import pLimit from "p-limit";
import { ApiError, busy } from "../api-error.js";
import { LIMITS } from "../options.js";
import type { JobTask } from "../processes/protocol.js";
import type { Job } from "./schemas.js";

/** Results are kept by whoever made them, who can check them against later exclusions. */
export type Outcome = Pick<Job, "outcome" | "notices">;

export interface JobRequest extends Pick<Job, "kind" | "title" | "recording"> {
  /** False starts it at once. Otherwise it waits its turn, since one such job takes every core. */
  queued?: boolean;
}

const isOpen = ({ state }: Job): boolean => state === "waiting" || state === "running";

export class JobBoard {
  readonly #entries = new Map<string, { job: Job; stop: AbortController }>();
  readonly #limit = pLimit(1);

  constructor(private readonly describe: (error: unknown) => Job["error"]) {}

  /** Newest first. */
  list(): Job[] {
    return [...this.#entries.values()].map(({ job }) => job).reverse();
  }

  start({ queued = true, ...about }: JobRequest, work: (task: JobTask) => Promise<Outcome>): Job {
    const jobs = this.list();
    if (jobs.filter(isOpen).length >= LIMITS.listedJobs) throw busy(`${LIMITS.listedJobs} jobs are already waiting.`);
    for (const { id } of jobs.filter((own) => !isOpen(own)).slice(LIMITS.listedJobs)) this.#entries.delete(id);
    const job: Job = { id: randomUUID(), ...about, state: "waiting" };
    const stop = new AbortController();
    this.#entries.set(job.id, { job, stop });
    const run = async (): Promise<void> => {
      if (stop.signal.aborted) return;
      job.state = "running";
      try {
        const outcome = await work({ signal: stop.signal, onProgress: (progress) => (job.progress = progress) });
        Object.assign(job, outcome, { state: "done" });
      } catch (error) {
        if (stop.signal.aborted as boolean) job.state = "cancelled";
        else [job.state, job.error] = ["failed", this.describe(error)];
      }
      job.progress = undefined;
    };
    void (queued ? this.#limit(run) : run());
    return job;
  }

  cancel(id: string): void {
    const { job, stop } = this.#entry(id);
    if (job.state === "waiting") job.state = "cancelled";
    stop.abort();
  }

  /** Takes one that has ended off the list. */
  dismiss(id: string): void {
    if (!isOpen(this.#entry(id).job)) this.#entries.delete(id);
  }

  close(): void {
    for (const { stop } of this.#entries.values()) stop.abort();
  }

  #entry(id: string): { job: Job; stop: AbortController } {
    const entry = this.#entries.get(id);
    if (!entry) throw new ApiError(404, "NO_SUCH_JOB", "There is no such job. It may have been dismissed.");
    return entry;
  }
}
