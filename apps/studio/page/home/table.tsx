import { formatClock } from "@surgkit/base";
import type { ComponentChildren, VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Task } from "../../src/labels/schemas.js";
import type { Operation } from "../../src/overview/schemas.js";
import { percent } from "../learn/accuracy.js";
import { linkTo, useParam } from "../route.js";
import { useVirtual } from "../virtual.js";
import { RibbonLink } from "./ribbon.js";
import { shareOf } from "./states.js";

const ROW_PIXELS = 52;
const NATURAL = new Intl.Collator("en", { numeric: true });

interface Column {
  title: string;
  /** What it sorts by. Without one, that is the name. */
  rank?: (operation: Operation) => number;
  cell: (operation: Operation, row: { tabIndex: number; task: Task | undefined }) => ComponentChildren;
}

const muted = (text: string): VNode => <span class="muted">{text}</span>;
const yes = (text: string): VNode => (
  <span>
    <span class="saved" aria-hidden="true">
      ✓{" "}
    </span>
    {text}
  </span>
);
const note = (text: string): VNode => <small title={text}>{text}</small>;
/** Something is never 0%. */
const shareText = (share: number): string => percent(Math.max(1, 100 * share));
const UNKNOWN = "Looking…";

function amount(seconds: number, operation: Operation): VNode {
  const share = shareOf(seconds, operation);
  if (!operation.ribbon) return muted(operation.problem ? "–" : UNKNOWN);
  if (seconds === 0) return muted("No");
  return <span>{share === undefined ? formatClock(seconds) : shareText(share)}</span>;
}

const rankOf = (seconds: number, operation: Operation): number => shareOf(seconds, operation) ?? Math.sign(seconds) / 2;

/** By their names in the address. */
const COLUMNS: Record<string, Column> = {
  name: {
    title: "Operation",
    cell: ({ recording, name }, { tabIndex }) => (
      <>
        <a href={linkTo("label", { recordings: recording })} tabIndex={tabIndex} title={recording}>
          {name}
        </a>
        {recording.includes("/") && note(recording.slice(0, recording.lastIndexOf("/")))}
      </>
    ),
  },
  ribbon: {
    title: "Timeline",
    rank: (own) => rankOf(own.labelled + own.predicted, own),
    cell: ({ recording, name, ribbon, problem, opened }, row) => (
      <>
        {ribbon && ribbon.end > 0 && <RibbonLink {...{ recording, name, ribbon, ...row }} />}
        {problem ? <p class="unreadable">{problem}</p> : !ribbon?.end && muted(opened && ribbon ? "" : UNKNOWN)}
      </>
    ),
  },
  length: {
    title: "Length",
    rank: ({ duration }) => duration ?? -1,
    cell: ({ duration, problem }) => (duration === null ? muted(problem ? "–" : UNKNOWN) : formatClock(duration)),
  },
  privacy: {
    title: "Privacy",
    rank: ({ privacy }) => ["unchecked", "waiting", "checked"].indexOf(privacy.state),
    cell: ({ recording, privacy }, { tabIndex }) => (
      <>
        <a href={linkTo("exclude", { recordings: recording })} tabIndex={tabIndex}>
          {privacy.state === "checked" && yes("Checked")}
          {privacy.state === "waiting" && `${privacy.suggestions} to decide`}
          {privacy.state === "unchecked" && muted("Unchecked")}
        </a>
        {privacy.state === "checked" && note(privacy.by)}
      </>
    ),
  },
  indexed: {
    title: "Indexed",
    rank: ({ indexed }) => indexed ?? -1,
    cell: ({ indexed, opened }) => {
      if (indexed === null) return muted(opened ? "Unknown" : UNKNOWN);
      return indexed === 0 ? muted("No") : indexed === 1 ? yes("Yes") : shareText(indexed);
    },
  },
  labelled: {
    title: "Labelled",
    rank: (own) => rankOf(own.labelled, own),
    cell: (own) => (
      <>
        <span>
          {amount(own.labelled, own)}
          {own.ribbon?.disputes[0] && <span class="unreadable"> · disputed</span>}
        </span>
        {own.authors.length > 0 && note(own.authors.join(", "))}
      </>
    ),
  },
  predicted: {
    title: "Predicted",
    rank: (own) => rankOf(own.predicted, own),
    cell: (own) => (
      <>
        {amount(own.predicted, own)}
        {own.predicted > 0 && note("to confirm")}
      </>
    ),
  },
};

function sorted(operations: readonly Operation[], { rank = () => 0 }: Column, isDown: boolean): Operation[] {
  const byName = operations.toSorted((a, b) => NATURAL.compare(a.name, b.name));
  const rising = byName.sort((a, b) => rank(a) - rank(b));
  return isDown ? rising.reverse() : rising;
}

/** `sort` in the address is a column's name, after a minus sign where the greatest come first. */
export function OperationTable({ operations, task }: { operations: Operation[]; task: Task | undefined }): VNode {
  const [sort, setSort] = useParam("sort", "name");
  const isDown = sort.startsWith("-");
  const by = Object.keys(COLUMNS).find((name) => name === sort.slice(+isDown)) ?? "name";
  const shown = useMemo(() => sorted(operations, COLUMNS[by]!, isDown), [operations, sort]);
  const { scroller, track, rows } = useVirtual({ count: shown.length, size: ROW_PIXELS });
  const columns = Object.entries(COLUMNS);
  return (
    <div class="operations" role="table" aria-label="Operations" aria-rowcount={shown.length + 1}>
      <div role="row" aria-rowindex={1} class="heads">
        {columns.map(([name, { title }]) => (
          <div role="columnheader" aria-sort={name === by ? (isDown ? "descending" : "ascending") : undefined}>
            <button type="button" class="quiet" onClick={() => setSort(name === by && !isDown ? `-${name}` : name)}>
              {title}
              <span aria-hidden="true">{name === by && (isDown ? " ↓" : " ↑")}</span>
            </button>
          </div>
        ))}
      </div>
      <div ref={scroller} role="rowgroup">
        <div {...track}>
          {rows.map(({ index, tabIndex, props }) => (
            <div key={index} role="row" aria-rowindex={index + 2} {...props}>
              {columns.map(([name, { cell }]) => (
                <div role={name === "name" ? "rowheader" : "cell"}>{cell(shown[index]!, { tabIndex, task })}</div>
              ))}
            </div>
          ))}
        </div>
      </div>
    </div>
  );
}
