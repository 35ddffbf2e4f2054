// What an edit does to a track. The page bundles this, to draw an edit just as the server will keep it.
import { differences, outside, within } from "@surgkit/timeline/spans";
import type { Change, Mark } from "./schemas.js";

type Spans = Parameters<typeof outside>[0];

/** Equal for marks that say the same of their time. */
export const kindOf = ({ label, source, sought }: Mark): string => JSON.stringify([label, source, sought]);

const keyOf = (mark: Mark): string => `${mark.from} ${mark.to} ${kindOf(mark)}`;

/** The change from one list to another, without the marks that both have. */
export function changeOf(task: string, before: readonly Mark[], after: readonly Mark[]): Change {
  const only = (marks: readonly Mark[], others: readonly Mark[]): Mark[] => {
    const shared = new Set(others.map(keyOf));
    return marks.filter((mark) => !shared.has(keyOf(mark)));
  };
  return { task, before: only(before, after), after: only(after, before) };
}

/** With a class under another name. `to` may be that of one which was removed, and looking for that counts for nothing. */
export function renamed<Item extends Pick<Mark, "label" | "sought">>(item: Item, label: string, to: string): Item {
  if (item.label === label) return { ...item, label: to };
  if (!item.sought || label === to) return item;
  return { ...item, sought: item.sought.filter((own) => own !== to).map((own) => (own === label ? to : own)) };
}

const byName = ({ label: a }: Mark, { label: b }: Mark): number => (a === b ? 0 : (a ?? "") < (b ?? "") ? -1 : 1);

/** By their start, and then by their class. */
export const inOrder = (marks: readonly Mark[]): Mark[] => marks.toSorted((a, b) => a.from - b.from || byName(a, b));

/** The parts of the marks that lie in `spans`. */
export function marksWithin(marks: readonly Mark[], spans: Spans): Mark[] {
  const items = marks.map((mark) => ({ span: mark, mark }));
  return within(items, spans).map(({ span: { from, to }, mark }) => ({ ...mark, from, to }));
}

/** In order, with each starting no earlier than the last one ends. */
function apart(marks: readonly Mark[]): Mark[] {
  const kept: Mark[] = [];
  for (const mark of inOrder(marks)) {
    const from = Math.max(mark.from, kept.at(-1)?.to ?? 0);
    if (mark.to > from) kept.push(from === mark.from ? mark : { ...mark, from });
  }
  return kept;
}

function changedTime(before: readonly Mark[], after: readonly Mark[]): Spans {
  const said = (marks: readonly Mark[]): Parameters<typeof differences>[0] =>
    marks.map((mark) => ({ span: mark, labels: [kindOf(mark)] }));
  return [...differences(said(before), said(after)), ...differences(said(after), said(before))];
}

/** Joins the pieces of what the author drew as one mark. */
function mended(pieces: readonly Mark[], drawn: readonly Mark[]): Mark[] {
  const marks: Mark[] = [];
  let next = 0;
  for (const piece of pieces) {
    while (next < drawn.length && drawn[next]!.to <= piece.from) next++;
    const last = marks.at(-1);
    const whole = drawn[next];
    const isCut = last?.to === piece.from && whole !== undefined && whole.from < piece.from;
    if (isCut && kindOf(last) === kindOf(piece)) marks[marks.length - 1] = { ...last, to: piece.to };
    else marks.push(piece);
  }
  return marks;
}

/** Among marks of which none may overlap another. */
function applyToLane(marks: readonly Mark[], before: readonly Mark[], after: readonly Mark[]): Mark[] {
  const seen = new Map(before.map((mark) => [mark.from, mark]));
  const rest = marks.filter((mark) => !seen.has(mark.from) || keyOf(seen.get(mark.from)!) !== keyOf(mark));
  const replaced = inOrder([...rest, ...after]);
  const isAsSeen = marks.length - rest.length === before.length;
  if (isAsSeen && replaced.every((mark, i) => i === 0 || replaced[i - 1]!.to <= mark.from)) return replaced;
  const changed = changedTime(before, after);
  return mended(inOrder([...marksWithin(marks, outside(changed)), ...marksWithin(after, changed)]), after);
}

/**
 * The track after a change. Where `before` is just what it holds, `after` takes its place exactly, so that swapping the
 * two undoes the change. Where somebody has changed the track meanwhile, only the time in which the two differ changes.
 * Marks never overlap, unless several classes may hold and theirs differ.
 */
export function applyChange(marks: readonly Mark[], change: Change, multiLabel: boolean): Mark[] {
  const laneOf = ({ label }: Mark): string | null => (multiLabel ? label : null);
  const lanes = new Set([...change.before, ...change.after].map(laneOf));
  const changed = [...lanes].flatMap((lane) => {
    const own = (all: readonly Mark[]): Mark[] => all.filter((mark) => laneOf(mark) === lane);
    return applyToLane(own(marks), apart(own(change.before)), apart(own(change.after)));
  });
  return inOrder([...marks.filter((mark) => !lanes.has(laneOf(mark))), ...changed]);
}
