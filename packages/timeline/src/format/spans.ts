// Sets of time. Lists may come in any order and overlap, and results are in order and do not.
// A browser may bundle this, so it imports only types.
import type { Span } from "@surgkit/video";
import type { TrueSpan } from "./timeline.js";

/** Orders items by when they start. */
export const byStart = (a: { span: Span }, b: { span: Span }): number => a.span.from - b.span.from;

/** Each item's span. */
export const spansOf = (items: readonly { span: Span }[]): Span[] => items.map(({ span }) => span);

/** The sum of their lengths. */
export const secondsIn = (spans: readonly Span[]): number => spans.reduce((sum, { from, to }) => sum + to - from, 0);

/** Times that were computed apart, such as one step's end and the next one's start, may differ by this much. */
const ROUNDING = 2e-6;

/** The time that any of them covers. */
export function unite(spans: readonly Span[]): Span[] {
  const runs: Span[] = [];
  for (const { from, to } of spans.toSorted((a, b) => a.from - b.from)) {
    const last = runs.at(-1);
    if (last && from <= last.to + ROUNDING) last.to = Math.max(last.to, to);
    else runs.push({ from, to });
  }
  return runs;
}

/** The parts of each item that lie in `spans`, item by item. */
export function within<Item extends { span: Span }>(items: readonly Item[], spans: readonly Span[]): Item[] {
  const [kept, parts]: [Span[], Item[]] = [unite(spans), []];
  let first = 0;
  for (const item of items.toSorted(byStart)) {
    while (first < kept.length && kept[first]!.to <= item.span.from) first++;
    for (let i = first; i < kept.length && kept[i]!.from < item.span.to; i++) {
      const [from, to] = [Math.max(item.span.from, kept[i]!.from), Math.min(item.span.to, kept[i]!.to)];
      if (to - from > ROUNDING) parts.push({ ...item, span: { from, to } });
    }
  }
  return parts.sort(byStart);
}

/** All other time. */
export function outside(spans: readonly Span[]): Span[] {
  const holes = unite(spans);
  return [...holes, undefined]
    .map((hole, i) => ({ from: holes[i - 1]?.to ?? -Infinity, to: hole?.from ?? Infinity }))
    .filter(({ from, to }) => to > from);
}

/** The time that both cover. */
export const intersect = (a: readonly Span[], b: readonly Span[]): Span[] =>
  spansOf(
    within(
      unite(a).map((span) => ({ span })),
      b,
    ),
  );

/** The time of `a` that `b` does not cover. */
export const without = (a: readonly Span[], b: readonly Span[]): Span[] => intersect(a, outside(b));

/** Joins neighbours that have the same classes. They come in order. */
export function joined(pieces: readonly TrueSpan[]): TrueSpan[] {
  const runs: TrueSpan[] = [];
  for (const { span, labels } of pieces) {
    const last = runs.at(-1);
    const isSame = last?.labels.length === labels.length && labels.every((label) => last.labels.includes(label));
    if (last && isSame && span.from <= last.span.to + ROUNDING) last.span.to = span.to;
    else runs.push({ span: { ...span }, labels });
  }
  return runs;
}

/** Cuts spans that may overlap wherever the classes that hold change. Time that none covers is left out. */
export function flatten(items: readonly TrueSpan[]): TrueSpan[] {
  const changes = items
    .flatMap(({ span, labels }) => [
      { time: span.from, labels, by: 1 },
      { time: span.to, labels, by: -1 },
    ])
    .sort((a, b) => a.time - b.time || 0);
  const [holding, pieces]: [Map<string, number>, TrueSpan[]] = [new Map<string, number>(), []];
  let open = 0;
  for (const [i, { time, labels, by }] of changes.entries()) {
    open += by;
    for (const label of labels) {
      const count = (holding.get(label) ?? 0) + by;
      if (count === 0) holding.delete(label);
      else holding.set(label, count);
    }
    const to = changes[i + 1]?.time ?? time;
    if (open > 0 && to > time) pieces.push({ span: { from: time, to }, labels: [...holding.keys()].sort() });
  }
  return joined(pieces);
}

function byClasses(pieces: readonly TrueSpan[]): Map<string, Span[]> {
  const groups = new Map<string, Span[]>();
  for (const { span, labels } of pieces) {
    const key = JSON.stringify(labels.toSorted());
    if (!groups.get(key)?.push(span)) groups.set(key, [span]);
  }
  return groups;
}

/** The time in which `part` says something that `whole` does not. */
export function differences(part: readonly TrueSpan[], whole: readonly TrueSpan[]): Span[] {
  const others = byClasses(whole);
  return [...byClasses(part)].flatMap(([classes, own]) => without(own, others.get(classes) ?? []));
}
