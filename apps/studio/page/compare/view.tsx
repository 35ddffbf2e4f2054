import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Comparison } from "../../src/reviews/schemas.js";
import type { Listing } from "../../src/schemas.js";
import { address } from "../api.js";
import { useLoad } from "../hooks.js";
import { Await, Choice, Empty, Notices, Table } from "../parts.js";
import { Clip, usePlayback } from "../player/player.js";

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
const TOTALS = {
  bleu: "BLEU",
  meteor: "METEOR",
  rougeL: "ROUGE-L",
  cider: "CIDEr",
  balancedAccuracy: "Balanced accuracy",
};

function Totals({ runs, warnings }: Comparison): VNode {
  const shown = Object.entries(TOTALS).filter(([key]) => runs.some(({ metrics }) => key in metrics));
  return (
    <section class="card" aria-label="Scores">
      <div class="tables">
        <Table
          caption="Scores over all answers"
          columns={["Run", "Answers", ...shown.map(([, name]) => name)]}
          rows={runs.map(({ run, count, metrics }) => [
            run,
            count,
            ...shown.map(([key]) => metrics[key]?.toFixed(1) ?? "–"),
          ])}
        />
      </div>
      <Notices notices={warnings} />
    </section>
  );
}

function Answers({ comparison: { rows, runs } }: { comparison: Comparison }): VNode {
  const [[chosenId, choose], playback] = [useState<string>(), usePlayback()];
  const chosen = rows.find(({ id }) => id === chosenId) ?? rows[0];
  if (!chosen) return <Empty title="No answer matches">Widen the range of scores, or choose another task.</Empty>;
  return (
    <div class="columns even">
      <section class="card pinned" aria-label="Video">
        <h2 class="prose">{chosen.question ?? chosen.id}</h2>
        <Clip footage={chosen} playback={playback} />
      </section>
      <section class="stack" aria-label="Answers">
        {rows.map(({ id, task, question, references, answers }) => (
          <article key={id} class={`card answer ${id === chosen.id ? "current" : ""}`}>
            <div class="row">
              <h3>{question ?? id}</h3>
              <small class="muted">{task}</small>
              <button type="button" class="quiet" aria-pressed={id === chosen.id} onClick={() => choose(id)}>
                Watch
              </button>
            </div>
            <dl>
              <dt>Reference</dt>
              <dd class="prose">{references.join("\n")}</dd>
              {answers.map((answer, i) => (
                <>
                  <dt>
                    {runs[i]!.run.split("/")
                      .at(-1)!
                      .replace(/\.\w+$/, "")}{" "}
                    {answer && <strong>{answer.score.toFixed(0)}</strong>}
                    {answer && <small class="unverified">Unverified</small>}
                  </dt>
                  <dd class={answer ? "prose" : "muted"}>{answer?.prediction ?? "It was not asked this."}</dd>
                </>
              ))}
            </dl>
          </article>
        ))}
      </section>
    </div>
  );
}

export function CompareView({ path: run }: { path: string }): VNode {
  const [filter, setFilter] = useState({
    other: "",
    task: "",
    metric: "rougeL",
    order: "worst",
    least: "",
    most: "",
    offset: 0,
  });
  const loaded = useLoad<Comparison>(address("api/comparison", { run, ...filter, limit: PAGE }));
  const others =
    useLoad<Listing>(address("api/list/runs", { limit: 1000 })).value?.paths.filter((path) => path !== run) ?? [];
  const set = (key: keyof typeof filter) => (value: string) =>
    setFilter((last) => ({ ...last, [key]: value, offset: 0 }));
  const options = (none: string, names: readonly string[]): [string, string][] => [
    ["", none],
    ...names.map((name): [string, string] => [name, name]),
  ];
  const turn = (pages: number): void => {
    setFilter({ ...filter, offset: filter.offset + pages * PAGE });
    document.querySelector("main")!.scrollTo(0, 0);
  };
  return (
    <div class="stack">
      <div class="row toolbar">
        <Choice label="Beside" value={filter.other} options={options("No other run", others)} onChange={set("other")} />
        <Choice
          label="Task"
          value={filter.task}
          options={options("All tasks", loaded.value?.tasks ?? [])}
          onChange={set("task")}
        />
        <Choice label="Score" value={filter.metric} options={METRICS} onChange={set("metric")} />
        {(
          [
            ["least", "At least"],
            ["most", "At most"],
          ] as const
        ).map(([key, label]) => (
          <label class="field">
            <span>{label}</span>
            <input type="number" min={0} onInput={({ currentTarget }) => set(key)(currentTarget.value)} />
          </label>
        ))}
        <Choice label="Order" value={filter.order} options={ORDERS} onChange={set("order")} />
      </div>
      <Await loaded={loaded} label="Scoring the run">
        {(comparison) => (
          <>
            <Totals {...comparison} />
            <Answers comparison={comparison} />
            <div class="row steps">
              <button type="button" disabled={filter.offset === 0} onClick={() => turn(-1)}>
                Previous page
              </button>
              <button type="button" disabled={filter.offset + PAGE >= comparison.total} onClick={() => turn(1)}>
                Next page
              </button>
              <span class="muted" role="status">
                {loaded.loading
                  ? "Scoring…"
                  : comparison.total > 0 &&
                    `${filter.offset + 1} to ${filter.offset + comparison.rows.length} of ${comparison.total} answers`}
              </span>
            </div>
          </>
        )}
      </Await>
    </div>
  );
}
