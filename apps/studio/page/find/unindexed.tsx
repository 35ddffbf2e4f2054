import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { isOpen } from "../../src/board/is-open.js";
import { counted } from "../../src/learning/words.js";
import type { Failure } from "../api.js";
import { JobCard } from "../board/card.js";
import { startJob, useJobs } from "../board/jobs.js";
import { Problem } from "../parts.js";
import type { Example } from "./finding.js";

const NAMED = 3;

/** What the search has left out, and the job that would bring it in. */
export function Unindexed({ paths, examples }: { paths: string[]; examples: Example[] }): VNode {
  const [failure, setFailure] = useState<Failure>();
  const job = useJobs().find(({ kind }) => kind === "index");
  if (job && isOpen(job)) return <JobCard job={job} />;
  const needed = paths.filter((path) => examples.some(({ recording }) => recording === path));
  const index = (body: object) => (): void =>
    void startJob("api/index", body).then(() => setFailure(undefined), setFailure);
  const names = paths.slice(0, NAMED).join(", ") + (paths.length > NAMED ? ` and ${paths.length - NAMED} more` : "");
  return (
    <div class="notices">
      <p>
        {needed.length > 0 && <strong>Your example can be used once its operation is indexed. </strong>}
        {counted(paths.length, "operation")} {paths.length === 1 ? "is" : "are"} not indexed, and so not searched:{" "}
        {names}. Indexing looks at every second once, which can take hours. You can work meanwhile.
      </p>
      <div class="actions">
        <button type="button" onClick={index({})}>
          Index {paths.length === 1 ? "it" : `all ${paths.length}`}
        </button>
        {needed.length > 0 && needed.length < paths.length && (
          <button type="button" onClick={index({ recordings: needed })}>
            Index only the example's
          </button>
        )}
      </div>
      <Problem failure={failure ?? job?.error} />
    </div>
  );
}
