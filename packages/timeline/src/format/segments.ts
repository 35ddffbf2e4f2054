import type { Span } from "@surgkit/video";
import { flatten, spansOf, unite } from "./spans.js";
import type { Segment, SegmentSource, Timeline, TimelineStep, TrueSpan } from "./timeline.js";

/** From which a class is taken to hold, where several may. */
export const THRESHOLD = 0.5;

/** A segment with its task, as commands print it. */
export interface ListedSegment extends Span {
  task: string;
  label: string;
  source: SegmentSource;
  confidence: number;
}

export const isPredicted = ({ source }: Segment): boolean => source === "predicted";

/** The classes that hold at each time, whoever said so. */
export const classesOver = (segments: readonly Segment[]): TrueSpan[] =>
  flatten(segments.map(({ span, label }) => ({ span, labels: [label] })));

/** The likeliest class or, where several may hold, each that is likelier than not. */
export function predictedIn(
  { scores }: TimelineStep,
  { classes, multiLabel }: Pick<Timeline, "classes" | "multiLabel">,
): string[] {
  if (multiLabel) return classes.filter((name) => scores[name]! >= THRESHOLD);
  // The later of equal scores wins, as in `eval`.
  return [classes.reduce((best, name) => (scores[name]! >= scores[best]! ? name : best))];
}

/** Joins the neighbouring steps in which `labelsOf` gives a class. They come in order of their start. */
export function segmentsOf<Step extends TimelineStep>(
  steps: readonly Step[],
  labelsOf: (step: Step, index: number) => readonly string[],
  source: SegmentSource = "predicted",
): Segment[] {
  const [segments, latest]: [Segment[], Map<string, Segment>] = [[], new Map<string, Segment>()];
  for (const [index, step] of steps.entries()) {
    const { from, to } = step.span;
    for (const label of labelsOf(step, index)) {
      if (latest.get(label)?.span.to !== from) {
        segments.push({ span: { from, to }, label, confidence: 0, source });
        latest.set(label, segments.at(-1)!);
      }
      const [segment, score] = [latest.get(label)!, Object.hasOwn(step.scores, label) ? step.scores[label]! : 1];
      segment.span.to = to;
      segment.confidence += ((score - segment.confidence) * (to - from)) / (to - segment.span.from);
    }
  }
  return segments;
}

/** Every segment of these timelines, task by task, in one flat list. */
export const listSegments = (timelines: Timeline | readonly Timeline[]): ListedSegment[] =>
  [timelines].flat().flatMap(({ task, segments }) =>
    segments.map(({ span: { from, to }, label, source, confidence }) => ({
      task,
      label,
      from,
      to,
      source,
      confidence,
    })),
  );

/** The time that the model looked at, whatever it found there. Undefined where the timeline does not say. */
export function coverageOf({
  steps,
  covered,
  unknown = [],
}: Pick<Timeline, "steps" | "covered" | "unknown">): Span[] | undefined {
  return steps.length > 0 || covered ? unite([...(covered ?? spansOf(steps)), ...unknown]) : undefined;
}

/** Keeps the time that the steps covered. */
export const withoutSteps = (timeline: Timeline): Timeline =>
  timeline.steps.length === 0
    ? timeline
    : { ...timeline, steps: [], covered: timeline.covered ?? unite(spansOf(timeline.steps)) };

/** Without its steps, and on a clock that is `seconds` ahead. */
export function shifted(timeline: Timeline, seconds: number): Timeline {
  const bare = withoutSteps(timeline);
  if (seconds === 0) return bare;
  const move = ({ from, to }: Span): Span => ({ from: from + seconds, to: to + seconds });
  const lists = [bare.unknown, bare.watched, bare.covered, bare.partial];
  const [unknown, watched, covered, partial] = lists.map((spans) => spans?.map(move));
  return {
    ...bare,
    unknown,
    watched,
    covered,
    partial,
    segments: bare.segments.map((own) => ({ ...own, span: move(own.span) })),
  };
}
