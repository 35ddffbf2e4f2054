// Long jobs belong to the server, so that they outlast the page that started them.
import { randomUUID } from "node:crypto";
import pLimit from "p-limit";
import { ApiError, busy, invalid } from "../api-error.js";
import { LIMITS } from "../options.js";
import type { JobTask } from "../processes/protocol.js";
import { isOpen } from "./is-open.js";
import { plainFailure, plainText } from "./plain.js";
import type { Job } from "./schemas.js";

/** Results are kept by whoever made them, who can check them against later exclusions. */
export type Outcome = Pick<Job, "outcome" | "notices">;

export interface JobRequest extends Pick<Job, "kind" | "title" | "recording"> {
  /** False starts it at once. Otherwise it waits its turn, since one such job takes every core. */
  queued?: boolean;
  /** While a job with this key is open, asking again gives that job. After that, a new one takes its place. */
  key?: string;
  /** Starts another like it, for someone who resumes it. */
  again?: () => Promise<Job>;
  /** Called once nothing more is to be done about it, but not if the studio stops first. */
  onSettled?: () => void;
}

interface Entry extends Pick<JobRequest, "key" | "again" | "onSettled"> {
  job: Job;
  stop: AbortController;
  resumed?: Promise<Job>;
}

export class JobBoard {
  readonly #entries = new Map<string, Entry>();
  readonly #limit = pLimit(1);
  #isClosed = false;

  constructor(private readonly describe: (error: unknown) => Job["error"]) {}

  /** Newest first. */
  list(): Job[] {
    return [...this.#entries.values()].map(({ job }) => job).reverse();
  }

  /** The job with this key that is yet to end, and has not been told to. */
  find(key: string | undefined): Job | undefined {
    const open = [...this.#entries.values()].filter(({ job, stop }) => isOpen(job) && !stop.signal.aborted);
    return key === undefined ? undefined : open.find((entry) => entry.key === key)?.job;
  }

  start(request: JobRequest, work: (task: JobTask) => Promise<Outcome>): Job {
    const same = this.find(request.key);
    if (same) return same;
    if (this.list().filter(isOpen).length >= LIMITS.listedJobs)
      throw busy(`${LIMITS.listedJobs} jobs are already waiting.`);
    for (const { job, key } of this.#entries.values())
      if (key !== undefined && key === request.key) this.dismiss(job.id);
    const entry = this.#add(request);
    const run = (): Promise<void> => this.#run(entry, work);
    void (request.queued === false ? run() : this.#limit(run));
    return entry.job;
  }

  /** Lists a job that an earlier run of the studio did not finish. */
  addInterrupted(request: JobRequest): void {
    const message = "This was cut off when the studio stopped. What it had finished is kept.";
    const { job } = this.#add(request);
    job.state = "failed";
    job.error = this.describe(new ApiError(503, "INTERRUPTED", message));
  }

  cancel(id: string): void {
    const entry = this.#entry(id);
    entry.stop.abort();
    if (entry.job.state !== "waiting") return;
    entry.job.state = "cancelled";
    this.#settle(entry);
  }

  /** The new job takes its place. */
  async resume(id: string): Promise<Job> {
    const entry = this.#entry(id);
    if (!entry.again || isOpen(entry.job)) throw invalid("This job cannot be started again from here.");
    const job = await (entry.resumed ??= entry.again().finally(() => (entry.resumed = undefined)));
    this.#forget(entry);
    return job;
  }

  /** Takes one that has ended off the list. */
  dismiss(id: string): void {
    const entry = this.#entry(id);
    if (!isOpen(entry.job)) this.#forget(entry);
  }

  close(): void {
    this.#isClosed = true;
    for (const { stop } of this.#entries.values()) stop.abort();
  }

  #add({ kind, title, recording, key, again, onSettled }: JobRequest): Entry {
    // Failures are the last to go, since nobody may have seen them.
    const ended = this.list().filter((job) => !isOpen(job));
    ended.sort((a, b) => Number(b.state === "failed") - Number(a.state === "failed"));
    for (const { id } of ended.slice(LIMITS.listedJobs)) this.dismiss(id);
    const job: Job = { id: randomUUID(), kind, title, recording, state: "waiting", resumable: again && true };
    const entry = { job, stop: new AbortController(), key, again, onSettled };
    this.#entries.set(job.id, entry);
    return entry;
  }

  async #run(entry: Entry, work: (task: JobTask) => Promise<Outcome>): Promise<void> {
    const { job, stop } = entry;
    if (stop.signal.aborted) return;
    job.state = "running";
    try {
      const { outcome, notices } = await work({ signal: stop.signal, onProgress: (now) => (job.progress = now) });
      Object.assign(job, { state: "done", outcome, notices: notices?.map(plainText) });
    } catch (error) {
      if (stop.signal.aborted as boolean) job.state = "cancelled";
      else Object.assign(job, { state: "failed", ...plainFailure(this.describe(error)) });
    }
    job.progress = undefined;
    this.#settle(entry);
  }

  #settle(entry: Entry): void {
    if (!this.#isClosed || entry.job.state === "done") entry.onSettled?.();
    entry.onSettled = undefined;
  }

  #forget(entry: Entry): void {
    this.#entries.delete(entry.job.id);
    this.#settle(entry);
  }

  #entry(id: string): Entry {
    const entry = this.#entries.get(id);
    if (!entry) throw new ApiError(404, "NO_SUCH_JOB", "There is no such job. It may have been dismissed.");
    return entry;
  }
}
