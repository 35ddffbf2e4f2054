import type { Provenance, Span } from "@surgkit/video";
import type { Smoothing } from "./smooth.js";

export const STAMP = { format: "surgkit-timeline", version: 1 } as const;

/** From which a class is taken to hold, where several may. */
const THRESHOLD = 0.5;

/** What is known to hold during a span. */
export interface TrueSpan {
  span: Span;
  labels: readonly string[];
}

export interface TimelineStep {
  span: Span;
  /** Each class's probability, after any smoothing. They are the model's own, and are not calibrated. */
  scores: Record<string, number>;
  /** The true classes of most of the step, where the reference covers any of it. */
  labels?: string[];
  /** The reference within the step, in order, and cut wherever its classes change. */
  trueSpans?: TrueSpan[];
}

/** A stretch in which one class is predicted throughout. `confidence` is its mean probability there. */
export interface Segment {
  span: Span;
  label: string;
  confidence: number;
}

export interface Timeline {
  format: "surgkit-timeline";
  version: 1;
  /** Names, without their folders. */
  model: string;
  recording: string;
  operation: string;
  /** The ids and spans of the footage that it was made from. The first releases did not record them. */
  footage?: Provenance;
  task: string;
  classes: string[];
  multiLabel: boolean;
  /** How many frames a step sees, the seconds between them, and the seconds between steps. */
  sampling: { frames: number; frameSeconds: number; every: number };
  smoothing: Smoothing;
  /** In order. Gaps and excluded spans have none. */
  steps: TimelineStep[];
  segments: Segment[];
  notices: string[];
}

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
export function segmentsOf(
  steps: readonly TimelineStep[],
  labelsOf: (step: TimelineStep) => readonly string[],
): Segment[] {
  const [segments, latest]: [Segment[], Map<string, Segment>] = [[], new Map<string, Segment>()];
  for (const step of steps) {
    const { from, to } = step.span;
    for (const label of labelsOf(step)) {
      if (latest.get(label)?.span.to !== from) {
        segments.push({ span: { from, to }, label, confidence: 0 });
        latest.set(label, segments.at(-1)!);
      }
      const segment = latest.get(label)!;
      segment.span.to = to;
      segment.confidence += ((step.scores[label]! - segment.confidence) * (to - from)) / (to - segment.span.from);
    }
  }
  return segments;
}
