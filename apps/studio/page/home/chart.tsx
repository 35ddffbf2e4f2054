// A chart whose dots lead to their moments, by pointer, by finger or by keys.
import { formatClock } from "@surgkit/base";
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Dot, Drawing } from "./plots.js";
import { linkToMoment } from "./ribbon.js";

/** How near a pointer must come to a dot. */
const REACH_PIXELS = 20;

type Mark = [element: Element, dot: Dot];

function describe({ name, label, seconds, predicted, unusual, date, recording }: Dot): string {
  const notes = [predicted && "predicted", unusual && "unusual", date, !recording && "no recording here"];
  return [`${name}: ${label ?? "whole operation"}`, formatClock(seconds), ...notes.filter(Boolean)].join(", ");
}

function nearest(marks: readonly Mark[], { clientX, clientY }: MouseEvent): Mark | undefined {
  let found: Mark | undefined;
  let least = REACH_PIXELS;
  for (const mark of marks) {
    const { x, y, width, height } = mark[0].getBoundingClientRect();
    const distance = Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
    if (distance < least) [found, least] = [mark, distance];
  }
  return found;
}

function moved(marks: readonly Mark[], from: Mark | undefined, key: string, rows: string[] = []): Mark | undefined {
  if (!/^(Arrow|Home$|End$)/.test(key)) return undefined;
  if (!from) return marks[0];
  const step = { ArrowUp: -1, ArrowDown: 1 }[key];
  const row = step ? rows[rows.indexOf(from[1].row) + step] : from[1].row;
  const own = marks.filter(([, dot]) => dot.row === row);
  if (step) return own.find(([, { name }]) => name === from[1].name) ?? own[0] ?? from;
  const place = own.indexOf(from);
  return own[{ ArrowLeft: place - 1, ArrowRight: place + 1, Home: 0 }[key] ?? own.length - 1] ?? from;
}

function open(mark: Mark | undefined): void {
  if (mark?.[1].recording) location.hash = linkToMoment(mark[1].recording, mark[1].at);
}

export function Chart({ title, dots, rows }: Drawing & { title: string }): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  const [marks, setMarks] = useState<Mark[]>([]);
  // It outlasts a new drawing, whose elements are others.
  const [last, choose] = useState<Mark>();
  const chosen = last && marks.find(([, { name, row }]) => name === last[1].name && row === last[1].row);
  useEffect(() => {
    const observer = new ResizeObserver(() => setWidth(frame.current?.clientWidth ?? 0));
    observer.observe(frame.current!);
    return () => observer.disconnect();
  }, []);
  useEffect(() => {
    if (width === 0) return;
    void import("./plots.js").then(({ draw }) => {
      const drawn = draw({ dots, rows }, width);
      frame.current?.replaceChildren(drawn.svg);
      setMarks([...drawn.marks]);
    });
  }, [dots, width]);
  useEffect(() => {
    // Its other dots show whether an operation is slow throughout.
    const own = marks.filter(([, { name }]) => name === chosen?.[1].name);
    for (const mark of own) mark[0].setAttribute("class", mark === chosen ? "chosen" : "related");
    return () => own.forEach(([element]) => element.removeAttribute("class"));
  }, [chosen]);

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === "Enter") open(chosen);
    const next = event.altKey ? undefined : moved(marks, chosen, event.key, rows);
    if (!next) return;
    event.preventDefault();
    choose(next);
  }

  return (
    <section class="card chart">
      <h3>{title}</h3>
      <div
        ref={frame}
        class={chosen?.[1].recording ? "leads" : undefined}
        role="application"
        aria-label={`${title}. The arrows choose an operation, and Enter opens it.`}
        tabIndex={0}
        onKeyDown={onKeyDown}
        onPointerMove={(event) => choose(nearest(marks, event))}
        onPointerLeave={({ pointerType }) => pointerType === "mouse" && choose(undefined)}
        onClick={(event) => open(nearest(marks, event))}
      />
      <p aria-live="polite">
        {chosen ? (
          describe(chosen[1])
        ) : (
          <span class="muted">
            Each mark is an operation: click it to watch.{" "}
            {rows && "The line is the median, and the box the middle half. "}
            {dots.some(({ unusual }) => unusual) && "Triangles are unusual."}
          </span>
        )}
      </p>
    </section>
  );
}
