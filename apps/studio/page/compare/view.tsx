import "./style.css";
import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Comparison } from "../../src/reviews/schemas.js";
import type { Listing } from "../../src/schemas.js";
import { address } from "../api.js";
import { useLoad } from "../hooks.js";
import { Await, Choice, Empty, Notices, Tabs, Tag } from "../parts.js";
import { WithPerson } from "../person.js";
import { Clip, usePlayback } from "../player/player.js";
import { useGoldenWaits } from "../review/work.js";
import { setParams, useParam } from "../route.js";
import { Scores } from "./scores.js";

const PAGE = 25;
const METRICS = [
  ["rougeL", "ROUGE-L"],
  ["meteor", "METEOR"],
  ["cider", "CIDEr"],
  ["answerBleu", "BLEU"],
] as const;
const ORDERS = [
  ["worst", "Lowest first"],
  ["best", "Highest first"],
  ["file", "As in the file"],
] as const;
const TABS = [
  ["", "Answers"],
  ["tasks", "Scores by task"],
] as const;
const BOUNDS = [
  ["least", "At least"],
  ["most", "At most"],
] as const;

interface AnswerProps {
  comparison: Comparison;
  row: Comparison["rows"][number];
  isChosen: boolean;
}

function Answer({ comparison: { runs, taskTitles }, row, isChosen }: AnswerProps): VNode {
  const { id, task, question, references, answers } = row;
  return (
    <article class={`card compare-answer ${isChosen ? "current" : ""}`}>
      <div class="row">
        <div>
          <small class="muted">{new Map(taskTitles).get(task ?? "") ?? task}</small>
          <h3>{question ?? id}</h3>
        </div>
        <button type="button" class="quiet" aria-pressed={isChosen} onClick={() => setParams({ answer: id })}>
          Watch
        </button>
      </div>
      <dl class="facts">
        <dt>Reference</dt>
        <dd class="prose">{references.join("\n")}</dd>
        {answers.map((answer, i) => (
          <>
            <dt>
              {runs[i]!.label} {answer && <strong>{answer.score.toFixed(0)}</strong>}{" "}
              {answer && <Tag tone="unsure">Unverified</Tag>}
            </dt>
            <dd class={answer ? "prose" : "muted"}>{answer?.prediction ?? "It was not asked this."}</dd>
          </>
        ))}
      </dl>
    </article>
  );
}

function Results({
  comparison,
  task,
  offset,
  isLoading,
}: {
  comparison: Comparison;
  task: string;
  offset: number;
  isLoading: boolean;
}): VNode {
  const { rows, total, warnings, taskTitles } = comparison;
  const [tab, setTab] = useParam("tab");
  const isByTask = tab === "tasks" && taskTitles.length > 0;
  const [chosenId] = useParam("answer");
  const playback = usePlayback();
  const list = useRef<HTMLElement>(null);
  const chosen = rows.find(({ id }) => id === chosenId) ?? rows[0];
  useLayoutEffect(() => list.current!.scrollTo(0, 0), [rows[0]?.id]);
  return (
    <div class="compare-results">
      <section class="compare-video" aria-label="Video">
        {chosen && <h2 title={chosen.question}>{chosen.question ?? chosen.id}</h2>}
        {chosen && <Clip footage={chosen} playback={playback} />}
      </section>
      <section class="card compare-scores" aria-label="Scores" tabIndex={0}>
        {task && <Scores comparison={comparison} task={task} />}
        <Scores comparison={comparison} />
      </section>
      <div class="compare-answers">
        <div class="compare-warnings" tabIndex={0} hidden={warnings.length === 0}>
          <Notices notices={warnings} />
        </div>
        {taskTitles.length > 0 && (
          <Tabs label="Show" value={isByTask ? "tasks" : ""} options={TABS} onChange={setTab} />
        )}
        {isByTask && (
          <section class="card" aria-label="Scores by task" tabIndex={0}>
            {taskTitles.map(([name]) => (
              <Scores comparison={comparison} task={name} />
            ))}
          </section>
        )}
        <section ref={list} class="stack" aria-label="Answers" hidden={isByTask}>
          {rows.map((row) => (
            <Answer key={row.id} comparison={comparison} row={row} isChosen={row === chosen} />
          ))}
          {!chosen && <Empty title="No answer matches">Widen the range of scores, or choose another task.</Empty>}
        </section>
        <div class="actions" hidden={isByTask}>
          <button
            type="button"
            disabled={offset === 0}
            onClick={() => setParams({ offset: Math.max(0, offset - PAGE) || undefined })}
          >
            Previous page
          </button>
          <button type="button" disabled={offset + PAGE >= total} onClick={() => setParams({ offset: offset + PAGE })}>
            Next page
          </button>
          <span class="muted" role="status">
            {isLoading ? "Scoring…" : chosen && `${offset + 1} to ${offset + rows.length} of ${total} answers`}
          </span>
        </div>
      </div>
    </div>
  );
}

function Compare({ run, reviewer }: { run: string; reviewer: string }): VNode {
  const filter = {
    other: useParam("other")[0],
    task: useParam("task")[0],
    metric: useParam("metric", "rougeL")[0],
    order: useParam("order", "worst")[0],
    least: useParam("least")[0],
    most: useParam("most")[0],
    offset: Number(useParam("offset")[0]) || 0,
  };
  const goldenWaits = useGoldenWaits(reviewer);
  const loaded = useLoad<Comparison>(
    goldenWaits ? undefined : address("api/comparison", { run, reviewer, ...filter, limit: PAGE }),
  );
  const runs = useLoad<Listing>(address("api/list/runs", { limit: 1000 })).value?.paths ?? [];
  const others = runs.filter((path) => path !== run).map((path) => [path, path] as const);
  const set = (key: keyof typeof filter) => (value: string) => setParams({ [key]: value, offset: undefined });
  const tasks = loaded.value?.taskTitles.filter(([name]) => loaded.value!.tasks.includes(name)) ?? [];
  return (
    <div class="compare">
      <div class="toolbar">
        <Choice
          label="Beside"
          value={filter.other}
          options={[["", "No other run"], ...others]}
          onChange={set("other")}
        />
        <Choice label="Task" value={filter.task} options={[["", "All tasks"], ...tasks]} onChange={set("task")} />
        <Choice label="Score" value={filter.metric} options={METRICS} onChange={set("metric")} />
        {BOUNDS.map(([key, label]) => (
          <label class="field">
            <span>{label}</span>
            <input
              type="number"
              min={0}
              step="any"
              value={filter[key]}
              onInput={({ currentTarget }) => set(key)(currentTarget.value)}
            />
          </label>
        ))}
        <Choice label="Order" value={filter.order} options={ORDERS} onChange={set("order")} />
      </div>
      <Await loaded={loaded} label={goldenWaits ? "Saving your golden answers first" : "Scoring the run"}>
        {(comparison) => (
          <Results comparison={comparison} task={filter.task} offset={filter.offset} isLoading={loaded.loading} />
        )}
      </Await>
    </div>
  );
}

export const CompareView = ({ path }: { path: string }): VNode => (
  <WithPerson>{(reviewer) => <Compare key={reviewer} run={path} reviewer={reviewer} />}</WithPerson>
);
