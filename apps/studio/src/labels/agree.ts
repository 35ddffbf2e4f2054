// What several people, and the files of labels, say between them of one task in one recording. The page bundles this.
import type { TrueSpan } from "@surgkit/timeline/format";
import { differences, flatten, intersect, outside, unite, within, without } from "@surgkit/timeline/spans";
import type { Span } from "@surgkit/video";
import { applyChange, inOrder, marksWithin } from "./apply.js";
import type { Mark, Task } from "./schemas.js";

export interface Agreed {
  /** On which people agree, or that one alone has marked. The files' labels fill the time of which no person has spoken. */
  marks: Mark[];
  disputes: Span[];
  /** Watched before the task had one of its classes. It is no label, and is not for a model to fill either. */
  lapsed?: Span[];
}

type Classes = Pick<Task, "multiLabel" | "classes">;

export const asSpans = (marks: readonly Mark[]): TrueSpan[] =>
  marks.map(({ from, to, label }) => ({ span: { from, to }, labels: label === null ? [] : [label] }));

const timeOf = (marks: readonly Mark[], label: string | null): Span[] =>
  unite(marks.filter((mark) => mark.label === label));

export const labelsAmong = (marks: readonly Pick<Mark, "label">[]): (string | null)[] => [
  ...new Set(marks.map(({ label }) => label)),
];

/** The classes that were added after this time was watched, and of which it therefore says nothing. */
export const unsoughtIn = ({ sought }: Mark, { classes }: Classes): string[] =>
  sought ? classes.filter((label) => !sought.includes(label)) : [];

export const isLapsed = (mark: Mark, task: Classes): boolean => unsoughtIn(mark, task).length > 0;

/** Where several classes may hold: the time in which the marks say that this one is absent. */
export function deniedIn(marks: readonly Mark[], label: string): Span[] {
  const watched = marks.filter((mark) => mark.label === null && (mark.sought?.includes(label) ?? true));
  return without(watched, timeOf(marks, label));
}

/**
 * The time of which the marks say everything, so that any other class is absent. Where several may hold, a mark says
 * nothing of the other classes, and only time that was watched for them all counts, or time in which each is marked.
 */
export function settledIn(marks: readonly Mark[], task: Classes): Span[] {
  if (!task.multiLabel) return unite(marks);
  const ofAll = task.classes.reduce<Span[]>(
    (common, label) => (common.length > 0 ? intersect(common, timeOf(marks, label)) : common),
    unite(marks),
  );
  return unite([...marks.filter((mark) => mark.label === null && !isLapsed(mark, task)), ...ofAll]);
}

/** Where one gives a class that the other denies. */
export function disputesBetween(
  a: readonly Mark[],
  b: readonly Mark[],
  { multiLabel }: Pick<Task, "multiLabel">,
): Span[] {
  if (!multiLabel) return intersect(differences(asSpans(a), asSpans(b)), b);
  const denied = (one: readonly Mark[], other: readonly Mark[]): Span[] =>
    labelsAmong(one).flatMap((label) => (label === null ? [] : intersect(timeOf(one, label), deniedIn(other, label))));
  return unite([...denied(a, b), ...denied(b, a)]);
}

/** `marks`, and those of `more` for the time that they leave free. */
function filled(marks: readonly Mark[], more: readonly Mark[], { name, multiLabel }: Task): Mark[] {
  if (marks.length === 0 || more.length === 0) return [...marks, ...more];
  const ofClass = (label: string | null): Mark[] =>
    marksWithin(
      more.filter((mark) => mark.label === label),
      outside(timeOf(marks, label)),
    );
  const after = multiLabel ? labelsAmong(more).flatMap(ofClass) : marksWithin(more, outside(marks));
  return applyChange(marks, { task: name, before: [], after }, multiLabel);
}

/** `marks`, and whatever of `more` they do not speak against. */
export const overlaid = (marks: readonly Mark[], more: readonly Mark[], task: Task): Mark[] =>
  filled(marks, marksWithin(more, outside(task.multiLabel ? timeOf(marks, null) : [])), task);

/** A person's marks correct a file's, and are never in dispute with them. */
export function agree(people: readonly (readonly Mark[])[], inFiles: readonly Mark[], task: Task): Agreed {
  const disputes = unite(people.flatMap((a, i) => people.slice(i + 1).flatMap((b) => disputesBetween(a, b, task))));
  const lapsed = unite(people.flatMap((own) => own.filter((mark) => isLapsed(mark, task))));
  const standing = people.map((own) => own.filter((mark) => !isLapsed(mark, task)));
  const together = standing.reduce<Mark[]>((marks, more) => filled(marks, more, task), []);
  const marks = inFiles.length > 0 ? overlaid(together, marksWithin(inFiles, outside(lapsed)), task) : together;
  return { marks: disputes.length > 0 ? inOrder(marksWithin(marks, outside(disputes))) : marks, disputes, lapsed };
}

/** The marked time that is no label, since nobody has said that the other classes are absent from it. */
export const partialIn = (marks: readonly Mark[], task: Task): Span[] => without(marks, settledIn(marks, task));

/** What may be trained on and answered from. */
export function labelsIn(marks: readonly Mark[], task: Task): TrueSpan[] {
  if (task.multiLabel) return within(flatten(asSpans(marks)), settledIn(marks, task));
  return flatten(asSpans(marks.filter(({ label }) => label !== null)));
}

/** A file's labels as marks. */
export function marksOfLabels(spans: readonly TrueSpan[], { multiLabel }: Pick<Task, "multiLabel">): Mark[] {
  const source = "labelled";
  if (!multiLabel)
    return spans.flatMap(({ span, labels }) => (labels.length === 1 ? { ...span, label: labels[0]!, source } : []));
  const each = spans.flatMap(({ span, labels }) => [null, ...labels].map((label) => ({ ...span, label })));
  const laneOf = (label: string | null): Mark[] =>
    unite(each.filter((own) => own.label === label)).map((span) => ({ ...span, label, source }));
  return inOrder(labelsAmong(each).flatMap(laneOf));
}
