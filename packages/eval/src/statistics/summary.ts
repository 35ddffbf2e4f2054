import { sum } from "@surgkit/base/internal";

/** The mean of the values that are defined, or null if none is. */
export function mean(values: Iterable<number | null>): number | null {
  let total = 0;
  let count = 0;
  for (const value of values) {
    if (value === null) continue;
    total += value;
    count++;
  }
  return count === 0 ? null : total / count;
}

/** A mean and its sample standard deviation, which needs two values. */
export interface Spread {
  mean: number | null;
  sd: number | null;
}

export function spread(values: readonly (number | null)[]): Spread {
  const defined = values.filter((value) => value !== null);
  const centre = mean(defined);
  if (centre === null || defined.length < 2) return { mean: centre, sd: null };
  const squares = sum(defined.map((value) => (value - centre) ** 2));
  return { mean: centre, sd: Math.sqrt(squares / (defined.length - 1)) };
}

/** Interpolates linearly, as NumPy does. */
export function quantile(sorted: ArrayLike<number>, share: number): number {
  const position = share * (sorted.length - 1);
  const below = sorted[Math.floor(position)]!;
  return below + (sorted[Math.ceil(position)]! - below) * (position % 1);
}

export function mapValues<Key extends string, From, To>(
  record: Readonly<Record<Key, From>>,
  convert: (value: From, key: Key) => To,
): Record<Key, To> {
  const entries = Object.entries(record) as [Key, From][];
  return Object.fromEntries(entries.map(([key, value]) => [key, convert(value, key)])) as Record<Key, To>;
}

/** The positions of each run of equal values, from the highest value to the lowest. */
export function* ties(values: ArrayLike<number>): Generator<Int32Array> {
  const order = new Int32Array(values.length).map((_, i) => i).sort((a, b) => values[b]! - values[a]! || 0);
  for (let from = 0, to = 1; from < order.length; from = to++) {
    while (to < order.length && values[order[to]!] === values[order[from]!]) to++;
    yield order.subarray(from, to);
  }
}
