// The order in which phases usually come.
import { groupBy, sum } from "@surgkit/base/internal";
import { sequenceOf, type Segment } from "@surgkit/timeline/format";
import { isPredicted } from "@surgkit/timeline/format/internal";
import type { TimedTask } from "./observations.js";
import type { CohortOrder } from "./types.js";

/** A predicted segment says nothing of order if it is under this share of its phase's time, or of the operation's. */
const FLICKER = { phase: 0.25, operation: 0.02 };

/** The phases as they came, without a model's brief changes of mind. */
export function phasesIn({ segments, seconds }: TimedTask): string[] {
  const total = sum([...seconds.values()]);
  const longest = new Map<string, number>();
  const lengthOf = ({ span }: Segment): number => span.to - span.from;
  for (const own of segments) longest.set(own.label, Math.max(longest.get(own.label) ?? 0, lengthOf(own)));
  const counts = (own: Segment): boolean =>
    !isPredicted(own) ||
    lengthOf(own) === longest.get(own.label) ||
    lengthOf(own) >= Math.max(FLICKER.phase * seconds.get(own.label)!, FLICKER.operation * total);
  return sequenceOf(segments.filter(counts));
}

/** Each class is placed by how often it starts after each of the others. Classes that never occur are left out. */
export function usualOrder(sequences: readonly string[][], classes: readonly string[]): string[] {
  const starts = classes.map((label) => sequences.map((own) => own.indexOf(label)));
  const occurring = classes.flatMap((label, i) =>
    starts[i]!.some((place) => place >= 0) ? { label, own: starts[i]! } : [],
  );
  const shareAfter = (own: readonly number[], other: readonly number[]): number => {
    let [after, both] = [0, 0];
    for (const [i, place] of own.entries()) {
      if (place < 0 || other[i]! < 0) continue;
      both++;
      if (place > other[i]!) after++;
    }
    return both === 0 ? 0.5 : after / both;
  };
  return occurring
    .map(({ label, own }) => ({ label, place: sum(occurring.map((other) => shareAfter(own, other.own))) }))
    .sort((a, b) => a.place - b.place)
    .map(({ label }) => label);
}

export const countSequences = (sequences: readonly string[][]): CohortOrder["sequences"] =>
  [...groupBy(sequences, (own) => JSON.stringify(own)).values()]
    .map((same) => ({ labels: same[0]!, operations: same.length }))
    .sort((a, b) => b.operations - a.operations);
