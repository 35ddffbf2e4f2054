// A cohort is plain data, and all its times are seconds.
import type { Interval } from "@surgkit/eval";
import type { Validation } from "@surgkit/timeline/format";
import type { Span } from "@surgkit/video";

/** One way in which an operation is unusual. `rare` is a phase that few others have. */
export interface Outlier {
  kind: "long" | "short" | "missing" | "rare" | "order";
  task: string;
  /** Null for the length of the whole operation. */
  label: string | null;
  /** It rests on a model's prediction. */
  predicted: boolean;
  reason: string;
}

/** How far one task of an operation is known. */
export interface CohortCoverage {
  source: "labelled" | "predicted" | "partly predicted";
  /** By class, the part of `seconds` that a model predicted. */
  predictedSeconds: Record<string, number>;
  /** Its model's place in the cohort's `models`. */
  model?: number;
  /** Time that is not excluded, and of which nothing is known. */
  unlabelledSeconds: number;
  /** The classes that may have lasted longer than `seconds` says, and so are left out of the distributions. */
  partlySeen: string[];
}

export interface CohortOperation {
  name: string;
  /** As in `2024-03-15`. */
  date?: string;
  /** Its value in the column that the cohort is grouped by. */
  group?: string;
  /** By task and class, for the classes that occur. */
  seconds: Record<string, Record<string, number>>;
  outliers: Outlier[];
  /** Whether any of its figures is a model's. */
  predicted: boolean;
  /** By task. */
  coverage: Record<string, CohortCoverage>;
  /** From the start of its first phase to the end of its last. Null where part of that may not have been seen. */
  length: number | null;
  /** To the end of the recording, or else to the last time of which anything is known. */
  duration: number;
  excludedSeconds: number;
  excluded: Span[];
  /** The segments of the task that has an order. */
  phases: (Span & { label: string; predicted: boolean })[];
}

/** A median, of so many operations. It has no 95% interval where they are too few to compare. */
export interface CohortMedian {
  operations: number;
  /** How many of those figures are a model's. */
  predicted: number;
  median: number;
  interval: Interval | null;
}

/** A difference of a tenth or more, which is too large to put down to chance, given how many were looked at. */
export type Difference = "longer" | "shorter" | null;

/** The time of one class, or the length of the operation, over the operations in which it occurs and was seen whole. */
export interface Distribution extends CohortMedian {
  task: string;
  /** Null for the length of the whole operation. */
  label: string | null;
  /** How many operations surely lack the class, and in how many it may not have been seen whole. */
  absent: number;
  partlySeen: number;
  /** The 5th, 25th, 75th and 95th. */
  percentiles: [number, number, number, number];
  /** Each is compared with all the other groups together, whose median is `others`. */
  groups?: (CohortMedian & { name: string; others: number | null; difference: Difference })[];
  /** The medians of the earliest and the latest third of the dated operations. The test is of them all. */
  trend?: { operations: number; early: number; late: number; difference: Difference };
}

/** A model whose predictions of one task are among the figures. */
export interface CohortModel {
  task: string;
  name?: string;
  operations: number;
  /** How many of those it was trained on. */
  seen: number;
  validation: Validation | null;
  /** Its validated error, or that this is unknown, as the end of a sentence about it. */
  error: string;
}

/** The order of phases: of the task `phase`, or else of the first in which one class holds at a time. */
export interface CohortOrder {
  task: string;
  usual: string[];
  /** Those of the operations that were seen whole, commonest first. */
  sequences: { labels: string[]; operations: number }[];
}

/** Operations side by side. */
export interface Cohort {
  /** The main results, in words. */
  findings: string[];
  /** What a reader must know of the figures, such as that some are predicted. */
  notices: string[];
  operations: CohortOperation[];
  /** The classes of each task, with phases in their usual order. */
  classes: Record<string, string[]>;
  distributions: Distribution[];
  order?: CohortOrder;
  by?: { column: string; groups: { name: string; operations: number; tooSmall: boolean }[] };
  models: CohortModel[];
  /** What was doubtful in the files. They name those, so no report shows them. */
  warnings: string[];
}
