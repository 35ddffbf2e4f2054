import type { TrueSpan } from "./timeline.js";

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
