import { distinct, groupBy, invalidArgument, sum } from "@surgkit/base/internal";
import { mean, spread, type Spread } from "../statistics/summary.js";
import { classIndex, percent } from "./classes.js";

/** Seconds, half-open. */
export interface PhaseSpan {
  from: number;
  to: number;
  phase: string;
}

/** The spans of each side may come in any order and leave gaps, but must not overlap. */
export interface Timeline {
  operation: string;
  /** Time that this does not cover is not scored. */
  reference: readonly PhaseSpan[];
  /** Labelled time that this does not cover is wrong. */
  prediction: readonly PhaseSpan[];
}

/** From 0 to 100, weighted by time. */
export interface PhaseScores<Value = number> {
  precision: Value;
  recall: Value;
  jaccard: Value;
}

export interface TimelineScores extends PhaseScores<Spread> {
  /** Names the variant. */
  variant: string;
  accuracy: Spread;
  /** Precision, recall and Jaccard are means over the phases in that operation's reference. `seconds` were scored. */
  operations: (PhaseScores & { operation: string; seconds: number; accuracy: number })[];
  /** Over the operations whose reference has the phase. */
  phases: (PhaseScores<Spread> & { name: string; operations: number })[];
  /** Seconds, as `confusion[true][predicted]` in the order of `phases`. One more column is time with no prediction. */
  confusion: number[][];
}

/** Times that were computed apart, such as one clip's end and the next one's start, may cross by this much. */
const ROUNDING = 1e-6;

function ordered(spans: readonly PhaseSpan[], owner: string): PhaseSpan[] {
  const sorted = spans.toSorted((a, b) => a.from - b.from);
  sorted.forEach(({ from, to }, i) => {
    if (!(to > from && Number.isFinite(to - from)))
      throw invalidArgument(`${owner} has a span from ${from} to ${to}. A span must end after it starts.`);
    if (i > 0 && from < sorted[i - 1]!.to - ROUNDING)
      throw invalidArgument(`${owner} has spans that overlap at ${from} s. Give each moment one phase.`);
  });
  return sorted;
}

/** Returns a function that finds the span around a time, widened by `margin`, for times that never decrease. */
function cursor(spans: readonly PhaseSpan[], margin = 0): (time: number) => PhaseSpan | undefined {
  let at = 0;
  return (time) => {
    while (at < spans.length && spans[at]!.to + margin <= time) at++;
    const span = spans[at];
    return span && span.from - margin <= time ? span : undefined;
  };
}

/** Cuts an operation wherever anything changes, and adds each piece's seconds to its cell. */
function confusionOf(timeline: Timeline, phases: readonly string[], relax: number): number[][] {
  const reference = ordered(timeline.reference, `The reference of ${JSON.stringify(timeline.operation)}`);
  const prediction = ordered(timeline.prediction, `The prediction of ${JSON.stringify(timeline.operation)}`);
  if (reference.length === 0) throw invalidArgument(`The reference of ${timeline.operation} has no spans to score.`);
  const cuts = Float64Array.from([
    ...reference.flatMap(({ from, to }) => [from - relax, from, to, to + relax]),
    ...prediction.flatMap(({ from, to }) => [from, to]),
  ]).sort();
  const [truthAt, predictionAt] = [cursor(reference), cursor(prediction)];
  const nearby = new Map(
    [...groupBy(reference, ({ phase }) => phase)].map(([phase, spans]) => [phase, cursor(spans, relax)]),
  );
  const indexOf = classIndex(phases);
  const confusion = emptyConfusion(phases);
  for (let i = 1; i < cuts.length; i++) {
    const time = cuts[i - 1]!;
    const truth = truthAt(time)?.phase;
    if (truth === undefined) continue;
    const predicted = predictionAt(time)?.phase;
    const column = predicted === undefined ? phases.length : indexOf(nearby.get(predicted)?.(time) ? truth : predicted);
    confusion[indexOf(truth)]![column]! += cuts[i]! - time;
  }
  return confusion;
}

function emptyConfusion(phases: readonly string[]): number[][] {
  return phases.map(() => Array<number>(phases.length + 1).fill(0));
}

/** Null for a phase that the reference lacks. */
function scorePhase(confusion: readonly number[][], phase: number): PhaseScores | null {
  const right = confusion[phase]![phase]!;
  const labelled = sum(confusion[phase]!);
  const predicted = sum(confusion.map((row) => row[phase]!));
  if (labelled === 0) return null;
  return {
    precision: percent(right, predicted) ?? 0,
    recall: (100 * right) / labelled,
    jaccard: (100 * right) / (labelled + predicted - right),
  };
}

function summarise<Value>(
  scores: readonly (PhaseScores | null)[],
  summary: (values: (number | null)[]) => Value,
): PhaseScores<Value> {
  const of = (key: keyof PhaseScores): Value => summary(scores.map((score) => score?.[key] ?? null));
  return { precision: of("precision"), recall: of("recall"), jaccard: of("jaccard") };
}

/**
 * Phase accuracy, precision, recall and Jaccard of each operation, then their mean and SD over operations. Spans count
 * by their length. Unlabelled time is not scored, labelled time without a prediction is wrong, and a phase that is
 * never predicted has a precision of 0. `relax` treats all phases alike, so it does not reproduce the Cholec80 MATLAB
 * script.
 *
 * @param options - With `relax` seconds (0 by default), a moment also counts as right if the reference has the predicted
 * phase within that time of it. `phases` fixes their order, and refuses any other; by default they are sorted.
 */
export function scoreTimelines(
  timelines: readonly Timeline[],
  options: { relax?: number; phases?: readonly string[] } = {},
): TimelineScores {
  const { relax = 0 } = options;
  if (!(relax >= 0 && relax < Infinity)) throw invalidArgument(`relax must be 0 or more seconds, not ${relax}.`);
  for (const [operation, { length }] of groupBy(timelines, (timeline) => timeline.operation)) {
    if (length > 1)
      throw invalidArgument(
        `Operation ${JSON.stringify(operation)} has two timelines or more. Join their spans in one.`,
      );
  }
  const spans = timelines.flatMap(({ reference, prediction }) => reference.concat(prediction));
  const phases = options.phases ?? distinct(spans.map(({ phase }) => phase)).sort();
  const confusions = timelines.map((timeline) => confusionOf(timeline, phases, relax));
  const scores = confusions.map((confusion) => phases.map((_, phase) => scorePhase(confusion, phase)));
  const operations = confusions.map((confusion, i) => {
    const seconds = sum(confusion.flat());
    const accuracy = (100 * sum(confusion.map((row, phase) => row[phase]!))) / seconds;
    return {
      operation: timelines[i]!.operation,
      seconds,
      accuracy,
      ...summarise(scores[i]!, (values) => mean(values)!),
    };
  });
  return {
    variant: `${relax === 0 ? "Strict" : `Relaxed by ${relax} s`}, weighted by time, over each operation's own phases`,
    accuracy: spread(operations.map(({ accuracy }) => accuracy)),
    ...summarise(operations, spread),
    operations,
    phases: phases.map((name, phase) => {
      const present = scores.map((ofOperation) => ofOperation[phase] ?? null).filter((score) => score !== null);
      return { name, operations: present.length, ...summarise(present, spread) };
    }),
    confusion: emptyConfusion(phases).map((row, i) => row.map((_, j) => sum(confusions.map((one) => one[i]![j]!)))),
  };
}
