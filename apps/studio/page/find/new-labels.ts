// What marked moments add to a person's labels of one recording. They only fill time, and replace nothing.
import { intersect, unite, without } from "@surgkit/timeline/spans";
import { deniedIn, disputesBetween } from "../../src/labels/agree.js";
import { applyChange } from "../../src/labels/apply.js";
import { isSamePerson } from "../../src/labels/person.js";
import type { Change, LabelEdit, Mark, RecordingLabels } from "../../src/labels/schemas.js";
import type { Span } from "../../src/schemas.js";

export interface Target {
  author: string;
  task: string;
  label: string;
  multiLabel: boolean;
}

export interface NewLabels {
  /** Undefined where there is nothing to add. */
  change?: Change;
  /** How many of the moments meet a mark of the author's that says otherwise, and stays. */
  kept: number;
  /** How many meet time that the author had watched, and found without the class. */
  corrected: number;
  /** How many meet another person's labels that say otherwise. */
  disputed: number;
}

/** `unsaved` are edits that the labels may not hold yet. `absent` is marked as watched. */
export function newLabels(
  labels: RecordingLabels,
  unsaved: readonly LabelEdit[],
  { author, task, label, multiLabel }: Target,
  { present, absent }: Record<"present" | "absent", Span[]>,
): NewLabels {
  const tracks = labels.tracks.filter((track) => track.task === task && track.kind !== "model");
  const track = tracks.find((own) => own.kind === "person" && isSamePerson(own.author, author));
  const marks = unsaved
    .filter((edit) => edit.footage === labels.footage && !labels.edits.includes(edit.id))
    .filter((edit) => isSamePerson(edit.person ?? edit.author, author))
    .flatMap(({ changes }) => changes.filter((change) => change.task === task))
    .reduce((last, change) => applyChange(last, change, multiLabel), track?.marks ?? []);

  const meeting = (spans: readonly Span[], others: readonly Span[]): number =>
    spans.filter((span) => intersect([span], others).length > 0).length;
  const differing = (all: readonly Mark[]): Mark[] => (multiLabel ? [] : all.filter((mark) => mark.label !== label));
  const same = marks.filter((mark) => mark.label === label);
  const yes = without(unite(present), [...same, ...differing(marks)]);
  const no = without(unite(absent), [...present, ...marks]);
  const added = yes.map((span): Mark => ({ ...span, label, source: "labelled" }));
  const after = [...added, ...no.map((span): Mark => ({ ...span, label: null, source: "labelled", sought: [label] }))];
  const others = tracks.filter((own) => own !== track && own.kind === "person");
  const disputes = others.flatMap((own) => disputesBetween(after, own.marks, { multiLabel }));
  return {
    change: after.length > 0 ? { task, before: [], after } : undefined,
    kept: meeting(present, differing(marks)) + meeting(absent, same),
    corrected: meeting(present, intersect(yes, deniedIn(marks, label))),
    disputed: meeting([...present, ...absent], disputes),
  };
}
