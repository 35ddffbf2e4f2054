// The operations side by side.
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { counted } from "../../src/learning/words.js";
import type { CohortCharts, Overview } from "../../src/overview/schemas.js";
import { address } from "../api.js";
import { useLoad } from "../hooks.js";
import { percent } from "../learn/accuracy.js";
import { Await, Choice, Empty } from "../parts.js";
import { setParams, useParam } from "../route.js";
import { Chart } from "./chart.js";
import type { Dot, Drawing } from "./plots.js";
import { linkToMoment } from "./ribbon.js";

const WHOLE = "Whole operation";

interface Panel extends Drawing {
  title: string;
}

/** `label` is the class that is followed over time and by group, or null for the whole operation. */
function panelsOf({ operations, distributions, by }: CohortCharts, task: string, label: string | null): Panel[] {
  const dots = operations.flatMap(({ figures, ...operation }) =>
    figures.flatMap((figure): Dot[] =>
      figure.task === task ? [{ ...operation, ...figure, row: figure.label ?? WHOLE }] : [],
    ),
  );
  const subject = label ?? WHOLE;
  const followed = dots.filter((dot) => dot.label === label);
  const grouped = followed.flatMap((dot) => (dot.group === undefined ? [] : { ...dot, row: dot.group }));
  const classes = distributions.flatMap((own) => (own.task === task ? (own.label ?? []) : []));
  const panels: Panel[] = [
    { title: `How long each ${task} takes`, rows: classes, dots: dots.filter((dot) => dot.label !== null) },
    { title: "How long the whole operation takes", rows: [WHOLE], dots: dots.filter((dot) => dot.label === null) },
    { title: `${subject}, by ${by}`, rows: [...new Set(grouped.map(({ row }) => row))].sort(), dots: grouped },
    { title: `${subject}, over time`, dots: followed.filter(({ date }) => date) },
  ];
  return panels.filter((panel) => panel.dots.length > 0);
}

function Sentences({ title, texts }: { title: string; texts: ComponentChildren[] }): VNode | null {
  if (texts.length === 0) return null;
  return (
    <section class="card">
      <h3>{title}</h3>
      <ul class="sentences">
        {texts.map((text) => (
          <li>{text}</li>
        ))}
      </ul>
    </section>
  );
}

function Unusual({ operations }: Pick<CohortCharts, "operations">): VNode | null {
  const texts = operations.flatMap(({ name, recording, outliers }) =>
    outliers.map(({ at, reason }) => (
      <>
        {recording ? <a href={linkToMoment(recording, at)}>{name}</a> : name}: {reason}
      </>
    )),
  );
  return <Sentences title="Unusual operations" texts={texts} />;
}

function accuracyText({ task, operations, accuracy, testedOn }: CohortCharts["models"][number]): string {
  const tested =
    accuracy === null
      ? "That model has not been tested, so nobody knows how often it is right."
      : `That model was right ${percent(accuracy)} of the time on ${counted(testedOn, "operation")} that it had not learnt from.`;
  return `Hollow marks are predictions (${task}, ${counted(operations, "operation")}). ${tested}`;
}

function Charts({ cohort, children }: { cohort: CohortCharts; children: ComponentChildren }): VNode {
  const [[wanted], [of, setOf]] = [useParam("task"), useParam("of")];
  const tasks = [...new Set(cohort.distributions.map(({ task }) => task))];
  const task = tasks.includes(wanted) ? wanted : (tasks[0] ?? "");
  const labels = cohort.distributions.filter((own) => own.task === task).map(({ label }) => label);
  const label = labels.includes(of) ? of : (labels[0] ?? null);
  const panels = useMemo(() => panelsOf(cohort, task, label), [cohort, task, label]);
  const choose = (title: string, name: string, value: string, names: string[]): VNode | false =>
    names.length > 1 && (
      <Choice
        label={title}
        value={value}
        options={names.map((own) => [own, own])}
        onChange={(own) => setParams({ [name]: own })}
      />
    );
  return (
    <>
      <div class="toolbar">
        {children}
        {choose("Task", "task", task, tasks)}
        {choose("Group by", "by", cohort.by ?? "", cohort.columns)}
        {cohort.by !== null && (
          <Choice
            label="Compare"
            value={label ?? ""}
            options={labels.map((own) => [own ?? "", own ?? WHOLE])}
            onChange={setOf}
          />
        )}
      </div>
      {cohort.operations.length === 0 ? (
        <Empty title="Nothing to compare yet">
          Once operations are labelled or predicted, their charts appear here.
        </Empty>
      ) : (
        <div class="cohort">
          <div class="stack">
            {cohort.models.map((model) => model.task === task && <p class="notices">{accuracyText(model)}</p>)}
            {panels.map(({ title, ...drawing }) => (
              <Chart key={title} title={title} {...drawing} />
            ))}
          </div>
          <div class="stack">
            <Sentences title="In short" texts={cohort.findings} />
            <Unusual operations={cohort.operations} />
            <Sentences title="Bear in mind" texts={cohort.notices} />
          </div>
        </div>
      )}
    </>
  );
}

/** `children` start its row of controls. */
export function Cohort({ overview, children }: { overview: Overview; children: ComponentChildren }): VNode {
  const [by] = useParam("by");
  const [basis, setBasis] = useState(overview.basis);
  const loaded = useLoad<CohortCharts>(address("api/cohort", { by }), basis);
  // Not in mid-load, or a job that changes something each second would keep it from ever ending.
  useEffect(() => {
    if (!loaded.loading) setBasis(overview.basis);
  }, [loaded.loading, overview.basis]);
  // The last charts stay while new ones load, unless they may tell of time that has been excluded since.
  const excluded = useMemo(
    () =>
      JSON.stringify(
        overview.operations.flatMap<unknown>(({ ribbon, opened }) => (opened ? (ribbon?.excluded ?? [null]) : [])),
      ),
    [overview],
  );
  const drawnUnder = useRef(excluded);
  if (!loaded.loading && basis === overview.basis) drawnUnder.current = excluded;
  return loaded.value && drawnUnder.current === excluded ? (
    <Charts cohort={loaded.value}>{children}</Charts>
  ) : (
    <>
      <div class="toolbar">{children}</div>
      <Await loaded={{ ...loaded, value: undefined }} label="Comparing the operations">
        {() => null}
      </Await>
    </>
  );
}
