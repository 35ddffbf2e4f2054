import type { Provenance, Span } from "@surgkit/video";

export const STAMP = { format: "surgkit-timeline", version: 2 } as const;

/** What is known to hold during a span. No label at all means that a person looked, and none of the classes holds. */
export interface TrueSpan {
  span: Span;
  labels: readonly string[];
}

export interface TimelineStep {
  span: Span;
  /** Each class's probability, after any smoothing. */
  scores: Record<string, number>;
  /** The true classes of most of the step, where the reference covers any of it. */
  labels?: string[];
  /** The reference within the step, in order, and cut wherever its classes change. */
  trueSpans?: TrueSpan[];
}

/** A person labelled it, or a model predicted it, or a person has confirmed that prediction. */
export type SegmentSource = "labelled" | "predicted" | "confirmed";

/** A stretch in which one class holds throughout. */
export interface Segment {
  span: Span;
  label: string;
  /** Its mean probability there, and 1 where none was given. */
  confidence: number;
  /** Nothing trains on a `predicted` segment, or scores against one. */
  source: SegmentSource;
}

export interface Smoothing {
  /** The length of the moving average. At 0 there is none. */
  seconds: number;
  /** Whether later footage changed any step's scores, as it could not have during the operation. */
  lookedAhead: boolean;
  /** Whether the classes were decoded by the order and lengths of phases. */
  decoded?: boolean;
}

/** How well a model did on one class. All but `seconds` run from 0 to 100, and are null where they are not defined. */
export interface ClassValidation {
  /** How long the class was labelled. */
  seconds: number;
  precision: number | null;
  recall: number | null;
  /** Where several classes may hold. */
  averagePrecision?: number | null;
}

/** How well a model did on one task, on operations that it was not trained on. Scores run from 0 to 100. */
export interface Validation {
  /** How many operations were scored. */
  operations: number;
  /** The mean over operations of the share of labelled time that was right. Where several classes may hold, each counts apart. */
  accuracy: number;
  /** The mean over classes of their recall or, where several may hold, of their recall and specificity. */
  balancedAccuracy: number;
  /** Where several classes may hold. */
  meanAveragePrecision?: number;
  classes: Record<string, ClassValidation>;
}

/** The classes of one task, such as phases or instruments, over one operation. */
export interface Timeline {
  format: "surgkit-timeline";
  version: 2;
  operation: string;
  task: string;
  classes: string[];
  /** Whether several classes may hold at once. */
  multiLabel: boolean;
  /** In order of their start. They are what the timeline says: after decoding, one may not be its steps' likeliest class. */
  segments: Segment[];
  /** In order. Gaps, excluded and unknown spans have none, and nor has a timeline without probabilities. */
  steps: TimelineStep[];
  notices: string[];
  /** Names, without their folders. */
  model?: string;
  recording?: string;
  /** The ids and spans of the footage that it was made from. The first releases did not record them. */
  footage?: Provenance;
  /** How many frames a step sees, the seconds between them, and the seconds between steps. */
  sampling?: { frames: number; frameSeconds: number; every: number };
  smoothing?: Smoothing;
  /** Footage that is unlike any that the model was trained on, and so has no class. */
  unknown?: Span[];
  /** Where several classes may hold: the spans that a person has checked, in which a class with no segment is absent. */
  watched?: Span[];
  /** Where several classes may hold: spans whose segments hold, but say nothing of the other classes, and so are no labels. */
  partial?: Span[];
  /** In a form that leaves the steps out, such as CSV: the time that they covered. */
  covered?: Span[];
  /** Whether the probabilities were calibrated on operations that the model was not trained on. */
  calibrated?: boolean;
  validation?: Validation;
  /** The model was trained on this operation, so scores of it would flatter the model. */
  seen?: boolean;
}
