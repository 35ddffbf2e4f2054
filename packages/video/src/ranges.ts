import { z } from "zod";

/** Whole numbers from `start` up to, but not including, `end`. */
export interface Range {
  start: number;
  end: number;
}

export const rangeSchema = z.object({ start: z.int(), end: z.int() });

/** The runs of consecutive numbers among these, in order. */
export function rangesOf(numbers: Iterable<number>): Range[] {
  const ranges: Range[] = [];
  for (const number of Float64Array.from(numbers).sort()) {
    const last = ranges.at(-1);
    if (last && number <= last.end) last.end = number + 1;
    else ranges.push({ start: number, end: number + 1 });
  }
  return ranges;
}

/** The same numbers, in order and with no overlap. */
export function united(ranges: readonly Range[]): Range[] {
  const runs: Range[] = [];
  for (const { start, end } of ranges.toSorted((a, b) => a.start - b.start)) {
    const last = runs.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else runs.push({ start, end });
  }
  return runs;
}

/** Whether they share a number. Each list is in order. */
export function overlap(a: readonly Range[], b: readonly Range[]): boolean {
  for (let [i, j] = [0, 0]; i < a.length && j < b.length;) {
    if (a[i]!.end <= b[j]!.start) i++;
    else if (b[j]!.end <= a[i]!.start) j++;
    else return true;
  }
  return false;
}

/** How many of the ascending `values` are less than `limit`. */
export function countBelow(values: ArrayLike<number>, limit: number): number {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle]! < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** What is left of `whole`, in order. The holes may overlap and come in any order. */
export function subtract(whole: Range, holes: readonly Range[]): Range[] {
  const left: Range[] = [];
  let start = whole.start;
  for (const hole of holes.filter((hole) => hole.end > hole.start).sort((a, b) => a.start - b.start)) {
    left.push({ start, end: Math.min(hole.start, whole.end) });
    start = Math.max(start, hole.end);
  }
  return [...left, { start, end: whole.end }].filter((range) => range.end > range.start);
}

/**
 * Up to `count` distinct numbers from 0 to `total - 1`, evenly spread. This is NumPy's `linspace` cast to integers,
 * which LLaVA-Video samples with: its float64 rounding differs from exact division for some totals.
 */
export function spread(total: number, count: number): number[] {
  if (count >= total) return Array.from({ length: total }, (_, i) => i);
  if (count === 1) return [0];
  const step = (total - 1) / (count - 1);
  return Array.from({ length: count }, (_, i) => (i === count - 1 ? total - 1 : Math.floor(i * step)));
}
