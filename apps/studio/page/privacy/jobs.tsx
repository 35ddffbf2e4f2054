import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { isOpen } from "../../src/board/is-open.js";
import type { Job } from "../../src/board/schemas.js";
import type { Failure } from "../api.js";
import { JobCard } from "../board/card.js";
import { startJob, useJobs } from "../board/jobs.js";
import { Problem } from "../parts.js";

const URLS = { screen: "api/privacy/screen", deidentify: "api/copies" };

export interface Starter {
  /** The latest that is about this recording, or about all. */
  job?: Job;
  busy: boolean;
  failure?: Failure;
  /** Without a recording, it is for all. */
  start: (recording?: string) => void;
}

export function useStarter(kind: keyof typeof URLS, path: string): Starter {
  const jobs = useJobs().filter((job) => job.kind === kind && (job.recording ?? path) === path);
  const [state, setState] = useState<{ starting?: boolean; failure?: Failure }>({});
  function start(recording?: string): void {
    setState({ starting: true });
    startJob(URLS[kind], { recording }).then(
      () => setState({}),
      (failure: unknown) => setState({ failure: failure as Failure }),
    );
  }
  const job = jobs.findLast(isOpen) ?? jobs[0];
  return { job, busy: state.starting === true || jobs.some(isOpen), failure: state.failure, start };
}

/** Its buttons, and what has become of the job. */
export function Started({ starter, children }: { starter: Starter; children: ComponentChildren }): VNode {
  const { job } = starter;
  // What a job has made of this recording is on screen.
  const isShown = job?.state === "done" && job.recording !== undefined && !job.notices?.length;
  return (
    <>
      <div class="row wrapped">{children}</div>
      <Problem failure={starter.failure} />
      {job && !isShown && <JobCard job={job} />}
    </>
  );
}
