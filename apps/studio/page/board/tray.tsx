import type { VNode } from "preact";
import { isOpen } from "../../src/board/is-open.js";
import type { Job } from "../../src/board/schemas.js";
import { isCutOff, JobBar, JobCard, shareOf } from "./card.js";
import { useJobs, useRefreshAfterJobs } from "./jobs.js";

const hasFailed = ({ state }: Job): boolean => state === "failed";

function summaryOf(jobs: readonly Job[], running: Job | undefined): string {
  const failed = jobs.filter(hasFailed);
  if (failed.length > 1) return `${failed.length} jobs stopped`;
  if (failed[0]) return `${isCutOff(failed[0]) ? "Cut off" : "Failed"}: ${failed[0].title}`;
  if (running) return running.title;
  return jobs[0]?.state === "done" ? `Done: ${jobs[0].title}` : "Jobs";
}

/** One small button, which opens to every job. It shows a failure until that is dismissed. */
export function JobTray(): VNode {
  useRefreshAfterJobs();
  const jobs = useJobs();
  const running = jobs.findLast(({ state }) => state === "running");
  const summary = summaryOf(jobs, running);
  const share = shareOf(running?.progress);
  const listed = [
    ...jobs.filter(hasFailed),
    ...jobs.filter(isOpen).reverse(),
    ...jobs.filter((job) => !isOpen(job) && !hasFailed(job)),
  ];
  return (
    <>
      <button type="button" class="tray" popovertarget="jobs" title={summary} data-failed={jobs.some(hasFailed)}>
        {summary !== "Jobs" && <span class="unseen">Jobs. </span>}
        <span class="tray-text" aria-live="polite">
          {summary}
        </span>
        {share && <span>{share}</span>}
        {running && (
          <span class="tray-bar" aria-hidden="true">
            <JobBar job={running} />
          </span>
        )}
      </button>
      <section id="jobs" popover="auto" aria-label="Jobs">
        {listed.map((job) => (
          <JobCard key={job.id} job={job} />
        ))}
        {listed.length === 0 && (
          <p class="muted">Nothing is running. Long jobs show here, and go on when you close this page.</p>
        )}
      </section>
    </>
  );
}
