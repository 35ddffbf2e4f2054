// Sets the true classes beside a timeline's steps.
import { isDeepStrictEqual } from "node:util";
import { distinct } from "@surgkit/base/internal";
import type { Span } from "@surgkit/video";
import { roundToMicroseconds } from "@surgkit/video/internal";
import { joined } from "./spans.js";
import type { TimelineStep, TrueSpan } from "./timeline.js";

function piecesOf({ from, to }: Span, reference: readonly TrueSpan[]): TrueSpan[] {
  const bounds = reference.flatMap(({ span }) => [span.from, span.to]).filter((time) => time > from && time < to);
  const cuts = distinct([from, ...bounds, to]).sort((a, b) => a - b);
  const pieces: TrueSpan[] = [];
  for (const [i, end] of cuts.slice(1).entries()) {
    const holding = reference.filter(({ span }) => span.from <= cuts[i]! && span.to >= end);
    if (holding.length === 0) continue;
    const [labels, last] = [distinct(holding.flatMap(({ labels }) => labels)), pieces.at(-1)];
    if (last?.span.to === cuts[i] && isDeepStrictEqual(last!.labels, labels)) last!.span.to = end;
    else pieces.push({ span: { from: cuts[i]!, to: end }, labels });
  }
  return pieces;
}

/** The classes that hold for most of the labelled time. */
function mostOf(pieces: readonly TrueSpan[], multiLabel: boolean): string[] | undefined {
  const held = new Map<string, number>();
  let labelled = 0;
  for (const { span, labels } of pieces) {
    for (const label of labels) held.set(label, (held.get(label) ?? 0) + span.to - span.from);
    labelled += span.to - span.from;
  }
  const longest = [...held].sort(([, a], [, b]) => b - a);
  if (!multiLabel) return longest[0] && [longest[0][0]];
  return labelled > 0 ? longest.filter(([, seconds]) => seconds >= labelled / 2).map(([label]) => label) : undefined;
}

/** The true classes for each of `spans`, which are in order, as a step holds them. Undefined where nothing is known. */
export function truthIn(
  spans: readonly Span[],
  reference: readonly TrueSpan[],
  multiLabel: boolean,
): (Required<Pick<TimelineStep, "labels" | "trueSpans">> | undefined)[] {
  const waiting = reference
    .map(({ span, labels }) => ({
      span: { from: roundToMicroseconds(span.from), to: roundToMicroseconds(span.to) },
      labels,
    }))
    .sort((a, b) => b.span.from - a.span.from);
  let current: TrueSpan[] = [];
  return spans.map((step) => {
    while (waiting.length > 0 && waiting.at(-1)!.span.from < step.to) current.push(waiting.pop()!);
    current = current.filter(({ span }) => span.to > step.from);
    const [only] = current;
    // Nearly every step lies within one label.
    if (
      current.length === 1 &&
      only!.span.from <= step.from &&
      only!.span.to >= step.to &&
      (multiLabel || only!.labels.length === 1)
    )
      return { labels: [...only!.labels], trueSpans: [{ span: { ...step }, labels: only!.labels }] };
    const trueSpans = piecesOf(step, current);
    const labels = mostOf(trueSpans, multiLabel);
    return labels && { labels, trueSpans };
  });
}

/** The truth that steps carry, with neighbours that say the same joined. */
export const truthOf = (steps: readonly TimelineStep[]): TrueSpan[] =>
  joined(steps.flatMap(({ span, labels, trueSpans = labels ? [{ span, labels }] : [] }) => trueSpans));
