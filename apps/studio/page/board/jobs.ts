import { useEffect, useRef } from "preact/hooks";
import { isOpen } from "../../src/board/is-open.js";
import type { Job } from "../../src/board/schemas.js";
import { post } from "../api.js";
import { refresh, useLoad } from "../hooks.js";

const POLL_MILLISECONDS = 1000;

const useBoard = (): Job[] | undefined =>
  useLoad<{ jobs: Job[] }>("api/jobs", "", { every: POLL_MILLISECONDS }).value?.jobs;

/** Everyone's, newest first. */
export const useJobs = (): Job[] => useBoard() ?? [];

const underWay = new Map<string, Promise<Job>>();

/** Posts to a route that puts a job on the board. Until the board shows it, the same request is not sent again. */
export function startJob(url: string, body: object): Promise<Job> {
  const key = JSON.stringify([url, body]);
  const send = async (): Promise<Job> => {
    const job = await post<Job>(url, body);
    await refresh("api/jobs");
    return job;
  };
  const sent = underWay.get(key) ?? send().finally(() => underWay.delete(key));
  underWay.set(key, sent);
  return sent;
}

export const cancelJob = ({ id }: Job): Promise<unknown> => startJob("api/jobs/cancel", { id });
export const dismissJob = ({ id }: Job): Promise<unknown> => startJob("api/jobs/dismiss", { id });
export const resumeJob = ({ id }: Job): Promise<Job> => startJob("api/jobs/resume", { id });

/** A job that has ended may have changed anything. */
export function useRefreshAfterJobs(): void {
  const ended = useBoard()?.filter((job) => !isOpen(job));
  const seen = useRef<Set<string> | undefined>(undefined);
  useEffect(() => {
    if (!ended) return;
    // Those that had ended when the page was opened have changed nothing since.
    const before = seen.current;
    if (before && ended.some(({ id }) => !before.has(id))) void refresh("api/");
    seen.current = new Set(ended.map(({ id }) => id));
  });
}
