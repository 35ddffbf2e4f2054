import type { Agreement, DataRecord, Licence } from "../records/record.js";

/** How one task's classes are spread. */
export interface TaskSummary {
  /** What its counts are of. `records` stands for a mixture. */
  unit: "frames" | "spans" | "recordings" | "images" | "records";
  /** How many of those have this task. */
  labelled: number;
  /** How many of those have none of its classes. */
  empty: number;
  /** How many of those a model predicted and nobody has confirmed. Absent if none. */
  predicted?: number;
  /** For spans: the time that is labelled. An operation that was watched throughout ends with its last span. */
  labelledSeconds?: number;
  /** For spans: how long each class holds. */
  seconds?: Record<string, number>;
  /** Where several annotators labelled a recording. The counts are then those of their majority. */
  agreement?: Agreement;
  /** The largest class over the smallest that occurs, by time where the labels are spans. Absent if none does. */
  imbalance?: number;
  /** In how many operations each class occurs. */
  operations: Record<string, number>;
}

/** How the labels and the pixels meet. */
export interface Coverage {
  /** Labelled frames, spans and recordings that have no readable pixels. */
  missing: number;
  /** Frames that no label covers. */
  unlabelled: number;
  /** Labelled frames that a manifest hides. */
  excluded: number;
}

/** A frame for the contact sheet. */
export interface Example {
  record: DataRecord;
  /** In the record's footage: its own frame, or one in the middle of what it labels. */
  index: number;
}

/** The frames that show one task. */
export interface TaskExamples {
  task: string;
  /** `name` is absent for a frame with none of the task's classes. */
  classes: (Example & { name?: string })[];
  /** Neighbouring frames between which the label changes. */
  changes: [Example, Example][];
}

export interface Inspection {
  dataset: string;
  path: string;
  licence: Licence;
  /** Operations, however many files each has. Still images are counted apart. */
  videos: number;
  images: number;
  /** Zero where the source does not name them. */
  patients: number;
  surgeons: number;
  records: number;
  labelledFrames: number;
  spans: number;
  /** Task, then class, then a count in the task's unit. Classes that never occur are listed too. */
  labels: Record<string, Record<string, number>>;
  tasks: Record<string, TaskSummary>;
  /** The operations in each part and fold of the source's own split, under names such as `train` and `fold 0`. */
  sides: Record<string, number>;
  /** The operations that the source puts in two parts, or in two folds. */
  straddling: string[];
  /** Absent if the pixels were not opened. */
  coverage?: Coverage;
  /** One row for each operation that is not a still image. */
  operations: ({ operation: string; sides: string[]; records: number } & Partial<Coverage>)[];
  warnings: string[];
  /** For `writeInspectionReport`. */
  examples: TaskExamples[];
}
