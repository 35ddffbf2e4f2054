// What can be done to a segment. Each says why, if it cannot.
import { formatClock } from "@surgkit/base";
import { isLapsed, unsoughtIn } from "../../src/labels/agree.js";
import { marksWithin } from "../../src/labels/apply.js";
import type { Mark } from "../../src/labels/schemas.js";
import type { Span } from "../../src/schemas.js";
import { spanText } from "../time.js";
import { isSameTrack, type Editor, type Selection } from "./editor.js";
import { holds, isLasting, labelled, moved, NEAR, neighboursOf, overlaps, replace, roomFor } from "./marks.js";
import { paint, painted } from "./marks.js";
import { frameEnd } from "./pens.js";

export const nameOf = ({ label }: Pick<Mark, "label">, multiLabel = false): string =>
  label ?? (multiLabel ? "Watched" : "None");

/** The selected one, or else the one at the playhead. */
function target(editor: Editor, isAtPlayhead = false): Mark | undefined {
  editor.marker.flush();
  const { selection, marks, time, rules } = editor;
  if (selection && !editor.isMine(selection.track)) {
    const remedy = selection.track.kind === "model" ? "Confirm this prediction first" : "Copy it to your labels first";
    editor.refuse(`Only your own segments can be changed. ${remedy}.`);
    return undefined;
  }
  if (selection && (!isAtPlayhead || holds(selection.mark, time))) return selection.mark;
  const here = marks.filter((mark) => holds(mark, time) && (mark.label !== null || !rules.multiLabel));
  if (here.length !== 1) editor.refuse(`Select one of your segments${isAtPlayhead ? " at the playhead" : ""} first.`);
  return here.length === 1 ? here[0] : undefined;
}

function change(editor: Editor, what: string, before: Mark[], after: Mark[]): void {
  editor.edit(what, (marks) => replace(marks, before, after));
  editor.select(after[0]);
}

export function split(editor: Editor): void {
  const mark = target(editor, true);
  if (!mark) return;
  const { time, rules } = editor;
  const halves = [
    { ...mark, from: time },
    { ...mark, to: time },
  ];
  if (!halves.every(isLasting)) {
    editor.refuse("Move the playhead inside the segment first.");
    return;
  }
  change(editor, `Split ${nameOf(mark, rules.multiLabel)} at ${formatClock(time, 1)}`, [mark], halves);
}

export function merge(editor: Editor): void {
  const mark = target(editor);
  if (!mark) return;
  const [, next] = neighboursOf(editor.marks, mark, editor.rules);
  if (!next) {
    editor.refuse("There is no later segment to merge it with.");
    return;
  }
  const whole = labelled({ ...mark, to: next.to }, mark.label);
  change(editor, `Merged ${spanText(whole)} as ${nameOf(mark, editor.rules.multiLabel)}`, [mark, next], [whole]);
}

export function remove(editor: Editor): void {
  const mark = target(editor);
  if (mark) change(editor, `Deleted ${nameOf(mark, editor.rules.multiLabel)}, ${spanText(mark)}`, [mark], []);
}

export function relabel(editor: Editor, label: string): void {
  const mark = target(editor);
  if (!mark) return;
  const { rules } = editor;
  const other = labelled(mark, label);
  editor.edit(`Changed ${spanText(mark)} from ${nameOf(mark, rules.multiLabel)} to ${label}`, (marks) =>
    rules.multiLabel ? paint(replace(marks, [mark], []), other, rules) : replace(marks, [mark], [other]),
  );
  editor.select(other);
}

/** Whether it could. */
export function place(editor: Editor, endsOf: (mark: Mark) => Span): boolean {
  const mark = target(editor);
  if (!mark) return false;
  const { marks, rules } = editor;
  const span = endsOf(mark);
  const room = roomFor(marks, mark, rules);
  if (!isLasting(span)) editor.refuse("A segment must end after it starts.");
  else if (span.from < room.from - NEAR || span.to > room.to + NEAR) {
    editor.refuse(
      `It must stay within ${spanText(room)}. To go further, first merge or delete any segment in the way.`,
    );
  } else {
    const { before, after } = moved(marks, mark, span, rules);
    change(editor, `Moved ${nameOf(mark, rules.multiLabel)} to ${spanText(span)}`, before, after);
    return true;
  }
  return false;
}

export const startHere = (editor: Editor): boolean => place(editor, ({ to }) => ({ from: editor.time, to }));

export function endHere(editor: Editor): boolean {
  const { time, rules } = editor;
  return place(editor, ({ from }) => ({ from, to: frameEnd(time, rules) === rules.duration ? rules.duration : time }));
}

export const moveHere = (editor: Editor): boolean =>
  place(editor, ({ from, to }) => ({ from: editor.time, to: Number((editor.time + to - from).toFixed(3)) }));

export function draw(editor: Editor, span: Span, label: string): void {
  const mark = labelled(span, label);
  editor.edit(`Drew ${label}, ${spanText(span)}`, (marks) => paint(marks, mark, editor.rules));
  editor.select(mark);
}

/** For time that was looked through by jumping. */
export function declareWatched(editor: Editor, { from, to }: Span): void {
  const span = { from, to };
  editor.edit(`Marked ${spanText(span)} as watched`, (marks) => paint(marks, labelled(span, null), editor.rules));
}

/** The classes that were not looked for in some of the person's watched time. */
export const unsoughtBy = ({ marks, rules }: Editor): string[] => [
  ...new Set(marks.flatMap((mark) => unsoughtIn(mark, rules))),
];

export function declareSought(editor: Editor): void {
  const { rules } = editor;
  const renewed = (marks: readonly Mark[]): Mark[] =>
    marks.filter((mark) => isLapsed(mark, rules)).map((mark) => ({ ...mark, sought: rules.classes }));
  editor.edit(`Looked for ${unsoughtBy(editor).join(", ")}`, (marks) => painted(marks, renewed(marks), rules));
}

/** Somebody else's segment, with the watched time that goes with it. */
export function copy(editor: Editor, { track, mark }: Selection): void {
  const { rules } = editor;
  const isWatched = rules.multiLabel && marksWithin(track.marks, [mark]).some(({ label }) => label === null);
  const copied = isWatched ? marksWithin(track.marks, [mark]) : [mark];
  editor.edit(`Copied ${spanText(mark)} from ${track.author}`, (marks) =>
    copied.reduce((all, own) => paint(all, labelled(own, own.label), rules), marks),
  );
  editor.select(mark);
}

/** Through the track that the list shows. */
export function step(editor: Editor, way: 1 | -1): void {
  const { selection, time } = editor;
  const track = listedTrack(editor);
  const { marks } = track;
  const isNear =
    selection && (holds(selection.mark, time) || overlaps(selection.mark, { from: time - 1, to: time + 1 }));
  const first = way > 0 ? marks.find(({ to }) => to > time + NEAR) : marks.findLast(({ from }) => from <= time + NEAR);
  const next = isNear ? marks[marks.indexOf(selection.mark) + way] : first;
  if (!next) {
    editor.say(`There is no ${way > 0 ? "later" : "earlier"} segment.`);
    return;
  }
  editor.question = undefined;
  editor.select(next, track);
  editor.goTo(next);
  editor.say(`${nameOf(next, editor.rules.multiLabel)}, ${spanText(next)}.`);
}

/** The last in which something was selected, or else the first that has any. */
export function listedTrack(editor: Editor): Selection["track"] {
  const tracks = editor.tracksOf(editor.task.name);
  const used = tracks.filter(({ marks }) => marks.length > 0);
  return used.find((track) => editor.listed && isSameTrack(track, editor.listed)) ?? used[0] ?? tracks[0]!;
}
