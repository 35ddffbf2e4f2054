import type { VNode } from "preact";
import type { Mark, Task } from "../../src/labels/schemas.js";
import { lookOf } from "../looks.js";
import { laneStyle, type TimeWindow } from "../player/lanes.js";
import { spanText } from "../time.js";
import { nameOf } from "./commands.js";

const NAMED_PIXELS = 36;

export function lookIn({ classes }: Task, label: string | null): string {
  return label !== null && classes.includes(label) ? lookOf(classes.indexOf(label)) : "var(--line)";
}

export const Swatch = ({ task, label }: { task: Task; label: string | null }): VNode => (
  <i class="swatch" style={{ background: lookIn(task, label) }} />
);

/** A prediction ends in a question mark. */
export const captionOf = (mark: Mark, multiLabel = false): string =>
  `${mark.source === "confirmed" ? "✓ " : ""}${nameOf(mark, multiLabel)}${mark.source === "predicted" ? "?" : ""}`;

interface Props {
  mark: Mark;
  task: Task;
  shown: TimeWindow;
  row: number;
  class?: string;
}

export function Segment({ mark, task, shown, row, class: name = "" }: Props): VNode {
  const seconds = Math.min(mark.to, shown.to) - Math.max(mark.from, shown.from);
  const isNamed = (seconds * shown.pixels) / (shown.to - shown.from) >= NAMED_PIXELS;
  const caption = captionOf(mark, task.multiLabel);
  const style = { ...laneStyle(mark, shown), top: `calc(${row} * var(--row))`, background: lookIn(task, mark.label) };
  return (
    <span class={`segment ${mark.source} ${name}`} style={style} title={`${caption} ${spanText(mark)}`}>
      {isNamed && <b>{caption}</b>}
    </span>
  );
}
