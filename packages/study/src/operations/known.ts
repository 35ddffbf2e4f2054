import { findLabelled, type LabelledOperation } from "@surgkit/datasets";
import type { TaskClasses, Timeline } from "@surgkit/timeline/format";
import type { Span } from "@surgkit/video";

/** One task over one operation. What a person said holds wherever they spoke, and predictions fill the rest. */
export interface KnownTask extends Pick<Timeline, "segments" | "model" | "validation" | "seen" | "footage"> {
  /**
   * The time of which something is known, in order. Where several classes may hold, one with no segment here is absent.
   * It ends at Infinity where the operation was watched to an end that is not known.
   */
  covered: Span[];
  /** The part of `covered` of which only a model has spoken. */
  predicted: Span[];
  /** The classes that the model could have given. It does not deny any other. */
  offered?: string[];
}

/** All that labels and timelines say of one recording. `findLabelled` and `findKnown` look one up. */
export interface KnownOperation extends LabelledOperation {
  tasks: Record<string, KnownTask>;
  /** Hidden for privacy, as far as the recording is at hand to show it. No task covers this time, and `labels` leaves it out. */
  excluded: Span[];
  /** The recording's length in seconds, where it is at hand. */
  duration?: number;
  /** The day of the operation, as in `2024-03-15`. */
  date?: string;
  /** By column, what tables say of the whole operation, such as its surgeon. The patient is not among them. */
  details: Record<string, string>;
}

export interface KnownOperations {
  tasks: Record<string, TaskClasses>;
  operations: KnownOperation[];
  warnings: string[];
}

/** An operation by its id, its name or its recording's path, in any spelling that `findLabelled` takes. */
export const findKnown = (known: KnownOperations, nameOrPath: string): KnownOperation | undefined =>
  findLabelled(known, nameOrPath) as KnownOperation | undefined;

/** Where the recording ends or, without it, what is known of it. Undefined where the labels do not say. */
export function endOf({ duration, tasks, excluded }: KnownOperation): number | undefined {
  const ends = Object.values(tasks).flatMap(({ covered }) => covered.at(-1)?.to ?? []);
  if (duration !== undefined || !ends.some(Number.isFinite)) return duration;
  // A task that was watched to an unknown end may go on after the others.
  const segments = Object.values(tasks).flatMap((task) => task.segments.map(({ span }) => span.to));
  return [...ends, ...segments, excluded.at(-1)?.to ?? 0]
    .filter(Number.isFinite)
    .reduce((last, end) => Math.max(last, end));
}
