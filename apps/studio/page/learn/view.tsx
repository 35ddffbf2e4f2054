import "./style.css";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { isOpen } from "../../src/board/is-open.js";
import type { Standing } from "../../src/learning/schemas.js";
import type { Overview } from "../../src/overview/schemas.js";
import type { Failure } from "../api.js";
import { JobCard } from "../board/card.js";
import { startJob, useJobs } from "../board/jobs.js";
import { useLoad } from "../hooks.js";
import { Await, Empty, Notices, once, Problem } from "../parts.js";
import { linkTo } from "../route.js";
import { percent } from "./accuracy.js";
import { amountText, ModelCard } from "./model.js";
import { needsTraining, nextStep } from "./next.js";
import { Steps } from "./steps.js";

const KINDS = ["index", "train", "predict"];
const POLL_MILLISECONDS = 2000;

/** Undefined until every recording has been looked at. */
function useUnindexed(isWorking: boolean): number | undefined {
  const [isPending, setPending] = useState(true);
  const every = isPending || isWorking ? POLL_MILLISECONDS : undefined;
  const { value } = useLoad<Overview>("api/operations", "", { every });
  if (value && isPending !== value.pending > 0) setPending(value.pending > 0);
  const readable = value?.operations.filter(({ problem }) => !problem);
  if (value?.pending && readable!.some(({ indexed }) => indexed === null)) return undefined;
  return readable?.filter(({ indexed }) => indexed !== 1).length;
}

function Doubtful({ doubtful }: Pick<Standing, "doubtful">): VNode {
  return (
    <section class="card learn-doubtful" aria-label="Check these first">
      <div>
        <h3>Check these first</h3>
        <small class="muted">
          These have the most time that the model is unsure of. That is its own estimate, and it can be sure and wrong.
        </small>
      </div>
      <ol>
        {doubtful.map(({ name, recording, seconds, confidence }) => (
          <li>
            <a href={linkTo("label", { recordings: recording })}>
              <span>{name}</span>
              <small class="muted">
                {percent(100 * confidence)} certain, {amountText(seconds)} unchecked
              </small>
            </a>
          </li>
        ))}
      </ol>
    </section>
  );
}

function Learning({ standing }: { standing: Standing }): VNode {
  const [failure, setFailure] = useState<Failure>();
  const jobs = useJobs().filter(({ kind }) => KINDS.includes(kind));
  const isWorking = jobs.some(isOpen);
  const unindexed = useUnindexed(isWorking);
  const next = nextStep(standing, unindexed ?? 0);
  const start = (url: string, body: object): void => {
    setFailure(undefined);
    startJob(url, body).catch(setFailure);
  };
  // Training can wait its turn behind a long indexing.
  const isUnderWay = jobs.some((job) => isOpen(job) && (job.kind !== "index" || next.job?.[0] === "api/index"));
  const shown = jobs.filter((job, place) => place === 0 || isOpen(job) || job.state === "failed").reverse();
  const { tasks, doubtful, notices } = standing;
  return (
    <div class="stack learn">
      <div class="learn-head">
        <div>
          <h2>Teach a model with your labels</h2>
          <p class="muted">{isUnderWay ? "This goes on if you leave this page or close it." : next.why}</p>
        </div>
        {!isUnderWay && !tasks.some(needsTraining) && tasks.some(({ model, lack }) => model && !lack) && (
          <button type="button" onClick={once(() => start("api/train", { predict: true }))}>
            Train again
          </button>
        )}
        {next.job || isUnderWay ? (
          // Not disabled, which would lose the keyboard's place.
          <button
            type="button"
            class="primary"
            aria-disabled={isUnderWay}
            onClick={once(() => isUnderWay || start(...next.job!))}
          >
            {isUnderWay ? "Working…" : next.text}
          </button>
        ) : (
          <a class="button primary" href={linkTo("label", { recordings: next.recording })}>
            {next.text}
          </a>
        )}
      </div>
      <Problem failure={failure} />
      <Steps standing={standing} unindexed={unindexed} running={jobs.find(({ state }) => state === "running")?.kind} />
      {shown.map((job) => (
        <div key={job.id} class="card">
          <JobCard job={job} />
        </div>
      ))}
      {doubtful.length > 0 && <Doubtful doubtful={doubtful} />}
      <div class="learn-models">{tasks.map((task) => task.model && <ModelCard task={task} model={task.model} />)}</div>
      <Notices notices={notices} />
    </div>
  );
}

export function LearnView(): VNode {
  return (
    <Await loaded={useLoad<Standing>("api/models")} label="Looking over the labels and models">
      {(standing) =>
        standing.operations > 0 ? (
          <Learning standing={standing} />
        ) : (
          <Empty title="There is nothing to learn from yet">
            Copy recordings into the studio's folder, and label at least two. {standing.notices.join(" ")}
          </Empty>
        )
      }
    </Await>
  );
}
