// Decodes any model's predictions, trusting them as far as their own flicker allows.
import { countEach, distinct, invalidArgument, some } from "@surgkit/base/internal";
import type { Span } from "@surgkit/video";
import { isPredicted, segmentsOf } from "../format/segments.js";
import { byStart, spansOf, unite } from "../format/spans.js";
import type { Segment, Timeline, TimelineStep, TrueSpan } from "../format/timeline.js";
import { decode, likeliest } from "./decode.js";
import { countOrder, type PhaseOrder } from "./order.js";

export interface SmoothOptions {
  /** Decides each moment by earlier predictions alone, as during an operation. */
  causal?: boolean;
}

/** At most a second of one segment. */
interface Piece {
  span: Span;
  phase: number;
  /** A person said so. */
  isCertain: boolean;
  scores?: TimelineStep["scores"];
}

/** How much a second of predictions counts, as a share of one observation, and how often they are wrong. */
interface Trust {
  weight: number;
  errorRate: number;
}

/** Low, so that the first decoding finds the longer errors too. */
const FIRST_TRUST: Trust = { weight: 0.1, errorRate: 0.1 };
/** Below this, short phases are lost for no gain in accuracy. */
const LEAST_WEIGHT = 0.1;
const FLICKER_SECONDS = 10;
const ROUNDS = 4;
/** A causal decoding finds its trust anew after this many pieces, or after this share more of them. */
const REVIEW = { pieces: 30, share: 0.15 };
/** Limits the work that one absurd span can cause. */
const MOST_SECONDS = 7 * 24 * 3600;

function piecesOf({ operation, segments, steps }: Timeline, classes: readonly string[]): Piece[] {
  const pieces: Piece[] = [];
  let next = 0;
  for (const segment of segments) {
    const { span, label } = segment;
    if (!(span.to - segments[0]!.span.from <= MOST_SECONDS))
      throw invalidArgument(`The predictions of ${operation} last over a week. Check that their times are seconds.`);
    for (let from = Math.max(span.from, pieces.at(-1)?.span.to ?? -Infinity); from < span.to;) {
      const to = Math.min(Math.floor(from) + 1, span.to);
      while (next < steps.length && steps[next]!.span.to <= from) next++;
      const scores = steps[next] && steps[next]!.span.from <= from ? steps[next]!.scores : undefined;
      pieces.push({ span: { from, to }, phase: classes.indexOf(label), isCertain: !isPredicted(segment), scores });
      from = to;
    }
  }
  return pieces;
}

const countRuns = (items: readonly { phase: number }[]): number =>
  items.filter(({ phase }, i) => phase !== items[i - 1]?.phase).length;

class Smoother {
  constructor(
    private readonly order: PhaseOrder,
    private readonly classes: readonly string[],
    /** Nine in ten labelled operations have no more runs than this. */
    private readonly usualRuns: number,
  ) {}

  /** With `soft`, a piece's probabilities count, where it has them and they agree with its segment. */
  decode(pieces: readonly Piece[], trustAt: (piece: number) => Trust, soft: boolean, causal: boolean): Float32Array {
    const count = this.classes.length;
    const evidence = new Float64Array(pieces.length * count);
    for (const [i, { span, phase, isCertain, scores }] of pieces.entries()) {
      const { weight, errorRate } = trustAt(i);
      const given = soft && scores && !isCertain ? this.classes.map((name) => scores[name] ?? 0) : [];
      const isSoft = given[phase]! > 0 && given.every((score) => score >= 0 && score <= given[phase]! && score <= 1);
      // A piece after a gap is a fresh observation.
      const waited = span.to - (pieces[i - 1]?.span.to ?? span.from);
      const [power, floor] = isCertain ? [1, 1e-9] : [Math.min(1, weight * waited), errorRate / (count - 1)];
      for (let other = 0; other < count; other++) {
        const score = isSoft ? given[other]! : Number(other === phase);
        evidence[i * count + other] = ((1 - errorRate) * score + floor) ** power;
      }
    }
    const times = pieces.map(({ span }) => span.from);
    return decode(this.order, times, evidence, causal);
  }

  /** A short phase is no flicker by itself, unless it interrupts another or comes more than once. */
  #flickers(pieces: readonly Piece[], isOpen: boolean): boolean {
    const runs: { phase: number; seconds: number }[] = [];
    for (const { span, phase } of pieces) {
      if (runs.at(-1)?.phase !== phase) runs.push({ phase, seconds: 0 });
      runs.at(-1)!.seconds += span.to - span.from;
    }
    if (runs.length > 2 * this.usualRuns) return true;
    const counts = countEach(runs.map(({ phase }) => phase));
    return runs.slice(0, isOpen ? -1 : undefined).some(({ phase, seconds }, i) => {
      const interrupts = i > 0 && runs[i - 1]!.phase === runs[i + 1]?.phase;
      return seconds < FLICKER_SECONDS && (interrupts || counts.get(phase)! > 1);
    });
  }

  /**
   * Errors come in runs, and a run is worth about one observation however long it is. So this decodes, takes the runs
   * that were overruled for the errors, and decodes again by their length. Undefined where none is overruled.
   * With `isOpen` the predictions go on, and their last run may yet prove to be a phase.
   */
  trustIn(pieces: readonly Piece[], isOpen: boolean): Trust | undefined {
    if (!this.#flickers(pieces, isOpen)) return undefined;
    const last = pieces.at(-1)?.phase;
    const judged = isOpen ? pieces.findLastIndex(({ phase }) => phase !== last) + 1 : pieces.length;
    let trust = FIRST_TRUST;
    for (let round = 0; round < ROUNDS; round++) {
      const probabilities = this.decode(pieces, () => trust, false, false);
      let [runs, wrong, all, before] = [0, 0, 0, -1];
      for (const [i, { span, phase }] of pieces.slice(0, judged).entries()) {
        const isWrong = likeliest(probabilities, i, this.classes.length) !== phase;
        all += span.to - span.from;
        if (isWrong) wrong += span.to - span.from;
        if (isWrong && before !== phase) runs++;
        before = isWrong ? phase : -1;
      }
      if (runs === 0) return undefined;
      // Runs of a mean length m, if geometric, correlate over 2m - 1 seconds. One more run, of a second, is assumed.
      const correlated = (2 * (wrong + 1)) / (runs + 1) - 1;
      trust = { weight: Math.max(LEAST_WEIGHT, 1 / Math.max(1, correlated)), errorRate: Math.min(0.5, wrong / all) };
    }
    return trust;
  }

  /** For each piece, from the pieces before it. */
  trustSoFar(pieces: readonly Piece[]): (Trust | undefined)[] {
    let [due, trust]: [number, Trust | undefined] = [REVIEW.pieces, undefined];
    return pieces.map((_, i) => {
      if (i < due) return trust;
      due = i + Math.max(REVIEW.pieces, REVIEW.share * i);
      return (trust = this.trustIn(pieces.slice(0, i), true));
    });
  }
}

/** Predictions that are followed as they are. */
const FULL_TRUST: Trust = { weight: 1, errorRate: 0.001 };

/**
 * Decodes a timeline of phases by their order and lengths in `others`, which are other operations' labels. How far to
 * trust it is found from its own flicker, so one that has none is returned as it is. What a person labelled or confirmed
 * is kept.
 */
export function smoothTimeline(
  timeline: Timeline,
  others: readonly (readonly TrueSpan[])[],
  { causal = false }: SmoothOptions = {},
): Timeline {
  const { operation, task, segments } = timeline;
  if (timeline.multiLabel)
    throw invalidArgument(`Several classes of ${task} may hold at once, so they have no order to decode by.`);
  const labelled = others.map((spans) => spans.filter(({ span, labels }) => labels.length > 0 && span.to < Infinity));
  const classes = distinct(labelled.flat().map(({ labels }) => labels[0]!));
  if (classes.length < 2)
    throw invalidArgument(`Decoding ${task} needs the labels of other operations, with at least two classes.`);
  // A class that the labels lack has no place in their order, so it stays as it was predicted.
  const isStrange = ({ label }: Segment): boolean => !classes.includes(label);
  if (segments.length > 0 && segments.every(isStrange)) {
    const problem = `The ${task} of ${operation} is predicted as ${some(distinct(segments.map(({ label }) => label)))}, but the labels have ${some(classes)}`;
    throw invalidArgument(`${problem}. Name the classes alike.`);
  }
  const sequences = labelled
    .filter(({ length }) => length > 0)
    .map((spans) => ({
      extent: { from: 0, to: spans.at(-1)!.span.to },
      spans: spans.map(({ span, labels }) => ({ span, phase: classes.indexOf(labels[0]!) })),
    }));
  const runs = sequences.map(({ spans }) => countRuns(spans)).sort((a, b) => a - b);
  const usualRuns = runs[Math.floor(0.9 * runs.length)]!;
  const smoother = new Smoother(countOrder(sequences, classes.length), classes, usualRuns);
  const pieces = piecesOf({ ...timeline, segments: segments.filter((own) => !isStrange(own)) }, classes);
  const overall = causal ? undefined : smoother.trustIn(pieces, false);
  const trusts = causal ? smoother.trustSoFar(pieces) : pieces.map(() => overall);
  if (!trusts.some(Boolean)) return timeline;

  const probabilities = smoother.decode(pieces, (i) => trusts[i] ?? FULL_TRUST, true, causal);
  const decoded = pieces.flatMap(({ span, phase, isCertain, scores }, i) => {
    const best = trusts[i] ? likeliest(probabilities, i, classes.length) : phase;
    const label = classes[best]!;
    const confidence = trusts[i] ? probabilities[i * classes.length + best]! : (scores?.[label] ?? 1);
    return isCertain ? [] : { span, label, scores: { [label]: confidence } };
  });
  const { seconds = 0, lookedAhead = false } = timeline.smoothing ?? {};
  return {
    ...timeline,
    classes: distinct([...timeline.classes, ...classes]),
    segments: [
      ...segmentsOf(decoded, ({ label }) => [label]),
      ...segments.filter((own) => !isPredicted(own) || isStrange(own)),
    ].sort(byStart),
    // The model's probabilities and its accuracy are those of what it predicted, and no longer of this.
    steps: [],
    covered: timeline.covered ?? (timeline.steps.length > 0 ? unite(spansOf(timeline.steps)) : undefined),
    calibrated: false,
    validation: undefined,
    smoothing: { seconds, lookedAhead: lookedAhead || !causal, decoded: true },
  };
}
