// Edits of one track. Each gives a new list in order, in which a mark that it left alone is the same object.
import { outside, unite } from "@surgkit/timeline/spans";
import { inOrder, kindOf, marksWithin } from "../../src/labels/apply.js";
import type { Change, Mark, Task } from "../../src/labels/schemas.js";
import type { Span } from "../../src/schemas.js";

/** Times are kept to the millisecond, so two that were rounded apart may differ by this much. */
export const NEAR = 1.5e-3;

export interface Rules extends Pick<Task, "multiLabel" | "classes"> {
  /** A frame's length, and so the shortest mark. */
  frame: number;
  duration: number;
  hidden: readonly Span[];
}

/** Down, so that it still names its frame. The addend absorbs binary error. */
export const toMillisecond = (time: number): number => Math.floor(time * 1000 + 1e-4) / 1000;
export const holds = ({ from, to }: Span, time: number): boolean => from <= time + NEAR && time + NEAR < to;
export const overlaps = (a: Span, b: Span): boolean => a.from < b.to - NEAR && b.from < a.to - NEAR;
export const touches = (a: Span, b: Span): boolean => Math.abs(a.to - b.from) <= NEAR;
export const isLasting = ({ from, to }: Span): boolean => to - from > NEAR;

/** The marks that one of this class may not overlap. */
export const rivalsOf = (marks: readonly Mark[], label: string | null, { multiLabel }: Rules): readonly Mark[] =>
  multiLabel ? marks.filter((mark) => mark.label === label) : marks;

export const replace = (marks: readonly Mark[], before: readonly Mark[], after: readonly Mark[]): Mark[] => {
  const gone = new Set(before);
  return inOrder([...marks.filter((mark) => !gone.has(mark)), ...after]);
};

/** Takes the spans out of `among`, which are some of the marks. */
export function erase(marks: readonly Mark[], spans: readonly Span[], among = marks): Mark[] {
  const holes = unite(spans);
  const cut = among.filter((mark) => holes.some(({ from, to }) => from < mark.to && mark.from < to));
  return replace(marks, cut, marksWithin(cut, outside(holes)).filter(isLasting));
}

/** Over whatever it may not overlap, and as one with the like marks that it touches. */
export function paint(marks: readonly Mark[], given: Mark, rules: Rules): Mark[] {
  const mark = rules.multiLabel && given.label === null ? { ...given, sought: given.sought ?? rules.classes } : given;
  const alike = marks.filter(
    (own) => own.from <= mark.to + NEAR && mark.from <= own.to + NEAR && kindOf(own) === kindOf(mark),
  );
  const from = Math.min(mark.from, ...alike.map((own) => own.from));
  const to = Math.max(mark.to, ...alike.map((own) => own.to));
  const whole = { ...mark, from, to };
  return replace(erase(marks, [whole], rivalsOf(marks, mark.label, rules)), [], [whole]);
}

export const painted = (marks: readonly Mark[], more: readonly Mark[], rules: Rules): readonly Mark[] =>
  more.reduce((all, mark) => paint(all, mark, rules), marks);

/** Where the span is a mark of watched time, it still tells only of the classes that were looked for. */
export const labelled = ({ from, to, sought }: Span & Pick<Mark, "sought">, label: string | null): Mark => ({
  from,
  to,
  label,
  source: "labelled",
  ...(sought && label === null && { sought }),
});

export function neighboursOf(marks: readonly Mark[], mark: Mark, rules: Rules): [Mark | undefined, Mark | undefined] {
  const rivals = rivalsOf(marks, mark.label, rules);
  const index = rivals.indexOf(mark);
  return [rivals[index - 1], rivals[index + 1]];
}

/** How far a mark's ends may go, so that each neighbour keeps a frame. */
export function roomFor(marks: readonly Mark[], mark: Mark, rules: Rules): Span {
  const [last, next] = neighboursOf(marks, mark, rules);
  return {
    from: last ? Math.min(toMillisecond(last.from + rules.frame), mark.from) : 0,
    to: Math.max(next ? toMillisecond(next.to - rules.frame) : rules.duration, mark.to),
  };
}

/** Gives a mark other ends, within its room. A neighbour that it touches follows, and one that it reaches gives way. */
export function moved(
  marks: readonly Mark[],
  mark: Mark,
  { from, to }: Span,
  rules: Rules,
): Pick<Change, "before" | "after"> {
  const [last, next] = neighboursOf(marks, mark, rules);
  const pairs: [Mark, Mark][] = [[mark, { ...mark, from, to }]];
  if (last && from !== mark.from && (touches(last, mark) || from < last.to)) pairs.push([last, { ...last, to: from }]);
  if (next && to !== mark.to && (touches(mark, next) || to > next.from)) pairs.push([next, { ...next, from: to }]);
  return { before: pairs.map(([before]) => before), after: pairs.map(([, after]) => after) };
}

export const isEmpty = ({ before, after }: Change): boolean => before.length + after.length === 0;
