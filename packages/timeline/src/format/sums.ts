// Sums over a timeline's segments.
import { groupBy } from "@surgkit/base/internal";
import { secondsIn, spansOf, unite } from "./spans.js";
import type { Segment } from "./timeline.js";

/** How long each class holds, for those that occur. Time in which two segments of one class overlap counts once. */
export function secondsByClass(segments: readonly Pick<Segment, "span" | "label">[]): Map<string, number> {
  const byClass = [...groupBy(segments, ({ label }) => label)];
  // To the microsecond, which hides the error in 0.1 + 0.2.
  return new Map(byClass.map(([label, own]) => [label, Math.round(1e6 * secondsIn(unite(spansOf(own)))) / 1e6]));
}

/** The classes as they follow each other, where one holds at a time. A class that resumes after a gap is named once. */
export const sequenceOf = (segments: readonly Pick<Segment, "label">[]): string[] =>
  segments.flatMap(({ label }, i) => (label === segments[i - 1]?.label ? [] : label));
