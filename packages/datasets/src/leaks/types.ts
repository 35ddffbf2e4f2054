import type { TaskOptions } from "@surgkit/base";

/** One sample. A `Clip` and a `Question` are both fit. What is not stated is read from the path, where it can be. */
export interface AuditRow {
  /** A video, an image, a folder of frames or a recording's manifest. It need not exist. */
  video: string;
  /** The source video or operation. */
  operation?: string;
  /** A patient, a lesion or a student. */
  patient?: string;
  surgeon?: string;
  /** The `sourceIds` of the recording that it shows, or was cut from. The default is to read them from `video`. */
  sourceIds?: readonly string[];
  /** What `bySource` counts the row under. */
  dataset?: string;
  /** Names the key that made `operation`, if that is a pseudonym. */
  pseudonyms?: string;
  /** Names the key that made `patient` and `surgeon`, if those are pseudonyms. */
  peoplePseudonyms?: string;
}

/** A row as a file gives it. */
export interface ListedRow extends AuditRow {
  /** Counted from 1. */
  line?: number;
  /** The folder that `video` is relative to, where no format says so and it is only a guess. */
  base?: string;
}

export type SideRows = AsyncIterable<ListedRow> | readonly ListedRow[];

export interface AuditOptions extends TaskOptions {
  /** False compares names and ids alone. By default, the pixels of whatever exists are compared too. */
  pixels?: boolean;
  /** The folder that a list's relative paths start from. The default is the list's own. */
  root?: string;
  /** Finds the operation in a path that follows no public dataset's naming: its first group, or else its whole match. */
  operationPattern?: RegExp;
  /** The key file that the rows' pseudonyms came from, where that is not this user's own. */
  key?: string;
  /** What fails the audit: `certain` leaks alone, `likely` (the default) also a shared patient or similar frames, `any` also a shared surgeon. */
  failOn?: "certain" | "likely" | "any";
}

/** `path`, `operation` and `footage` are certain, and the rest are suspected. */
export type OverlapReason = "path" | "operation" | "footage" | "look" | "patient" | "surgeon";

/** Something that both sides hold. */
export interface Overlap {
  reason: OverlapReason;
  /** The path, operation, id, patient or surgeon. For `look`, which frames are alike. */
  shared: string;
  /** Each test row is counted once, under the first reason that applies to it. */
  testRows: number;
  /** An example from each side. */
  train: string;
  test: string;
}

export interface AuditCounts {
  testRows: number;
  /** Test rows whose path or source video is also in training. */
  leakedRows: number;
  /** Other test rows that share similar frames, a patient or lesion, or a surgeon with training. */
  suspectedRows: number;
}

export interface Audit extends AuditCounts {
  passed: boolean;
  trainRows: number;
  /** By the test rows' dataset. */
  bySource: Record<string, AuditCounts>;
  /** The source videos that are on both sides. */
  sharedOperations: string[];
  /** The surest reason first, and within it the most rows first. */
  overlaps: Overlap[];
  /** How many rows of each side were compared by their pixels. */
  looked: { trainRows: number; testRows: number };
  /** What could not be checked. Show these even when the audit passes. */
  warnings: string[];
}
