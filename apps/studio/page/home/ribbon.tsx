import { formatClock } from "@surgkit/base";
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Task } from "../../src/labels/schemas.js";
import type { Ribbon } from "../../src/overview/schemas.js";
import type { Span } from "../../src/schemas.js";
import { lookOf } from "../looks.js";
import { linkTo } from "../route.js";

/** Rounded up, so that the start of a phase is not the last frame of the one before. */
export const linkToMoment = (recording: string, seconds: number): string =>
  linkTo("label", { recordings: recording, t: Math.ceil(1000 * seconds) / 1000 });

type Stretch = Span & { text: string; class?: string; style?: Record<string, string> };

function stretchesOf({ marks, disputes, excluded }: Ribbon, task: Task | undefined): Stretch[] {
  const labelled = marks.map(({ from, to, label, predicted }): Stretch => {
    const index = task!.classes.indexOf(label);
    const height = 100 / task!.classes.length;
    const lane = task!.multiLabel && { top: `${index * height}%`, height: `${height}%` };
    return {
      ...{ from, to, text: predicted ? `${label} (predicted)` : label, class: predicted && "by-model" },
      style: { background: lookOf(index), ...lane },
    };
  });
  return [
    ...labelled,
    ...disputes.map((span) => ({ ...span, text: "Disputed", class: "in-dispute" })),
    ...excluded.map((span) => ({ ...span, text: "Hidden", class: "left-out" })),
  ].sort((a, b) => a.from - b.from);
}

interface Props {
  recording: string;
  name: string;
  ribbon: Ribbon;
  task: Task | undefined;
  tabIndex: number;
}

/** A link to the moment that is pointed at, or to the stretch that the arrows left and right have chosen. */
export function RibbonLink({ recording, name, ribbon, task, tabIndex }: Props): VNode {
  const stretches = useMemo(() => stretchesOf(ribbon, task), [ribbon, task]);
  const [chosen, choose] = useState<{ time: number; index: number }>();
  const share = (seconds: number): string => `${(100 * seconds) / ribbon.end}%`;
  const under = chosen && stretches[chosen.index];
  const caption = chosen && `${formatClock(chosen.time)} ${under?.text ?? "Not labelled"}`;

  function pointedAt({ currentTarget, clientX, clientY }: MouseEvent): { time: number; index: number } {
    const { left, width, top, height } = (currentTarget as Element).getBoundingClientRect();
    const time = Math.floor(10 * ribbon.end * Math.min(Math.max((clientX - left) / width, 0), 0.999)) / 10;
    const lane = task?.multiLabel && task.classes[Math.floor(((clientY - top) / height) * task.classes.length)];
    const here = stretches.filter(({ from, to }) => from <= time && time < to);
    return { time, index: stretches.indexOf(here.find(({ text }) => lane && text.startsWith(lane)) ?? here.at(-1)!) };
  }

  function onKeyDown(event: KeyboardEvent): void {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step || event.altKey || stretches.length === 0) return;
    event.preventDefault();
    const index = Math.min(Math.max((chosen?.index ?? -1) + step, 0), stretches.length - 1);
    choose({ time: stretches[index]!.from, index });
  }

  return (
    <>
      <a
        class={task?.multiLabel ? "ribbon several" : "ribbon"}
        href={linkToMoment(recording, chosen?.time ?? 0)}
        aria-label={`Timeline of ${name}`}
        aria-describedby="ribbon-keys"
        draggable={false}
        tabIndex={tabIndex}
        onKeyDown={onKeyDown}
        onPointerMove={(event) => choose(pointedAt(event))}
        onPointerLeave={() => choose(undefined)}
        onBlur={() => choose(undefined)}
        onClick={(event) => {
          // A finger points at nothing before it taps. Enter is a click that has no count.
          if (event.detail > 0) event.currentTarget.href = linkToMoment(recording, pointedAt(event).time);
        }}
      >
        {stretches.map(({ from, to, class: look, style }) => (
          <i class={look} style={{ left: share(from), width: share(to - from), ...style }} />
        ))}
        {chosen && <b style={{ left: share(chosen.time) }} />}
      </a>
      <small class="ribbon-caption" aria-live="polite">
        {caption}
      </small>
    </>
  );
}

export function Legend({ task }: { task: Task | undefined }): VNode {
  const entry = (text: string, look?: string, background?: string): VNode => (
    <li>
      <span class="ribbon">
        <i class={look} style={{ background }} />
      </span>
      {text}
    </li>
  );
  return (
    <ul class="ribbon-legend" aria-label="Legend" tabIndex={0}>
      {task?.classes.map((name, index) => entry(name, undefined, lookOf(index)))}
      {entry("Predicted", "by-model", "var(--muted)")}
      {entry("Disputed", "in-dispute")}
      {entry("Hidden", "left-out")}
    </ul>
  );
}
