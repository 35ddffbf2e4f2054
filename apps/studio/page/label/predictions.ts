// Checking what a model has predicted.
import { intersect, outside, unite, without } from "@surgkit/timeline/spans";
import { settledIn } from "../../src/labels/agree.js";
import { marksWithin } from "../../src/labels/apply.js";
import type { Mark, RecordingLabels } from "../../src/labels/schemas.js";
import type { Span } from "../../src/schemas.js";
import { spanText } from "../time.js";
import type { Editor } from "./editor.js";
import { erase, isLasting, labelled, overlaps, painted, replace } from "./marks.js";

type Doubt = RecordingLabels["doubts"][number];

/** The server takes a moment to learn what has just been checked. */
const unspoken = ({ marks, rules }: Editor): Span[] =>
  outside([...settledIn(marks, rules), ...marks.filter(({ label }) => label === null)]);

export function predictedMarks(editor: Editor): Mark[] {
  const tracks = editor.tracksOf(editor.task.name).filter(({ kind }) => kind === "model");
  const open = marksWithin(
    tracks.flatMap(({ marks }) => marks),
    unspoken(editor),
  );
  if (!editor.rules.multiLabel) return open.filter(isLasting);
  const isOf = (label: string) => (mark: Mark) => mark.label === label;
  return labelsIn(open).flatMap((label) => erase(open.filter(isOf(label)), editor.marks.filter(isOf(label))));
}

/** Least certain first. */
export function doubtsOf(editor: Editor): Doubt[] {
  const { name } = editor.task;
  const items = editor.ledger.served.doubts
    .filter(({ task }) => task === name)
    .map(({ span, label, confidence }): Mark => ({ ...span, label, confidence, source: "predicted" }));
  return marksWithin(items, unspoken(editor))
    .filter(isLasting)
    .map(({ from, to, label, confidence }) => ({ task: name, span: { from, to }, label, confidence: confidence! }))
    .sort((a, b) => a.confidence - b.confidence);
}

const labelsIn = (marks: readonly Mark[]): string[] => [...new Set(marks.flatMap(({ label }) => label ?? []))];

export function ask(editor: Editor, doubt: Doubt | undefined): void {
  editor.marker.flush();
  editor.select(undefined);
  editor.question = undefined;
  if (!doubt) return;
  const { span, confidence } = doubt;
  editor.show("predictions");
  editor.question = {
    about: "prediction",
    span,
    confidence,
    labels: labelsIn(marksWithin(predictedMarks(editor), [span])),
  };
  editor.playback.current.playExcerpt(span);
  editor.reveal(span);
}

/** The least certain, or the one after that which is being asked about. */
export function nextDoubt(editor: Editor): void {
  const doubts = doubtsOf(editor);
  const { question } = editor;
  const index = question?.about === "prediction" ? doubts.findIndex(({ span }) => overlaps(span, question.span)) : -1;
  ask(editor, doubts[(index + 1) % doubts.length]);
  editor.say(doubts.length > 0 ? "" : "Nothing is left to check.");
}

/** With several classes, the time also becomes watched, and so every class in it is confirmed together. */
function confirmed(editor: Editor, spans: readonly Span[]): Mark[] {
  const predicted = predictedMarks(editor);
  const open = intersect(spans, [...predicted, ...doubtsOf(editor).map(({ span }) => span)]);
  const classes = marksWithin(predicted, open).filter(({ label }) => label !== null);
  const empty = (editor.rules.multiLabel ? open : without(open, classes)).map((span) => ({ ...span, label: null }));
  return [...classes, ...empty]
    .filter(isLasting)
    .map(({ from, to, label }) => ({ from, to, label, source: "confirmed" }));
}

/** A model says nothing of a class that it has not learnt, and nor does a person who only confirms what it says. */
function accepted(editor: Editor, spans: readonly Span[]): Mark[] {
  const { name, multiLabel, classes } = editor.task;
  const model = editor.ledger.tracks.find(({ task, kind }) => task === name && kind === "model");
  const sought = classes.filter((label) => model?.classes?.includes(label));
  return confirmed(editor, spans).map((mark) => (multiLabel && mark.label === null ? { ...mark, sought } : mark));
}

/** Saves the answer, and goes on to the next doubt, which is not one that was skipped. */
export function answer(editor: Editor, labels: string[]): void {
  const { question, rules } = editor;
  if (question?.about !== "prediction") return;
  const { span, confidence } = question;
  const predicted = confirmed(editor, [span]);
  const kept = predicted.filter(({ label }) =>
    label === null ? rules.multiLabel || labels.length === 0 : labels.includes(label),
  );
  const added = labels.filter((label) => !labelsIn(kept).includes(label));
  const drawn = added.flatMap((label) => unite(predicted).map((own) => labelled(own, label)));
  const isConfirmed = kept.length === predicted.length && added.length === 0;
  const what = `${isConfirmed ? "Confirmed" : "Corrected"} ${spanText(span)} as ${labels.join(", ") || "nothing"}`;
  editor.edit(what, (marks) => painted(marks, [...kept, ...drawn], rules));
  const doubts = doubtsOf(editor);
  ask(editor, doubts.find((doubt) => doubt.confidence >= confidence) ?? doubts[0]);
  if (doubts.length === 0) editor.say(`${what}. Nothing is left to check.`);
}

/** With one class at a time this answers. With several it switches one, and confirming answers. */
export function correct(editor: Editor, label: string): void {
  const { question } = editor;
  if (question?.about !== "prediction") return;
  if (!editor.rules.multiLabel) {
    answer(editor, [label]);
    return;
  }
  const others = question.labels.filter((own) => own !== label);
  question.labels = others.length < question.labels.length ? others : [...others, label];
  editor.redraw();
}

/** What is being asked about, or else the selected prediction, or else the one at the playhead. */
export function confirm(editor: Editor): void {
  const { question, selection, time, rules } = editor;
  if (question?.about === "prediction") {
    answer(editor, question.labels);
    return;
  }
  editor.marker.flush();
  const isHere = (mark: Mark): boolean => overlaps(mark, { from: time, to: time + rules.frame });
  const mark = selection?.track.kind === "model" ? selection.mark : predictedMarks(editor).find(isHere);
  if (!mark) {
    editor.refuse("Select a prediction first.");
    return;
  }
  editor.edit(`Confirmed ${spanText(mark)}`, (marks) => painted(marks, accepted(editor, [mark]), rules));
  editor.select(mark);
}

export function confirmAll(editor: Editor): void {
  editor.question = undefined;
  const whole = { from: 0, to: editor.rules.duration };
  // Footage that the model does not know has no prediction to confirm.
  const unknown = doubtsOf(editor).filter(({ label, confidence }) => label === null && confidence === 0);
  const spans = without(
    [whole],
    unknown.map(({ span }) => span),
  );
  editor.edit("Confirmed all the remaining predictions", (marks) => replace(marks, [], accepted(editor, spans)));
}
