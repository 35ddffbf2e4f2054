import "./style.css";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { counted } from "../../src/learning/words.js";
import type { Overview } from "../../src/overview/schemas.js";
import type { Status } from "../../src/schemas.js";
import { Await, Choice, Notices, Tabs } from "../parts.js";
import { setParams, useParam } from "../route.js";
import { Cohort } from "./cohort.js";
import { NextStep } from "./next-step.js";
import { useOverview } from "./overview.js";
import { Legend } from "./ribbon.js";
import { FILTERS, having, type Filter } from "./states.js";
import { OperationTable } from "./table.js";

const FILTER_NAMES = Object.keys(FILTERS) as Filter[];
const SHOWS = [
  ["list", "List"],
  ["charts", "Charts"],
] as const;
const plain = (text: string): string => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function FirstSteps({ folder }: { folder: string }): VNode {
  return (
    <div class="first-steps card">
      <h2>Put your recordings in the folder “{folder}”</h2>
      <p>
        Copy video files there, one for each operation. Folders within it are fine. They will appear here by themselves,
        and they never leave this computer. Then:
      </p>
      <ol>
        <li>Check them for names and footage from outside the body.</li>
        <li>Index them, which lets Surgkit look at every second once.</li>
        <li>Label the phases of a few.</li>
        <li>Train a model, which predicts the rest.</li>
        <li>Correct its predictions, and train again.</li>
      </ol>
    </div>
  );
}

function ShowSwitch(): VNode {
  const [show, setShow] = useParam("show", "list");
  return <Tabs label="Show as" value={show === "charts" ? show : "list"} options={SHOWS} onChange={setShow} />;
}

function List({ overview: { operations, tasks, task } }: { overview: Overview }): VNode {
  const [search, setSearch] = useParam("search");
  const [state, setState] = useParam("state", "all");
  const filter = FILTER_NAMES.find((name) => name === state) ?? "all";
  const shown = useMemo(() => {
    const words = plain(search).split(" ");
    return having(filter, operations).filter(({ recording, authors }) => {
      const text = plain([recording, ...authors].join(" "));
      return words.every((word) => text.includes(word));
    });
  }, [operations, search, filter]);
  const unopened = operations.filter(({ opened, ribbon, problem }) => !opened || !(ribbon ?? problem)).length;
  const chosen = tasks.find(({ name }) => name === task);
  const filters = FILTER_NAMES.map(
    (name) => [name, `${FILTERS[name][0]} (${having(name, operations).length})`] as const,
  );
  return (
    <>
      <div class="toolbar">
        <ShowSwitch />
        <label class="field">
          <span>Search by name or labeller</span>
          <input type="search" value={search} onInput={({ currentTarget }) => setSearch(currentTarget.value)} />
        </label>
        <Choice label="State" value={filter} options={filters} onChange={setState} />
        {tasks.length > 1 && (
          <Choice
            label="Task"
            value={task!}
            options={tasks.map(({ name }) => [name, name])}
            onChange={(name) => setParams({ task: name })}
          />
        )}
        <p class="muted" role="status">
          {shown.length < operations.length && `${shown.length} of `}
          {counted(operations.length, "operation")}
        </p>
        {unopened > 0 && <p class="muted">Still looking at {unopened.toLocaleString("en")}…</p>}
      </div>
      <Legend task={chosen} />
      <p id="ribbon-keys" hidden>
        The arrows left and right choose a stretch, and Enter opens it.
      </p>
      <OperationTable key={`${filter} ${search}`} operations={shown} task={chosen} />
      {shown.length === 0 && (
        <p class="none-match">
          No operation matches.{" "}
          <button type="button" onClick={() => setParams({ search: undefined, state: undefined })}>
            Show all
          </button>
        </p>
      )}
    </>
  );
}

export function HomeView({ status }: { status: Status }): VNode {
  const [show] = useParam("show");
  const [task] = useParam("task");
  const loaded = useOverview(task);
  return (
    <div class={show === "charts" ? "home" : "home fills"}>
      <Await loaded={loaded} label="Listing the operations">
        {(overview) => (
          <>
            <Notices notices={overview.notices} />
            {overview.operations.length === 0 ? (
              <FirstSteps folder={status.folder} />
            ) : (
              <>
                <h2 class="unseen">Operations in {status.folder}</h2>
                <NextStep operations={overview.operations} />
                {show === "charts" ? (
                  <Cohort overview={overview}>
                    <ShowSwitch />
                  </Cohort>
                ) : (
                  <List overview={overview} />
                )}
              </>
            )}
          </>
        )}
      </Await>
    </div>
  );
}
