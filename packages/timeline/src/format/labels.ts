import type { Span } from "@surgkit/video";
import { classesOver, coverageOf, isPredicted } from "./segments.js";
import { byStart, differences, flatten, intersect, outside, spansOf, unite, within, without } from "./spans.js";
import type { Segment, Timeline, TrueSpan } from "./timeline.js";
import { truthOf } from "./truth.js";

/** A task's classes, in their source's order. */
export interface TaskClasses {
  classes: string[];
  /** Whether several may hold at once, as instruments and events may. */
  multiLabel: boolean;
}

/**
 * What people have said of one operation, by task. A task's spans are in order and do not overlap. Time that they do not
 * cover is unlabelled, and is no negative. The last ends at Infinity where the operation was watched to an end that is not known.
 */
export type Labels = Record<string, TrueSpan[]>;

const ALL_TIME: Span = { from: 0, to: Infinity };

/** Where the model offered its classes, so that a person who checked them all has also checked their absence. */
const offeredIn = (timeline: Timeline): Span[] => without(coverageOf(timeline) ?? [ALL_TIME], timeline.unknown ?? []);

/**
 * What a person labelled or confirmed, in order and with no overlap. Where several classes may hold, a class is absent
 * from the `watched` time that has no segment of it, and time under a segment that is still predicted is unlabelled, as `partial` time is.
 * Without `watched`, a timeline whose every segment is a person's was watched throughout.
 */
export function labelsOf(timeline: Timeline): TrueSpan[] {
  const { segments, multiLabel } = timeline;
  const open = segments.filter(isPredicted);
  const said = segments.flatMap((segment) =>
    isPredicted(segment) ? [] : { span: segment.span, labels: [segment.label] },
  );
  if (!multiLabel) return flatten(said);
  const watched = timeline.watched ?? (said.length > 0 && open.length === 0 ? offeredIn(timeline) : []);
  const unsettled = [...spansOf(open), ...without(timeline.partial ?? [], timeline.watched ?? [])];
  return within(flatten([...said, ...watched.map((span) => ({ span, labels: [] }))]), outside(unsettled));
}

/** What a person said of the segments and, for the rest of the time, the truth that stands beside the steps. */
export const withTruth = (said: readonly TrueSpan[], truth: readonly TrueSpan[]): TrueSpan[] =>
  [...said, ...within(truth, outside(spansOf(said)))].sort(byStart);

/**
 * The timeline once a person has checked it, or `span` of it: what was predicted there is confirmed, unless the truth
 * beside its steps says otherwise.
 */
export function confirmTimeline(timeline: Timeline, span: Span = ALL_TIME): Timeline {
  const { segments, steps, multiLabel } = timeline;
  const checked = without([span], differences(truthOf(steps), classesOver(segments)));
  const open = segments.filter(isPredicted);
  const confirmed = within(open, checked).map((segment): Segment => ({ ...segment, source: "confirmed" }));
  const others = [...segments.filter((segment) => !isPredicted(segment)), ...within(open, outside(checked))];
  const before = timeline.watched ?? spansOf(labelsOf(timeline));
  return {
    ...timeline,
    segments: [...confirmed, ...others].sort(byStart),
    ...(multiLabel && { watched: unite([...before, ...intersect(offeredIn(timeline), checked)]) }),
  };
}
