// Each operation's figures, and which of them can be trusted where time is unlabelled, unknown or excluded.
import { sum } from "@surgkit/base/internal";
import { quantile } from "@surgkit/eval/internal";
import { secondsByClass, type Segment } from "@surgkit/timeline/format";
import { isPredicted, secondsIn, spansOf, without } from "@surgkit/timeline/format/internal";
import type { Span } from "@surgkit/video";
import type { KnownOperation, KnownTask } from "../operations/known.js";

export interface TimedTask extends KnownTask {
  seconds: Map<string, number>;
  predictedSeconds: Map<string, number>;
  /** Unlabelled, unknown or excluded. */
  gaps: Span[];
}

export interface TimedOperation {
  known: KnownOperation;
  duration: number;
  tasks: Map<string, TimedTask>;
}

/** One figure of one operation. */
export interface Observation {
  operation: TimedOperation;
  seconds: number;
  /** How much longer it may have been. */
  unseen: number;
  predicted: boolean;
  /** Whether it counts in distributions. */
  isWhole: boolean;
}

export interface Series {
  task: string;
  /** Null for the length of the whole operation. */
  label: string | null;
  observations: Observation[];
}

/** A figure is whole if the time in which it may have gone on unseen is at most this share of it. */
const SLACK = 0.1;

export const sorted = (values: readonly number[]): Float64Array => Float64Array.from(values).sort();
export const median = (values: readonly number[]): number => quantile(sorted(values), 0.5);

export function timed(known: KnownOperation, names: readonly string[]): TimedOperation {
  const own = Object.entries(known.tasks).filter(([name, { covered }]) => names.includes(name) && covered.length > 0);
  let duration = known.duration ?? 0;
  for (const spans of [known.excluded, ...own.flatMap(([, { covered, segments }]) => [covered, spansOf(segments)])])
    for (const { to } of spans) if (to < Infinity && to > duration) duration = to;
  const tasks = own.map(([name, task]): [string, TimedTask] => {
    const [seconds, predictedSeconds] = [
      secondsByClass(task.segments),
      secondsByClass(task.segments.filter(isPredicted)),
    ];
    return [name, { ...task, seconds, predictedSeconds, gaps: without([{ from: 0, to: duration }], task.covered) }];
  });
  return { known, duration, tasks: new Map(tasks) };
}

/** Where nearly every operation has such gaps and they are short, as between phases or before the first, no part is lost. */
function judged(task: string, label: string | null, found: readonly Omit<Observation, "isWhole">[]): Series {
  const present = found.filter(({ seconds }) => seconds > 0);
  const gaps = sorted(present.map(({ unseen }) => unseen).filter(Number.isFinite));
  const [habit, usual] = [3 * (gaps[(gaps.length - 1) >> 2] ?? 0), median(present.map(({ seconds }) => seconds))];
  const observations = found.map((own) => {
    const { duration, tasks } = own.operation;
    // Spot checks and sparse frames have gaps everywhere too, but there most of the time was not seen.
    const excused = secondsIn(tasks.get(task)!.gaps) < duration / 2 ? Math.min(habit, duration / 4) : 0;
    const allowed = own.seconds > 0 ? Math.max(SLACK * own.seconds, excused) : SLACK * usual;
    return { ...own, isWhole: own.unseen === 0 || own.unseen <= allowed };
  });
  return { task, label, observations };
}

/** Time between two phases. One that is undefined is the start or the end of the recording. */
interface Gap {
  before?: string;
  after?: string;
  seconds: number;
}

function gapsBetween(segments: readonly Segment[], end: number): Gap[] {
  return [...segments, undefined].flatMap((after, i) => {
    const before = segments[i - 1];
    const seconds = (after?.span.from ?? end) - (before?.span.to ?? 0);
    return seconds > 0 ? { before: before?.label, after: after?.label, seconds } : [];
  });
}

/** The operations that lack the usual last phase, and whose recording or prediction does not show that they ended there. */
export function stoppingEarly(
  operations: readonly TimedOperation[],
  task: string,
  order: readonly string[],
): Set<TimedOperation> {
  const labelled = operations.filter(({ tasks }) => tasks.has(task));
  const has = ({ tasks }: TimedOperation, label: string): boolean => tasks.get(task)!.seconds.has(label);
  const inAtLeast = (share: number): number[] =>
    order.flatMap((label, rank) =>
      labelled.filter((own) => has(own, label)).length >= share * labelled.length ? rank : [],
    );
  // Where most are only partly labelled, the true ending is not common. One optional phase may follow it, but not two.
  const last = order.slice(Math.max(inAtLeast(0.5).at(-1) ?? 0, inAtLeast(0.15).at(-2) ?? 0));
  // A model goes through the whole recording.
  const endsThere = ({ known, tasks, duration }: TimedOperation): boolean =>
    known.duration !== undefined || tasks.get(task)!.predicted.at(-1)?.to === duration;
  return new Set(labelled.filter((own) => !endsThere(own) && !last.some((label) => has(own, label))));
}

/** The length of the operation, and then each class of a task in which one holds at a time. */
export function phaseSeries(
  operations: readonly TimedOperation[],
  task: string,
  order: readonly string[],
  unfinished: ReadonlySet<TimedOperation>,
): Series[] {
  const ranks = new Map<string | undefined, number>(order.map((label, rank) => [label, rank]));
  const all = operations.flatMap((operation) => {
    const own = operation.tasks.get(task);
    return own
      ? { operation, own, gaps: gapsBetween(own.segments, unfinished.has(operation) ? Infinity : operation.duration) }
      : [];
  });
  const secondsOf = (gaps: readonly Gap[]): number => sum(gaps.map(({ seconds }) => seconds));
  const lengths = all.map(({ operation, own: { segments, predicted }, gaps }) => ({
    operation,
    seconds: (segments.at(-1)?.span.to ?? 0) - (segments[0]?.span.from ?? 0),
    unseen: secondsOf(gaps.filter(({ before, after }) => before === undefined || after === undefined)),
    predicted: predicted.length > 0,
  }));
  const classes = order.map((label, rank) => {
    const adjoins = ({ before, after }: Gap): boolean => before === label || after === label;
    const couldHold = ({ before, after }: Gap): boolean => {
      const [first, second] = [ranks.get(before) ?? -1, ranks.get(after) ?? Infinity];
      // Neighbouring phases often change places, and a gap in an odd order could hold any.
      return first > second || (first - 1 <= rank && rank <= second + 1);
    };
    const found = all.map(({ operation, own, gaps }) => {
      const seconds = own.seconds.get(label) ?? 0;
      const predicted = seconds > 0 ? own.predictedSeconds.has(label) : own.predicted.length > 0;
      // Most of an operation could hold any phase, whichever two lie at its ends.
      const isVast = (gap: Gap): boolean => gap.seconds > operation.duration / 2 && gap.seconds < Infinity;
      const hiding = gaps.filter((gap) => (seconds > 0 ? adjoins(gap) : couldHold(gap) || isVast(gap)));
      return { operation, seconds, predicted, unseen: secondsOf(hiding) };
    });
    return judged(task, label, found);
  });
  return [judged(task, null, lengths), ...classes];
}

/** Each class of a task in which several may hold. Any gap could hold any of them. */
export function instrumentSeries(
  operations: readonly TimedOperation[],
  task: string,
  classes: readonly string[],
  unfinished: ReadonlySet<TimedOperation>,
): Series[] {
  const found = operations.flatMap((operation) => {
    const own = operation.tasks.get(task);
    if (!own) return [];
    const unseen = unfinished.has(operation) ? Infinity : secondsIn(own.gaps);
    return {
      operation,
      seconds: operation.duration - secondsIn(own.gaps),
      unseen,
      predicted: own.predicted.length > 0,
    };
  });
  const { observations } = judged(task, null, found);
  const secondsOf = ({ operation }: Observation, label: string): number =>
    operation.tasks.get(task)!.seconds.get(label) ?? 0;
  return classes.map((label) => ({
    task,
    label,
    observations: observations.map((own) => ({ ...own, seconds: secondsOf(own, label) })),
  }));
}
