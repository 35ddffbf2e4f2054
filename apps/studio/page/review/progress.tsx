import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { counted } from "../../src/learning/words.js";
import type { Applied, Queue, ReviewProgress } from "../../src/reviews/schemas.js";
import { address, post, type Failure } from "../api.js";
import { refresh, useLoad } from "../hooks.js";
import { fixed } from "../numbers.js";
import { Await, Notices, Problem, Table } from "../parts.js";
import { DIMENSIONS } from "./words.js";
import type { Work } from "./work.js";

interface Props {
  work: Work;
  tasks: Queue["tasks"];
  unapplied: number;
}

function Apply({ work: { set, saving }, unapplied }: Omit<Props, "tasks">): VNode {
  const [{ isBusy, applied, failure }, setState] = useState<{ isBusy?: boolean; applied?: Applied; failure?: Failure }>(
    {},
  );
  async function apply(): Promise<void> {
    setState({ isBusy: true });
    try {
      const result = await post<Applied>("api/reviews/apply", { set });
      await refresh("api/reviews/");
      setState({ applied: result });
    } catch (error) {
      setState({ failure: error as Failure });
    }
  }
  const pending = `Reviews of ${counted(unapplied, "pair")} have not been applied to the set.`;
  const result = applied
    ? `The set has ${applied.verified} verified, ${applied.rejected} rejected and ${applied.disputed} disputed pairs, and ${applied.golden} golden answers.`
    : "The set is up to date with its reviews.";
  return (
    <>
      <div class="row review-apply">
        <small aria-live="polite">{isBusy ? "Applying…" : unapplied > 0 ? pending : result}</small>
        <button
          type="button"
          disabled={isBusy || unapplied === 0 || saving === "saving" || saving === "failed"}
          onClick={() => void apply()}
        >
          Apply reviews
        </button>
      </div>
      <Problem failure={failure} />
      <Notices notices={applied?.warnings ?? []} />
    </>
  );
}

function Tables({ set, titles }: { set: string; titles: Map<string, string> }): VNode {
  return (
    <Await loaded={useLoad<ReviewProgress>(address("api/reviews/progress", { set }))} label="Counting reviews">
      {({ pairs, reviewed, disputed, reviewers, agreement, tasks }) => (
        <div class="stack">
          <p>
            {reviewed} of {pairs} pairs reviewed{disputed.length > 0 && `, ${disputed.length} disputed`}
          </p>
          <div class="tables">
            <Table
              caption="Verdicts"
              columns={["Reviewer", "Accepted", "Edited", "Rejected", "Golden"]}
              rows={reviewers.map(({ name, accepted, edited, rejected, golden }) => [
                name,
                accepted,
                edited,
                rejected,
                golden,
              ])}
            />
            <Table
              caption="Agreement on verdicts"
              columns={["Reviewers", "Pairs", "Agreed", "Cohen's kappa"]}
              rows={agreement.map((own) => [
                own.reviewers.join(" and "),
                own.pairs,
                own.agreed,
                own.kappa === undefined ? "–" : fixed(own.kappa, 2),
              ])}
            />
            <Table
              caption="Mean ratings"
              columns={["Task", "Reviews", ...DIMENSIONS.map(([key]) => key[0]!.toUpperCase() + key.slice(1))]}
              rows={tasks.map((own) => [
                titles.get(own.task) ?? (own.task || "None"),
                own.reviews,
                ...DIMENSIONS.map(([key]) => own[key]?.toFixed(1) ?? "–"),
              ])}
            />
          </div>
          {agreement.length === 0 && (
            <p class="muted">Agreement appears once two reviewers have judged the same pair.</p>
          )}
        </div>
      )}
    </Await>
  );
}

export function Progress({ work, tasks, unapplied }: Props): VNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <section class="card" aria-label="Progress">
      <Apply work={work} unapplied={unapplied} />
      <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>All reviewers' progress and agreement</summary>
        {isOpen && <Tables set={work.set} titles={new Map(tasks)} />}
      </details>
    </section>
  );
}
