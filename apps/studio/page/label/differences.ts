// Where two tracks differ, and settling it.
import { flatten, intersect, secondsIn, unite, within } from "@surgkit/timeline/spans";
import { asSpans, deniedIn, disputesBetween, settledIn } from "../../src/labels/agree.js";
import { marksWithin } from "../../src/labels/apply.js";
import type { Mark, Track } from "../../src/labels/schemas.js";
import type { Span } from "../../src/schemas.js";
import { spanText } from "../time.js";
import { isSameTrack, type Editor } from "./editor.js";
import { erase, isLasting, labelled, NEAR, painted, replace, rivalsOf, type Rules } from "./marks.js";

export interface Comparison {
  tracks: [Track, Track];
  /** In each, neither track changes what it says. */
  spans: Span[];
  /** The seconds that both have labelled. */
  shared: number;
}

/** People's and files' that have anything in them. */
export const comparable = (editor: Editor): Track[] =>
  editor.tracksOf(editor.task.name).filter(({ kind, marks }) => kind !== "model" && marks.length > 0);

const known = new WeakMap<Track, WeakMap<Track, Comparison & Pick<Rules, "classes">>>();

function compare(a: Track, b: Track, rules: Rules): Comparison {
  const { classes } = rules;
  const last = known.get(a)?.get(b);
  if (last?.classes === classes) return last;
  const differing = disputesBetween(a.marks, b.marks, rules);
  const pieces = [...flatten(asSpans(a.marks)), ...flatten(asSpans(b.marks))].map(({ span }, i) => ({
    span,
    labels: [String(i)],
  }));
  const spans = within(flatten(pieces), differing).map(({ span }) => span);
  const shared = secondsIn(unite([...intersect(settledIn(a.marks, rules), settledIn(b.marks, rules)), ...differing]));
  const comparison = { tracks: [a, b] as [Track, Track], spans: spans.filter(isLasting), shared, classes };
  known.set(a, (known.get(a) ?? new WeakMap()).set(b, comparison));
  return comparison;
}

/** Of the two that were chosen, or else of the first two people who differ, or else of the first two. */
export function comparisonOf(editor: Editor): Comparison | undefined {
  const { compared, rules } = editor;
  const tracks = comparable(editor);
  const chosen = compared.flatMap((name) => tracks.filter((track) => isSameTrack(track, name)));
  const people = chosen.length > 0 ? [] : tracks.filter(({ kind }) => kind === "person");
  const pairs = people.flatMap((a, i) => people.slice(i + 1).map((b) => [a, b] as const));
  const [a, b] = pairs.find((pair) => compare(...pair, rules).spans.length > 0) ?? new Set([...chosen, ...tracks]);
  return a && b && compare(a, b, rules);
}

export function agreementOf({ spans, shared }: Comparison): number {
  // Only full agreement is 100%.
  return spans.length === 0 ? 100 : Math.min(99, Math.round(100 * (1 - secondsIn(spans) / shared)));
}

export const readingOf = ({ marks }: Track, span: Span): string =>
  [...new Set(marksWithin(marks, [span]).flatMap(({ label }) => label ?? []))].join(", ") || "Nothing";

export function showDifference(editor: Editor, span: Span | undefined): void {
  editor.marker.flush();
  editor.select(undefined);
  editor.question = span && { about: "difference", span };
  if (!span) return;
  editor.show("compare");
  editor.playback.current.playExcerpt(span);
  editor.reveal(span);
}

export function nextDifference(editor: Editor, way: 1 | -1 = 1): void {
  const spans = comparisonOf(editor)?.spans ?? [];
  const { question, time } = editor;
  const at = question?.about === "difference" ? question.span : { from: time, to: time };
  const next =
    way > 0
      ? (spans.find(({ from, to }) => to > at.to + NEAR && from > at.from - NEAR) ??
        spans.find(({ to }) => to > at.to + NEAR) ??
        spans[0])
      : (spans.findLast(({ from }) => from < at.from - NEAR) ?? spans.at(-1));
  showDifference(editor, next);
  editor.say(next ? "" : "There is no difference to settle.");
}

/** Whose track changes. A file is never written to, and any person's marks overrule it. */
const overruled = (editor: Editor, winner: Track, loser: Track): string =>
  loser.kind === "person" ? loser.author : winner.kind === "person" ? winner.author : editor.ledger.person;

/** `marks`, changed only as far as they differ from `right`. */
function agreeing(marks: readonly Mark[], right: readonly Mark[], rules: Rules): readonly Mark[] {
  const drawn = right.map((mark) => labelled(mark, mark.label));
  if (!rules.multiLabel) return painted(marks, drawn, rules);
  const withoutClass = (all: readonly Mark[], label: string): Mark[] =>
    erase(all, deniedIn(right, label), rivalsOf(all, label, rules));
  const present = drawn.filter(({ label }) => label !== null);
  return painted(rules.classes.reduce(withoutClass, marks), present, rules);
}

/** Gives the other track what one of them says in the difference that is being asked about. */
export function settle(editor: Editor, side: 0 | 1): void {
  const { question, rules, ledger, task } = editor;
  const tracks = comparisonOf(editor)?.tracks;
  if (question?.about !== "difference" || !tracks) {
    editor.refuse("Go to a difference first.");
    return;
  }
  editor.marker.flush();
  const { span } = question;
  const winner = tracks[side];
  const author = overruled(editor, winner, tracks[1 - side]!);
  const marks = agreeing(ledger.trackOf(task.name, author).marks, marksWithin(winner.marks, [span]), rules);
  const what = `Settled ${spanText(span)} as ${readingOf(winner, span)}`;
  const isKept = winner === ledger.trackOf(task.name, author);
  if (!isKept) editor.commit(what, editor.changesTo(marks, author));
  // A file goes on differing, so going round again would ask what has been answered.
  const hasFile = tracks.some(({ kind }) => kind === "file");
  if (hasFile && !comparisonOf(editor)?.spans.some(({ to }) => to > span.to + NEAR)) showDifference(editor, undefined);
  else nextDifference(editor);
  editor.say(isKept ? `${what}. The file stays as it is, and is overruled there.` : `${what}.`);
}

/** Wherever the person has said nothing. */
export function copyRest(editor: Editor, { author, marks: theirs }: Track): void {
  editor.edit(`Copied the rest from ${author}`, (marks) =>
    replace(
      marks,
      [],
      erase(theirs, marks).map((mark) => labelled(mark, mark.label)),
    ),
  );
}
