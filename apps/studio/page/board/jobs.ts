import { useEffect, useRef } from "preact/hooks";
import type { Job } from "../../src/board/schemas.js";
import { post } from "../api.js";
import { refresh, useLoad } from "../hooks.js";

const POLL_MILLISECONDS = 1000;

export const isOpen = ({ state }: Job): boolean => state === "waiting" || state === "running";

/** Everyone's, newest first. */
export const useJobs = (): Job[] =>
  useLoad<{ jobs: Job[] }>("api/jobs", "", { every: POLL_MILLISECONDS }).value?.jobs ?? [];

/** Posts to a route that puts a job on the board. */
export async function startJob(url: string, body: object): Promise<Job> {
  const job = await post<Job>(url, body);
  await refresh("api/jobs");
  return job;
}

export const cancelJob = ({ id }: Job): Promise<unknown> => startJob("api/jobs/cancel", { id });

/** A job that has ended may have changed anything. */
export function useRefreshAfterJobs(): void {
  const ended = useJobs().filter((job) => !isOpen(job));
  const seen = useRef(new Set<string>());
  useEffect(() => {
    if (ended.some(({ id }) => !seen.current.has(id))) void refresh("api/");
    seen.current = new Set(ended.map(({ id }) => id));
  });
}
