import type { Span } from "@surgkit/video";

export const spanOf = (parts: readonly Span[]): Span => ({ from: parts[0]!.from, to: parts.at(-1)!.to });

export const spanKey = (span?: Span): string => (span ? `${span.from}-${span.to}` : "whole");

/** Labels are timed to the millisecond, so two that touch may be this far apart. */
const SLACK = 0.01;

export const touches = (before: Span, after: Span): boolean => after.from - before.to < SLACK;

/** Cuts `items` wherever two neighbours do not belong together. */
export function runsOf<T>(items: readonly T[], together: (before: T, after: T) => boolean): T[][] {
  const runs: T[][] = [];
  for (const [i, item] of items.entries()) {
    if (i > 0 && together(items[i - 1]!, item)) runs.at(-1)!.push(item);
    else runs.push([item]);
  }
  return runs;
}
