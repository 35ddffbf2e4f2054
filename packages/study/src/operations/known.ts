import type { LabelledOperation } from "@surgkit/datasets";
import type { TaskClasses, Timeline } from "@surgkit/timeline/format";
import type { Span } from "@surgkit/video";

/** One task over one operation. What a person said holds wherever they spoke, and predictions fill the rest. */
export interface KnownTask extends Pick<Timeline, "segments" | "model" | "validation" | "seen"> {
  /** The time of which something is known, in order. Where several classes may hold, one with no segment here is absent. */
  covered: Span[];
  /** The part of `covered` of which only a model has spoken. */
  predicted: Span[];
}

/** All that labels and timelines say of one recording. `findLabelled` and `findKnown` look one up. */
export interface KnownOperation extends LabelledOperation {
  tasks: Record<string, KnownTask>;
  /** Hidden for privacy, as far as is known without opening a video. No task has a segment here. */
  excluded: Span[];
}

export interface KnownOperations {
  tasks: Record<string, TaskClasses>;
  operations: KnownOperation[];
  warnings: string[];
}
