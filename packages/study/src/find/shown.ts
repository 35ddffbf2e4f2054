import { unite, without } from "@surgkit/timeline/format/internal";
import type { Recording, Span } from "@surgkit/video";
import { hiddenSpansOf, planSteps } from "@surgkit/video/internal";

/** The stretches in which a recording shows something, between its gaps and exclusions. */
export function shownSpansOf(recording: Recording): Span[] {
  // Steps this long end only where the footage does, however far apart its frames are.
  const { times, ends } = planSteps(recording, { every: recording.duration + 1, frames: 1 });
  return without(unite(Array.from(times, (from, step) => ({ from, to: ends[step]! }))), hiddenSpansOf(recording));
}
