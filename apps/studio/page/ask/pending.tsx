// Questions that have no answer yet.
import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { isOpen } from "../../src/board/is-open.js";
import type { Job } from "../../src/board/schemas.js";
import type { Failure } from "../api.js";
import { cancelJob, dismissJob } from "../board/jobs.js";
import { JobProgress, once, Problem } from "../parts.js";
import type { Asking, Sent } from "./asking.js";

const LOST = { message: "This was not answered, since it was cancelled or the studio stopped." };

export function Running({ job, asking }: { job: Job; asking: Asking }): VNode {
  const [failure, setFailure] = useState<Failure>();
  const request = asking.sent.find(({ id }) => id === job.id)?.request;
  async function cancel(): Promise<void> {
    await cancelJob(job);
    asking.forget(job.id);
    // Whoever cancels usually wants to reword it.
    if (request && !asking.typed.question) asking.type({ question: request.question });
  }
  return (
    <article class="turn">
      <p class="asked">{job.title}</p>
      <div class="card">
        <JobProgress
          progress={{ stage: "Working it out", done: 0, ...job.progress, unit: undefined }}
          cancel={() => void cancel().catch(setFailure)}
        />
        <small class="muted">You can go elsewhere meanwhile. The answer will be kept here.</small>
        <Problem failure={failure} />
      </div>
    </article>
  );
}

/** `job` is absent where the board no longer has it. */
export function Unanswered({ sent, job, asking }: { sent: Sent; job: Job | undefined; asking: Asking }): VNode | null {
  const { id, request } = sent;
  const isDone = job?.state === "done";
  useLayoutEffect(() => {
    if (isDone) asking.forget(id);
  }, [isDone]);
  if (job && (isDone || isOpen(job))) return null;
  const after = (action: () => unknown) => (): void => {
    if (job) dismissJob(job).catch(() => undefined);
    action();
  };
  return (
    <article class="turn">
      <p class="asked">{request.question}</p>
      <Problem failure={job?.error ?? LOST} />
      <p class="chips">
        <button type="button" onClick={once(after(() => asking.send(request, id)))}>
          Ask again
        </button>
        <button type="button" onClick={once(after(() => asking.forget(id)))}>
          Forget it
        </button>
      </p>
    </article>
  );
}
