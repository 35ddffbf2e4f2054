// What a pointer takes hold of in a lane, and what dragging it does.
import type { Change, Mark } from "../../src/labels/schemas.js";
import type { Span } from "../../src/schemas.js";
import { labelled, moved, roomFor, toMillisecond, type Rules } from "./marks.js";

export interface Grip {
  /** Absent on empty time. */
  mark?: Mark;
  part: "from" | "to" | "whole";
  time: number;
}

export type Preview = Pick<Change, "before" | "after">;

const clamp = (time: number, least: number, most: number): number => Math.min(Math.max(time, least), most);

/** `reach` is how many seconds a pointer may be from an end. A thin mark keeps a middle. */
export function gripAt(row: readonly Mark[], time: number, reach: number): Grip {
  const distance = ({ from, to }: Span): number => Math.max(from - time, time - to, 0);
  const mark = row.filter((own) => distance(own) <= reach).sort((a, b) => distance(a) - distance(b))[0];
  if (!mark) return { part: "whole", time };
  const edge = Math.min(reach, (mark.to - mark.from) / 3);
  return { mark, time, part: time < mark.from + edge ? "from" : time > mark.to - edge ? "to" : "whole" };
}

export interface Dragging {
  marks: readonly Mark[];
  rules: Rules;
  playhead: number;
  /** How many seconds from the playhead an end is drawn to it. */
  reach: number;
  /** The class that is drawn on empty time. */
  brush: string;
}

/** With the pointer at `time`. The first of `after` is the mark that is held. */
export function dragged(grip: Grip, time: number, { marks, rules, playhead, reach, brush }: Dragging): Preview {
  const { frame, duration } = rules;
  const isDrawn = (own: number): boolean => Math.abs(own - playhead) <= reach;
  const snap = (own: number): number =>
    isDrawn(own) ? playhead : clamp(toMillisecond(Math.round(own / frame) * frame), 0, duration);
  const { mark, part } = grip;
  if (!mark) {
    const ends = [snap(grip.time), snap(time)];
    return { before: [], after: [labelled({ from: Math.min(...ends), to: Math.max(...ends) }, brush)] };
  }
  const room = roomFor(marks, mark, rules);
  const by = time - grip.time;
  const length = mark.to - mark.from;
  const least = Math.min(frame, length);
  let { from, to } = mark;
  if (part === "from") from = clamp(snap(from + by), room.from, toMillisecond(to - least));
  else if (part === "to") to = clamp(snap(to + by), toMillisecond(from + least), room.to);
  else {
    from = clamp(isDrawn(to + by) ? playhead - length : snap(from + by), room.from, room.to - length);
    to = Math.min(Number((from + length).toFixed(3)), room.to);
    from = Math.max(Number(from.toFixed(3)), room.from);
  }
  return moved(marks, mark, { from, to }, rules);
}
