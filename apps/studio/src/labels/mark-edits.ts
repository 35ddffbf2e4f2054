// Turns a person's changes of marks into the journal's steps.
import { formatClock } from "@surgkit/base";
import { groupBy } from "@surgkit/base/internal";
import { classKey } from "@surgkit/datasets";
import { outside } from "@surgkit/timeline/spans";
import type { Span } from "@surgkit/video";
import { invalid } from "../api-error.js";
import { applyChange, changeOf, inOrder, kindOf, marksWithin } from "./apply.js";
import type { Step } from "./journal.js";
import { personKey } from "./person.js";
import type { Change, Mark, Task } from "./schemas.js";
import { define, noClass, noTask } from "./task-edits.js";
import type { Vocabulary } from "./vocabulary.js";

/** Whose marks, and of what. */
export interface Place {
  footage: string;
  recording: string;
  bytes: number;
  person: string;
}

const isAlike = (a: Mark, b: Mark): boolean => kindOf(a) === kindOf(b);

export function storedMarks({ ledger }: Vocabulary, task: Task, { footage, person }: Place): Mark[] {
  const stored = ledger.taskNamed(task.name);
  return (stored && ledger.footage.get(footage)?.tracks.get(stored)?.get(personKey(person))?.marks) ?? [];
}

export function markStep(
  place: Place,
  task: Task,
  before: readonly Mark[],
  after: readonly Mark[],
): Extract<Step, { do: "mark" }> {
  const { before: remove, after: add } = changeOf(task.name, before, after);
  return { do: "mark", ...place, task: task.name, remove, add };
}

/** Makes one mark again of those that were cut where excluded time starts or ends. */
function rejoined(marks: readonly Mark[], hidden: readonly Span[]): Mark[] {
  const cuts = new Set(hidden.flatMap(({ from, to }) => [from, to]));
  const joined: Mark[] = [];
  for (const mark of [...groupBy(marks, ({ label }) => label).values()].flat()) {
    const last = joined.at(-1);
    if (last?.to === mark.from && cuts.has(mark.from) && isAlike(last, mark))
      joined[joined.length - 1] = { ...last, to: mark.to };
    else joined.push(mark);
  }
  return inOrder(joined);
}

/** The author was not shown the marks in `hidden` time, so those change only if the edit says that it saw them. */
export function applyAround(marks: readonly Mark[], change: Change, multiLabel: boolean, hidden: Span[]): Mark[] {
  if (hidden.length === 0) return applyChange(marks, change, multiLabel);
  const concealed = marksWithin(marks, hidden);
  const changed = applyChange([...marksWithin(marks, outside(hidden)), ...concealed], change, multiLabel);
  const unseen = concealed.flatMap((mark) =>
    marksWithin([mark], outside(change.before.filter((own) => isAlike(own, mark)))),
  );
  return rejoined(applyChange(changed, { ...change, before: [], after: unseen }, multiLabel), hidden);
}

/** An edit may have waited in a browser while its task or class was renamed, or removed as unused. */
function underPresentNames(vocabulary: Vocabulary, change: Change): { task: Task; change: Change } {
  const stored = vocabulary.ledger.taskNamed(change.task);
  const task = vocabulary.task(change.task) ?? (stored && vocabulary.add(stored));
  if (!task) throw noTask(change.task);
  const present = (label: string): string => {
    const name = vocabulary.label(task, label) ?? stored?.names.get(classKey(label));
    if (name === undefined) throw noClass(task, label);
    if (!task.classes.includes(name)) task.classes.push(name);
    return name;
  };
  const spell = (label: string): string => vocabulary.label(task, label) ?? label;
  const respelt = ({ label, sought, ...rest }: Mark, name: typeof spell): Mark => ({
    ...rest,
    label: label && name(label),
    ...(sought && label === null && task.multiLabel && { sought: sought.map(spell) }),
  });
  const before = change.before.map((mark) => respelt(mark, spell));
  const after = change.after.map((mark) => respelt(mark, present));
  return { task, change: { task: task.name, before, after } };
}

function checkMark({ from, to, source }: Mark, duration: number): void {
  if (source === "predicted") throw invalid("A prediction cannot be saved as a label. Confirm it instead.");
  if (to < from) throw invalid(`The mark at ${formatClock(from)} ends before it starts.`);
  if (from > duration) throw invalid(`The mark at ${formatClock(from)} is past the end of the recording.`);
}

export function planMarks(
  vocabulary: Vocabulary,
  place: Place,
  changes: readonly Change[],
  { duration, hidden }: { duration: number; hidden: Span[] },
): Step[] {
  const tracks = new Map<Task, Mark[]>();
  for (const given of changes) {
    for (const mark of given.after) checkMark(mark, duration);
    const { task, change } = underPresentNames(vocabulary, given);
    const after = change.after.map((mark) => ({ ...mark, to: Math.min(mark.to, duration) }));
    const marks = tracks.get(task) ?? storedMarks(vocabulary, task, place);
    tracks.set(task, applyAround(marks, { ...change, after }, task.multiLabel, hidden));
  }
  return [...tracks].flatMap(([task, marks]) => [
    ...define(vocabulary, task),
    markStep(place, task, storedMarks(vocabulary, task, place), marks),
  ]);
}
