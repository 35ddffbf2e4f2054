// Finds the few operations that are unusual. docs/guides/cohort.md gives the method.
import { append, distinct, formatCount, getOrInsert, groupBy } from "@surgkit/base/internal";
import { criticalValue } from "@surgkit/eval/internal";
import { median, type Observation, type Series, type TimedOperation } from "./observations.js";
import type { Outlier } from "./types.js";
import { formatLength } from "./words.js";

/** With fewer operations than this, nothing is usual. */
export const FEWEST_FOR_OUTLIERS = 6;
/** The most operations that are marked for a length, and for each of phases that are missing or rare, and an odd order. */
const MOST = { lengths: 0.1, events: 0.04 };
/** However alike the others are, a length must differ by this factor, and by this share of a whole operation. */
const LEAST = { factor: 1.5, share: { long: 0.1, short: 0.02 } };
/** However much the others vary, and however few they are, this factor is long if it adds this share of a whole operation. */
const ENOUGH = { factor: 4, share: 0.25 };
/** The chance that an ordinary operation is marked for any of its lengths. A long phase is what people look for. */
const CHANCE = { long: 0.05, short: 0.01 };
/** For normal values: the standard deviation in median absolute deviations, and how much of the sample that estimate uses. */
const MAD = { scale: 1.4826, efficiency: 0.37 };
/** Seconds by which two tasks' labels may differ on where a recording ends. */
const ROUNDING = 2;

interface Found extends Omit<Outlier, "reason"> {
  operation: TimedOperation;
  /** Without its full stop. */
  reason: string;
}

/** Something that some of the operations show, of those that could have. */
interface Event {
  found: Found[];
  count: number;
  of: number;
}

/** So many of `count`, but in a small cohort up to five. */
const quota = (share: number, count: number): number =>
  Math.max(Math.floor(share * count), Math.min(5, Math.ceil(count / 4)));

/** Each with how far past the limit it is. */
function oddLengths(
  { task, label, observations }: Series,
  tests: number,
  usualLength: number,
): (Found & { excess: number })[] {
  const values = observations.flatMap(({ seconds, isWhole }) => (isWhole && seconds > 0 ? seconds : []));
  if (values.length < FEWEST_FOR_OUTLIERS) return [];
  const logs = values.map(Math.log);
  const [centre, usual] = [median(logs), median(values)];
  const spread = MAD.scale * median(logs.map((value) => Math.abs(value - centre)));
  const limitOf = (chance: number): number =>
    Math.max(spread * criticalValue(chance / tests, MAD.efficiency * logs.length), Math.log(LEAST.factor));
  const enough = Math.log(Math.max(ENOUGH.factor, 1 + (ENOUGH.share * usualLength) / usual));
  const limits = { long: Math.min(limitOf(CHANCE.long), enough), short: limitOf(CHANCE.short) };
  return observations.flatMap(({ operation, seconds, unseen, predicted, isWhole }) => {
    const isLong = seconds > usual;
    // It is short only if it would still be so with all the time in which it may have gone on.
    const [bound, kind] = isLong ? [seconds, "long" as const] : [seconds + unseen, "short" as const];
    const excess = ((isLong ? 1 : -1) * (Math.log(bound) - centre)) / limits[kind];
    if (seconds === 0 || excess <= 1 || Math.abs(bound - usual) < LEAST.share[kind] * usualLength) return [];
    const took = `${label ?? "The operation"} was ${kind}: ${isWhole ? "" : "at least "}${formatLength(seconds)}`;
    const times = isLong ? `${(seconds / usual).toFixed(1)} times` : "against";
    return {
      operation,
      kind,
      task,
      label,
      predicted,
      excess,
      reason: `${took}, ${times} the median of ${formatLength(usual)}`,
    };
  });
}

/**
 * The phase that an operation's labels would have had next, where that is the only one left that nearly all have. With
 * more to come, or with time after them, it is the labels that are unfinished.
 */
function missingEndings(phases: readonly Series[]): Set<Observation> {
  const order = phases.map(({ label }) => label);
  const lacking = phases.flatMap(({ task, observations }, rank) => {
    const seen = observations.filter(({ seconds, isWhole }) => seconds > 0 || isWhole);
    const absent = seen.filter(({ seconds }) => seconds === 0).length;
    if (absent > MOST.events * seen.length) return [];
    return observations.filter(({ operation, seconds, unseen }) => {
      const last = operation.tasks.get(task)!.segments.at(-1);
      const isAtEnd = last && last.span.to >= operation.duration - ROUNDING && order.indexOf(last.label) < rank;
      return seconds === 0 && unseen === Infinity && isAtEnd;
    });
  });
  return new Set([...groupBy(lacking, ({ operation }) => operation).values()].filter((own) => !own[1]).flat());
}

function presenceEvents({ task, label, observations }: Series, endings: ReadonlySet<Observation>): Event[] {
  const present = observations.filter(({ seconds }) => seconds > 0);
  const usual = median(present.map(({ seconds }) => seconds));
  // Those that probably lack it too show that it is optional, although they are not marked.
  const absent = observations.filter((own) => (own.seconds === 0 && own.unseen < usual) || endings.has(own));
  const of = present.length + absent.length;
  const mark =
    (kind: Outlier["kind"], reason: string) =>
    ({ operation, predicted }: Observation): Found => ({ operation, kind, task, label, predicted, reason });
  const having = `${formatCount(present.length)} of ${formatCount(of)} operations`;
  const reason = `${label!} is missing, though ${having} have it`;
  const missing = [
    ...absent.filter(({ isWhole }) => isWhole).map(mark("missing", reason)),
    ...absent.filter((own) => endings.has(own)).map(mark("missing", `${reason}. Its labels may only stop early`)),
  ];
  return [
    { found: missing, count: absent.length, of },
    { found: present.map(mark("rare", `It has ${label!}, which is in only ${having}`)), count: present.length, of },
  ];
}

/** One for each two phases of which the earlier came, or came again, after the later. */
function orderEvents(
  task: string,
  order: readonly string[],
  sequences: ReadonlyMap<TimedOperation, string[]>,
): Event[] {
  const all = [...sequences].map(([operation, own]) => ({
    operation,
    first: order.map((label) => own.indexOf(label)),
    last: order.map((label) => own.lastIndexOf(label)),
  }));
  return order.flatMap((label, early) =>
    order.slice(early + 1).map((other, step) => {
      const late = early + 1 + step;
      const both = all.filter(({ first }) => first[early]! >= 0 && first[late]! >= 0);
      const odd = both.filter(({ first, last }) => last[early]! > first[late]!);
      const found = odd.map(({ operation, first }): Found => {
        const what = `${label} ${first[early]! < first[late]! ? "was resumed" : "came"} after ${other}`;
        const reason = `The order was odd: ${what}, as in only ${formatCount(odd.length)} of ${formatCount(both.length)} operations`;
        return {
          operation,
          kind: "order",
          task,
          label,
          predicted: operation.tasks.get(task)!.predicted.length > 0,
          reason,
        };
      });
      return { found, count: odd.length, of: both.length };
    }),
  );
}

/** The rarest events, for as long as few operations show any of them. */
function rarest(events: readonly Event[], operations: number): Found[] {
  const rare = events.filter(({ count, of }) => of >= FEWEST_FOR_OUTLIERS && count <= Math.max(1, MOST.events * of));
  let kept: Found[] = [];
  for (const [, same] of [...groupBy(rare, ({ count }) => count)].sort(([a], [b]) => a - b)) {
    const more = [...kept, ...same.flatMap(({ found }) => found)];
    if (distinct(more.map(({ operation }) => operation)).length > quota(MOST.events, operations)) break;
    kept = more;
  }
  return kept;
}

/** `series` are those of the task that has an order. `passedOver` counts the operations that were past a limit, but too many to mark. */
export function findOutliers(
  series: readonly Series[],
  order: readonly string[],
  sequences: ReadonlyMap<TimedOperation, string[]>,
): { outliers: Map<TimedOperation, Outlier[]>; passedOver: number } {
  const [{ task, observations }, ...phases] = series as [Series, ...Series[]];
  const usualLength = median(observations.map(({ seconds }) => seconds));
  const lengths = series
    .flatMap((own) => oddLengths(own, series.length, usualLength))
    .sort((a, b) => b.excess - a.excess);
  const past = distinct(lengths.map(({ operation }) => operation));
  const furthest = new Set(past.slice(0, quota(MOST.lengths, observations.length)));
  const oddOrders = new Map<TimedOperation, Found>();
  // One phase out of its place is out of order with several, and one of those says it.
  for (const own of rarest(orderEvents(task, order, sequences), observations.length))
    getOrInsert(oddOrders, own.operation, () => own);
  const [outliers, endings] = [new Map<TimedOperation, Outlier[]>(), missingEndings(phases)];
  for (const { operation, kind, label, predicted, reason } of [
    ...lengths.filter((own) => furthest.has(own.operation)),
    ...rarest(
      phases.flatMap((own) => presenceEvents(own, endings)),
      observations.length,
    ),
    ...oddOrders.values(),
  ])
    append(outliers, operation, {
      kind,
      task,
      label,
      predicted,
      reason: `${reason}${predicted ? " (predicted)" : ""}.`,
    });
  return { outliers, passedOver: past.length - furthest.size };
}
