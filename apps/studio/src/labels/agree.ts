// What several people, and the files of labels, say between them of one task in one recording.
import { groupBy } from "@surgkit/base/internal";
import type { TrueSpan } from "@surgkit/timeline/format";
import { differences, flatten, intersect, outside, unite, within, without } from "@surgkit/timeline/spans";
import type { Span } from "@surgkit/video";
import { applyChange, inOrder, marksWithin } from "./apply.js";
import type { Mark, Task } from "./schemas.js";

export interface Agreed {
  /** On which people agree, or that one alone has marked. The files' labels fill the time of which no person has spoken. */
  marks: Mark[];
  disputes: Span[];
}

const asSpans = (marks: readonly Mark[]): TrueSpan[] =>
  marks.map(({ from, to, label }) => ({ span: { from, to }, labels: label === null ? [] : [label] }));

const timeOf = (marks: readonly Mark[], label: string | null): Span[] =>
  unite(marks.filter((mark) => mark.label === label));

/**
 * The time of which the marks say everything, so that any other class is absent. Where several may hold, a mark says
 * nothing of the other classes, and only watched time counts, or time in which every class is marked.
 */
export function settledIn(marks: readonly Mark[], { multiLabel, classes }: Task): Span[] {
  if (!multiLabel) return unite(marks);
  const ofAll = classes.reduce<Span[]>(
    (common, label) => (common.length > 0 ? intersect(common, timeOf(marks, label)) : common),
    unite(marks),
  );
  return unite([...timeOf(marks, null), ...ofAll]);
}

/** Where one person gives a class that another denies. */
function disputesAmong(people: readonly (readonly Mark[])[], task: Task): Span[] {
  const said = people.map((marks) => ({ spans: asSpans(marks), settled: settledIn(marks, task) }));
  const claims = said.map(({ spans }) => (task.multiLabel ? spans.filter(({ labels }) => labels.length > 0) : spans));
  return unite(
    said.flatMap(({ spans, settled }, i) =>
      claims.flatMap((own, j) => (i === j ? [] : intersect(differences(own, spans), settled))),
    ),
  );
}

/** `marks`, and those of `more` for the time that they leave free. */
function filled(marks: readonly Mark[], more: readonly Mark[], { name, multiLabel }: Task): Mark[] {
  if (marks.length === 0 || more.length === 0) return [...marks, ...more];
  const lanes = groupBy(more, ({ label }) => (multiLabel ? label : null));
  const after = [...lanes].flatMap(([label, own]) =>
    marksWithin(own, outside(multiLabel ? timeOf(marks, label) : marks)),
  );
  return applyChange(marks, { task: name, before: [], after }, multiLabel);
}

/** `marks`, and whatever of `more` they do not speak against. */
export const overlaid = (marks: readonly Mark[], more: readonly Mark[], task: Task): Mark[] =>
  filled(marks, marksWithin(more, outside(task.multiLabel ? timeOf(marks, null) : [])), task);

/** A person's marks correct a file's, and are never in dispute with them. */
export function agree(people: readonly (readonly Mark[])[], inFiles: readonly Mark[], task: Task): Agreed {
  const disputes = people.length > 1 ? disputesAmong(people, task) : [];
  const together = people.reduce<Mark[]>((marks, more) => filled(marks, more, task), []);
  const marks = inFiles.length > 0 ? overlaid(together, inFiles, task) : together;
  return { marks: disputes.length > 0 ? inOrder(marksWithin(marks, outside(disputes))) : marks, disputes };
}

export const disputesBetween = (a: readonly Mark[], b: readonly Mark[], task: Task): Span[] =>
  disputesAmong([a, b], task);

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
  const lanes = [...groupBy(each, ({ label }) => label)];
  return inOrder(lanes.flatMap(([label, own]) => unite(own).map((span) => ({ ...span, label, source }))));
}
