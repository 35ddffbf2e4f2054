// Arithmetic on spans of time.
import type { TrueSpan } from "@surgkit/timeline/format";
import type { Span } from "@surgkit/video";

export const ALWAYS: Span = { from: 0, to: Infinity };

/** The same time as `spans`, in order, with those that touch joined. */
export function union(spans: readonly Span[]): Span[] {
  const joined: Span[] = [];
  for (const { from, to } of spans.toSorted((a, b) => a.from - b.from)) {
    const last = joined.at(-1);
    if (last && from <= last.to) last.to = Math.max(last.to, to);
    else if (to > from) joined.push({ from, to });
  }
  return joined;
}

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

/** Whether two lists hold the same classes, in any order. */
export const haveSame = (a: readonly string[], b: readonly string[]): boolean =>
  a.length === b.length && a.every((name) => b.includes(name));

/** Adds a span to a list that is in order, as part of the last if it only continues that. */
export function extend(spans: TrueSpan[], { from, to }: Span, labels: readonly string[]): void {
  const last = spans.at(-1);
  if (last?.span.to === from && haveSame(last.labels, labels)) last.span.to = to;
  else spans.push({ span: { from, to }, labels });
}
