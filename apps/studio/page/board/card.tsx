import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { isOpen } from "../../src/board/is-open.js";
import type { Job } from "../../src/board/schemas.js";
import type { Failure } from "../api.js";
import { Notices, once, Problem } from "../parts.js";
import { lengthText } from "../time.js";
import { cancelJob, dismissJob, resumeJob } from "./jobs.js";

type Progress = NonNullable<Job["progress"]>;

function timeLeft(seconds: number): string {
  if (seconds < 60) return "under a minute left";
  const step = seconds < 3600 ? 60 : 600;
  return seconds < 90 ? "about a minute left" : `about ${lengthText(step * Math.round(seconds / step))} left`;
}

export const shareOf = (progress?: Progress): string | undefined =>
  progress?.total ? `${Math.floor((100 * progress.done) / progress.total)}%` : undefined;

export const isCutOff = ({ error }: Job): boolean => error?.code === "INTERRUPTED";

/** Without a total, it only shows that something is happening. */
export const JobBar = ({ job: { title, progress } }: { job: Job }): VNode =>
  progress?.total ? (
    <progress aria-label={title} max={progress.total} value={progress.done} />
  ) : (
    <progress key="unknown" aria-label={title} />
  );

function Running({ job }: { job: Job }): VNode {
  const { stage = "Starting", detail, secondsLeft } = job.progress ?? {};
  const amounts = [shareOf(job.progress), secondsLeft !== undefined && timeLeft(secondsLeft)];
  return (
    <>
      <p>
        <span role="status">{stage}</span>
        {detail && <span class="muted"> · {detail}</span>}
      </p>
      <div class="job-bar">
        <JobBar job={job} />
        <span class="muted">{amounts.filter(Boolean).join(", ")}</span>
      </div>
    </>
  );
}

/** Where a job stands, and what can be done about it. */
export function JobCard({ job }: { job: Job }): VNode {
  const [failure, setFailure] = useState<Failure>();
  const { title, state, outcome, notices = [], error, cause, resumable } = job;
  const button = (text: string, action: (job: Job) => Promise<unknown>): VNode => {
    const act = (): void => {
      setFailure(undefined);
      action(job).catch(setFailure);
    };
    // One element is both Cancel and Dismiss, so that it keeps the focus.
    return (
      <button key={action === resumeJob ? "resume" : "end"} type="button" onClick={once(act)}>
        {text}
      </button>
    );
  };
  const canResume = resumable && (state === "failed" || state === "cancelled");
  return (
    <div class="job" role="group" aria-label={title} data-state={state}>
      <div class="job-head">
        <strong>{title}</strong>
        {canResume && button(state === "failed" && !isCutOff(job) ? "Try again" : "Resume", resumeJob)}
        {isOpen(job) ? button("Cancel", cancelJob) : button("Dismiss", dismissJob)}
      </div>
      {state === "waiting" && <p class="muted">Waiting for its turn.</p>}
      {state === "running" && <Running job={job} />}
      {state === "cancelled" && <p class="muted">Cancelled.</p>}
      {state === "done" && <p role="status">{outcome ?? "Done."}</p>}
      <Notices notices={notices} />
      <Problem failure={failure ?? error} />
      {cause && (
        <details>
          <summary>Details for a technician</summary>
          {cause}
        </details>
      )}
    </div>
  );
}
