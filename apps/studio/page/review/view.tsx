import "./style.css";
import type { VNode } from "preact";
import type { Marks, MarksQuery, Queue } from "../../src/reviews/schemas.js";
import { address } from "../api.js";
import { useLoad, type LoadState } from "../hooks.js";
import { Await } from "../parts.js";
import { WithPerson } from "../person.js";
import { setParams, useParam } from "../route.js";
import { useDraft } from "../storage.js";
import { Desk } from "./desk.js";
import { useEarlyKeys } from "./early-keys.js";
import type { Mode } from "./work.js";

const REFRESH_MILLISECONDS = 15_000;
const STARTS: { mode: Mode; show?: string; name: string; about: string }[] = [
  {
    mode: "golden",
    name: "Write golden answers",
    about: "Answer in your own words, without seeing the set's answer. If you will also rate, do this first.",
  },
  {
    mode: "rate",
    name: "Rate the set's answers",
    about: "Accept, correct or reject each pair. You see others' verdicts only after giving yours.",
  },
  {
    mode: "rate",
    show: "disputed",
    name: "Settle disputes",
    about: "Decide the pairs on which reviewers disagree.",
  },
  {
    mode: "verdicts",
    name: "See everyone's verdicts",
    about:
      "Verdicts that you give on those pairs afterwards still count, but not towards the agreement between reviewers.",
  },
];

function Session({ query, queue }: { query: MarksQuery; queue: LoadState<Queue> }): VNode {
  const marks = useLoad<Marks>(address("api/reviews/marks", query), "", { every: REFRESH_MILLISECONDS });
  const value = queue.value && marks.value && { queue: queue.value, marks: marks.value };
  const failed = queue.failure ? queue : marks;
  useEarlyKeys(value ? "ready" : failed.failure ? "failed" : "loading");
  if (value) return <Desk query={query} {...value} failed={failed} />;
  return (
    <Await loaded={{ ...failed, value }} label="Reading the set">
      {() => null}
    </Await>
  );
}

function Review({ set, reviewer }: { set: string; reviewer: string }): VNode {
  const [given] = useParam("mode");
  // A colleague's link, or their open tab, must not show this person an answer before they have chosen to see it.
  const [chosen, setChosen] = useDraft<Mode[]>(`review modes ${JSON.stringify([set, reviewer])}`, []);
  const queue = useLoad<Queue>(address("api/reviews/queue", { set }));
  const mode = chosen.find((own) => own === given);
  if (mode) return <Session key={mode} query={{ set, reviewer, mode }} queue={queue} />;
  const start = (own: Mode, show?: string): void => {
    setChosen([...new Set([...chosen, own])]);
    const isLinked = own === given && !show;
    setParams(
      isLinked ? {} : { mode: own, show, pair: undefined, task: undefined, among: undefined, search: undefined },
    );
  };
  return (
    <section class="card review-start" aria-label="What to do">
      <h2>What will you do, {reviewer}?</h2>
      {STARTS.map(({ mode: own, show, name, about }) => (
        <div>
          <button type="button" onClick={() => start(own, show)}>
            {name}
          </button>
          <p class="muted">{about}</p>
        </div>
      ))}
    </section>
  );
}

export const ReviewView = ({ path }: { path: string }): VNode => (
  <WithPerson>{(reviewer) => <Review key={reviewer} set={path} reviewer={reviewer} />}</WithPerson>
);
