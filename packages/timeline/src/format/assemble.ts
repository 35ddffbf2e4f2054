// Makes a whole timeline of what a file says, and refuses one that contradicts itself.
import { badData, distinct, formatClock, type Origin } from "@surgkit/base/internal";
import type { Draft } from "./schema.js";
import { classesOver, isPredicted, predictedIn, segmentsOf } from "./segments.js";
import { byStart, outside, spansOf, within, without } from "./spans.js";
import { STAMP, type Segment, type Timeline } from "./timeline.js";

/** People who end one segment on the frame or second that starts the next make them overlap by this much. */
const SLIP_SECONDS = 1;

function holdsSeveral({ task, segments = [] }: Draft): boolean {
  if (/phase|step/i.test(task)) return false;
  const pieces = classesOver(segments);
  const overlaps = pieces.some(({ span, labels }) => labels.length > 1 && span.to - span.from > SLIP_SECONDS);
  return overlaps || /instrument|tool|event|triplet|cvs/i.test(task);
}

/** A person's segment takes the place of a predicted one. */
function oneAtATime({ operation, task }: Draft, segments: readonly Segment[], origin: Origin): Segment[] {
  const said = segments.filter((segment) => !isPredicted(segment));
  const kept: Segment[] = [];
  for (const segment of [...said, ...within(segments.filter(isPredicted), outside(spansOf(said)))].sort(byStart)) {
    const [last, { from, to }] = [kept.at(-1), segment.span];
    if (!last || last.span.to <= from) kept.push(segment);
    else if (last.label === segment.label) last.span = { from: last.span.from, to: Math.max(last.span.to, to) };
    else if (last.span.to - from <= SLIP_SECONDS && last.span.from < from && last.span.to <= to) {
      last.span = { from: last.span.from, to: from };
      kept.push(segment);
    } else {
      const both = `both ${JSON.stringify(last.label)} and ${JSON.stringify(segment.label)}`;
      const problem = `The ${task} of ${JSON.stringify(operation)} is ${both} at ${formatClock(from, 3)} (${from} s).`;
      throw badData(origin, problem, "End one where the other starts.");
    }
  }
  return kept;
}

/** What two spellings of a name share, since a person may type it with other capitals, spaces or a full stop. */
export const spellingOf = (name: string): string =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_-]|\.$/g, "");

function speller(classes: readonly string[]): (label: string) => string {
  const [exact, known] = [new Set(classes), new Map(classes.toReversed().map((name) => [spellingOf(name), name]))];
  return (label) => (exact.has(label) ? label : (known.get(spellingOf(label)) ?? label));
}

export function assemble(draft: Draft, origin: Origin): Timeline {
  const { notices = [], multiLabel = holdsSeveral(draft) } = draft;
  const steps = (draft.steps ?? []).toSorted(byStart);
  const listed = draft.classes ?? Object.keys(steps[0]?.scores ?? {});
  const spell = speller(listed);
  const likeliest = (): Segment[] =>
    listed.length > 0 ? segmentsOf(steps, (step) => predictedIn(step, { classes: listed, multiLabel })) : [];
  const given = (draft.segments ?? likeliest()).map((segment) => ({ ...segment, label: spell(segment.label) }));
  const segments = multiLabel ? given.sort(byStart) : oneAtATime(draft, given, origin);
  const classes = distinct([...listed, ...segments.map(({ label }) => label)]);
  const timeline: Timeline = { ...STAMP, ...draft, classes, multiLabel, segments, steps, notices };
  // What a person has named is no longer unknown.
  const named = spansOf(segments.filter((segment) => !isPredicted(segment)));
  if (draft.unknown && named.length > 0) timeline.unknown = without(draft.unknown, named);
  return timeline;
}
