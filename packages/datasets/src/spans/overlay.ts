import { outside, spansOf } from "@surgkit/timeline/format/internal";
import type { Span } from "@surgkit/video";

export const ALWAYS: Span = { from: 0, to: Infinity };

/** Cuts time wherever an item starts or ends, and gives each piece in which any holds, with those items by their start. */
export function* overlay<Item extends { span: Span }>(
  items: readonly Item[],
): Generator<{ span: Span; holding: Item[] }, void> {
  const waiting = items.toSorted((a, b) => a.span.from - b.span.from);
  let [holding, next, from] = [[] as Item[], 0, 0];
  while (next < waiting.length || holding.length > 0) {
    if (holding.length === 0) from = waiting[next]!.span.from;
    while (waiting[next]?.span.from === from) holding.push(waiting[next++]!);
    const to = holding.reduce((end, { span }) => Math.min(end, span.to), waiting[next]?.span.from ?? Infinity);
    if (to > from) yield { span: { from, to }, holding };
    holding = holding.filter(({ span }) => span.to > to);
    from = to;
  }
}

/** The time between spans, and from `start` to the first. */
export const gapsIn = (items: readonly { span: Span }[], start?: number): Span[] =>
  outside(spansOf(items))
    .map(({ from, to }) => ({ from: Math.max(from, start ?? -Infinity), to }))
    .filter(({ from, to }) => to > from && to - from < Infinity);
