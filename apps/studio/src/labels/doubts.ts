// Cuts a prediction into stretches for a person to check, in each of which the model is about equally sure.
import type { Timeline, TimelineStep, TrueSpan } from "@surgkit/timeline/format";
import { flatten, outside, within } from "@surgkit/timeline/spans";
import type { Span } from "@surgkit/video";

/** A stretch is cut where its certainty varies by more than this. */
const SPREAD = 0.3;
/** Surer moments that are shorter than this do not part two doubtful ones. */
const BRIDGED_SECONDS = 5;

export interface Doubt {
  span: Span;
  /** Null for footage that the model does not know or, where several classes may hold, in which it finds none. */
  label: string | null;
  confidence: number;
}

interface Moment {
  span: Span;
  certainty: number;
  label: string | null;
}

/** Where several classes may hold, the model is only as sure as it is of the least certain, present or absent. */
function momentOf({ span, scores }: TimelineStep, held: readonly string[], { classes, multiLabel }: Timeline): Moment {
  const scoreOf = (label: string): number => (Object.hasOwn(scores, label) ? scores[label]! : 0);
  const label = held.toSorted((a, b) => scoreOf(a) - scoreOf(b))[0] ?? null;
  const ofEach = (multiLabel ? classes : held).map((own) => (held.includes(own) ? scoreOf(own) : 1 - scoreOf(own)));
  return { span, label, certainty: Math.min(1, ...ofEach) };
}

/** Parts the moments below the middle of their range from those above it, and each of those again. */
function cut(moments: readonly Moment[]): (readonly Moment[])[] {
  const least = moments.reduce((own, { certainty }) => Math.min(own, certainty), 1);
  const most = moments.reduce((own, { certainty }) => Math.max(own, certainty), 0);
  if (most - least <= SPREAD) return [moments];
  const middle = (least + most) / 2;
  const starts = moments.flatMap(({ certainty }, i) =>
    i === 0 || certainty < middle !== moments[i - 1]!.certainty < middle ? i : [],
  );
  const runs = starts.map((from, i) => ({ from, to: starts[i + 1] ?? moments.length }));
  const isKept = ({ from, to }: Span): boolean =>
    moments[from]!.certainty >= middle && moments[to - 1]!.span.to - moments[from]!.span.from >= BRIDGED_SECONDS;
  const cuts = [...new Set([0, ...runs.filter(isKept).flatMap(({ from, to }) => [from, to]), moments.length])];
  if (cuts.length === 2) return [moments];
  return cuts.slice(1).flatMap((to, i) => cut(moments.slice(cuts[i], to)));
}

const certaintyOf = (moments: readonly Moment[]): number =>
  moments.reduce((sum, { certainty }) => sum + certainty, 0) / moments.length;

/** The slopes of a dip would each be a stretch of a second or two, so they join it. */
function withoutSlivers(parts: readonly (readonly Moment[])[]): Moment[][] {
  const isSliver = (part: readonly Moment[]): boolean => part.at(-1)!.span.to - part[0]!.span.from < BRIDGED_SECONDS;
  const joined: Moment[][] = [];
  for (const [i, part] of parts.entries()) {
    const before = parts[i - 1];
    const surer = before && (certaintyOf(before) > certaintyOf(part) ? before : part);
    if (surer && isSliver(surer)) joined[joined.length - 1] = [...joined.at(-1)!, ...part];
    else joined.push([...part]);
  }
  return joined;
}

/** The stretches of a piece of time in which the same classes hold. Together they cover it. */
function stretchesOf(piece: TrueSpan, steps: readonly TimelineStep[], timeline: Timeline): Doubt[] {
  if (steps.length === 0) {
    const { from, to } = piece.span;
    const own = timeline.segments.filter(({ span }) => span.from < to && span.to > from);
    const least = own.sort((a, b) => a.confidence - b.confidence)[0];
    return [{ span: piece.span, label: least?.label ?? null, confidence: least?.confidence ?? 1 }];
  }
  const parts = withoutSlivers(cut(steps.map((step) => momentOf(step, piece.labels, timeline))));
  return parts.map((moments, i) => ({
    span: {
      from: i === 0 ? piece.span.from : moments[0]!.span.from,
      to: parts[i + 1]?.[0]!.span.from ?? piece.span.to,
    },
    label: moments.reduce((least, own) => (own.certainty < least.certainty ? own : least)).label,
    confidence: certaintyOf(moments),
  }));
}

const kept = new WeakMap<Timeline, Doubt[]>();

/** They cover every segment, all unknown footage and, where several classes may hold, the rest of `covered`. */
export function doubtsOf(timeline: Timeline, covered: readonly Span[]): Doubt[] {
  if (kept.has(timeline)) return kept.get(timeline)!;
  const { segments, steps, multiLabel, unknown = [] } = timeline;
  const said = segments.map(({ span, label }) => ({ span, labels: [label] }));
  const looked = multiLabel ? covered.map((span) => ({ span, labels: [] })) : [];
  let first = 0;
  const doubts = within(flatten([...said, ...looked]), outside(unknown)).flatMap((piece) => {
    while (first < steps.length && steps[first]!.span.to <= piece.span.from) first++;
    let end = first;
    while (end < steps.length && steps[end]!.span.from < piece.span.to) end++;
    return stretchesOf(piece, steps.slice(first, end), timeline);
  });
  const all = [...doubts, ...unknown.map((span) => ({ span, label: null, confidence: 0 }))];
  kept.set(timeline, all);
  return all;
}
