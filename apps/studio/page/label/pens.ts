// Marking by key. A class that is switched on is a pen: its mark is already in the track, and grows from its end as the
// video plays there. So the track only ever holds what was seen, or what a later key has closed.
import { secondsIn, without } from "@surgkit/timeline/spans";
import type { Mark } from "../../src/labels/schemas.js";
import type { Span } from "../../src/schemas.js";
import { erase, holds, isLasting, labelled, NEAR, paint, rivalsOf, toMillisecond, type Rules } from "./marks.js";

export interface Pen {
  /** Null for the pen that marks time as watched. */
  label: string | null;
  /** Where its mark ends. */
  at: number;
}

export interface Marking {
  marks: readonly Mark[];
  pens: readonly Pen[];
}

/** Of the footage between two times that is not excluded. */
export const secondsBetween = (from: number, to: number, { hidden }: Rules): number =>
  to > from ? secondsIn(without([{ from, to }], hidden)) : 0;

/** The end of the frame at `time`. */
export function frameEnd(time: number, { frame, duration }: Rules): number {
  return time + 1.5 * frame >= duration ? duration : toMillisecond(time + frame);
}

/** A pen stops at the next mark, which is why marking never wipes out what follows. */
export function limitOf(marks: readonly Mark[], { label, at }: Pen, rules: Rules): number {
  const next = label === null ? undefined : rivalsOf(marks, label, rules).find(({ to }) => to > at + NEAR);
  return next?.from ?? rules.duration;
}

/** Those that have room to go on, and whose mark still ends where they left it. */
export const livePens = ({ marks, pens }: Marking, rules: Rules): Pen[] =>
  pens.filter(
    (pen) =>
      limitOf(marks, pen, rules) > pen.at + NEAR &&
      (pen.label === null || marks.some(({ label, to }) => label === pen.label && Math.abs(to - pen.at) <= NEAR)),
  );

function advance({ marks, pens }: Marking, goalOf: (pen: Pen) => number, rules: Rules): Marking {
  let drawn = marks;
  const advanced = pens.map((pen) => {
    const span = { from: pen.at, to: goalOf(pen) };
    const pieces = isLasting(span) ? without([span], rules.hidden).filter(isLasting) : [];
    for (const piece of pieces) drawn = paint(drawn, labelled(piece, pen.label), rules);
    return { ...pen, at: pieces.at(-1)?.to ?? pen.at };
  });
  return { marks: drawn, pens: advanced };
}

export const isReached = (pen: Pen, seen: Span, rules: Rules): boolean =>
  secondsBetween(pen.at, seen.from, rules) <= rules.frame;

/** After a stretch has been played without a break. A pen that it did not pass stays where it is. */
export function grow(marking: Marking, seen: Span, rules: Rules): Marking {
  const goalOf = (pen: Pen): number =>
    isReached(pen, seen, rules) ? Math.min(seen.to, limitOf(marking.marks, pen, rules)) : pen.at;
  return advance(marking, goalOf, rules);
}

/** Whether a key at `time` would fill the stretch up to there. Skipped time never counts as watched. */
export const wouldFill = (marks: readonly Mark[], pen: Pen, time: number, rules: Rules): boolean =>
  pen.label !== null && pen.at < time && time <= limitOf(marks, pen, rules) + NEAR;

export const fill = (marking: Marking, time: number, rules: Rules): Marking =>
  advance(marking, (pen) => (wouldFill(marking.marks, pen, time, rules) ? time : pen.at), rules);

/** Up to the end of the segment that is there, or else for one frame. */
function startPhase({ marks, pens }: Marking, label: string, time: number, rules: Rules): Marking {
  const here = marks.find((mark) => holds(mark, time));
  const to = here?.to ?? Math.min(frameEnd(time, rules), limitOf(marks, { label, at: time }, rules));
  const drawn = here?.label === label ? marks : paint(marks, labelled({ from: time, to }, label), rules);
  const started = livePens({ marks: drawn, pens: [{ label, at: to }] }, rules);
  // A correction further back leaves the phase that is being marked open.
  return { marks: drawn, pens: started.length > 0 ? started : pens.filter(({ at }) => at > to) };
}

export const watchFrom = ({ marks, pens }: Marking, time: number): Marking => ({
  marks,
  pens: [...pens.filter(({ label }) => label !== null), { label: null, at: time }],
});

export const isOn = ({ marks, pens }: Marking, label: string, time: number, rules: Rules): boolean =>
  marks.some((mark) => mark.label === label && holds(mark, time)) ||
  pens.some((pen) => pen.label === label && pen.at <= time + NEAR && time < limitOf(marks, pen, rules));

function switchClass(marking: Marking, label: string, time: number, rules: Rules): Marking {
  const { marks } = marking;
  const rivals = rivalsOf(marks, label, rules);
  const here = rivals.find((mark) => holds(mark, time));
  const others = marking.pens.filter((pen) => pen.label !== label);
  if (here) {
    const pens = marking.pens.filter((pen) => pen.label !== label || pen.at > here.to + NEAR);
    return { marks: erase(marks, [{ from: time, to: here.to }], [here]), pens };
  }
  if (isOn(marking, label, time, rules)) return { marks, pens: others };
  const to = Math.min(frameEnd(time, rules), limitOf(marks, { label, at: time }, rules));
  return { marks: paint(marks, labelled({ from: time, to }, label), rules), pens: [...others, { label, at: to }] };
}

/** What a class's key does at `time`. */
export function press(marking: Marking, label: string, time: number, rules: Rules): Marking {
  const filled = fill(marking, time, rules);
  return rules.multiLabel
    ? watchFrom(switchClass(filled, label, time, rules), time)
    : startPhase(filled, label, time, rules);
}

/** Closes every pen at `time`: one that is behind is filled up to there, and one that has overshot is cut back. */
export function endAt(marking: Marking, time: number, rules: Rules): Marking {
  const end = frameEnd(time, rules) === rules.duration ? rules.duration : time;
  const { marks, pens } = fill(marking, end, rules);
  const overshot = marks.filter(
    (mark) =>
      mark.from < end &&
      holds(mark, end) &&
      pens.some(({ label, at }) => label !== null && label === mark.label && Math.abs(at - mark.to) <= NEAR),
  );
  return { marks: erase(marks, [{ from: end, to: Infinity }], overshot), pens: [] };
}
