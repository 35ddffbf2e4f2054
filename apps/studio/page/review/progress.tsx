import type { VNode } from "preact";
import type { ReviewProgress } from "../../src/reviews/schemas.js";
import { address } from "../api.js";
import { useLoad } from "../hooks.js";
import { fixed } from "../numbers.js";
import { Await, Table } from "../parts.js";
import { DIMENSIONS } from "./rating-form.js";

/** It is read again whenever `after` changes. */
export function Progress({ set, after }: { set: string; after: string }): VNode {
  return (
    <Await loaded={useLoad<ReviewProgress>(address("api/reviews/progress", { set, after }))} label="Counting reviews">
      {({ pairs, reviewed, disputed, reviewers, agreement, tasks }) => (
        <section class="card" aria-label="Progress">
          <h2>
            All reviewers: {reviewed} of {pairs} pairs reviewed{disputed.length > 0 && `, ${disputed.length} disputed`}
          </h2>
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
                own.task || "None",
                own.reviews,
                ...DIMENSIONS.map(([key]) => own[key]?.toFixed(1) ?? "–"),
              ])}
            />
          </div>
          {agreement.length === 0 && (
            <p class="muted">Agreement appears once two reviewers have judged the same pair.</p>
          )}
        </section>
      )}
    </Await>
  );
}
