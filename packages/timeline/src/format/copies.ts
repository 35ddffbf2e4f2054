// Chooses among the copies of one operation's task, such as its JSON, its CSV and its subtitles.
import { SurgkitError } from "@surgkit/base";
import { formatClock } from "@surgkit/base/internal";
import type { Copy } from "./forms/read-file.js";
import { labelsOf, withTruth } from "./labels.js";
import { classesOver, isPredicted } from "./segments.js";
import { differences } from "./spans.js";
import type { Timeline, TrueSpan } from "./timeline.js";

/** Label Studio's frames, and WebVTT's milliseconds, move a boundary by less than this. */
const TOLERANCE_SECONDS = 0.05;

export const hasPersonsWork = ({ segments, watched = [] }: Timeline): boolean =>
  watched.length > 0 || !segments.every(isPredicted);

/** What a person said in this copy, and would have to say again without it. */
export const workIn = ({ timeline, typed = [] }: Copy): TrueSpan[] => withTruth(labelsOf(timeline), typed);

/** The first time at which `part` says something that `whole` does not, if there is one. */
export function firstLoss(part: readonly TrueSpan[], whole: readonly TrueSpan[]): number | undefined {
  return differences(part, whole)
    .filter(({ from, to }) => to - from > TOLERANCE_SECONDS)
    .sort((a, b) => a.from - b.from)[0]?.from;
}

/** A person's copy is taken over a model's, or the other way for `predictions`. It must hold all that its like do. */
export function chooseCopy(copies: readonly Copy[], predictions: boolean): Copy {
  if (copies.length === 1) return copies[0]!;
  // A typed truth leaves the prediction beside it as it was.
  const isWorkedOn = ({ timeline, typed = [] }: Copy): boolean =>
    hasPersonsWork(timeline) || (!predictions && typed.length > 0);
  const preferred = copies.filter((copy) => isWorkedOn(copy) !== predictions);
  const rivals = (preferred.length > 0 ? preferred : copies)
    .map((copy) => ({ copy, says: isWorkedOn(copy) ? workIn(copy) : classesOver(copy.timeline.segments) }))
    .sort((a, b) => b.copy.timeline.steps.length - a.copy.timeline.steps.length);
  type Rival = (typeof rivals)[number];
  // One person's copy may have got further than another's, but a model's copies must be the same.
  const lossTo = (one: Rival, other: Rival): number | undefined =>
    firstLoss(other.says, one.says) ?? (isWorkedOn(one.copy) ? undefined : firstLoss(one.says, other.says));
  const best = rivals.reduce((leader, next) =>
    lossTo(leader, next) !== undefined && lossTo(next, leader) === undefined ? next : leader,
  );
  for (const other of rivals) {
    const time = other === best ? undefined : lossTo(best, other);
    if (time === undefined) continue;
    const { operation, task } = best.copy.timeline;
    const problem = `${best.copy.place} and ${other.copy.place} disagree on the ${task} of ${JSON.stringify(operation)}, at ${formatClock(time)}`;
    throw new SurgkitError("BAD_DATA", `${problem}. Keep the one that is right, or name its file alone.`);
  }
  const seen = copies.some(({ timeline }) => timeline.seen);
  return seen ? { ...best.copy, timeline: { ...best.copy.timeline, seen } } : best.copy;
}
