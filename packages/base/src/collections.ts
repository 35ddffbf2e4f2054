/** Adds to the list under `key`. */
export function append<Key, Item>(groups: Map<Key, Item[]>, key: Key, item: Item): void {
  if (!groups.get(key)?.push(item)) groups.set(key, [item]);
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) append(groups, keyOf(item), item);
  return groups;
}

/** `Map.prototype.getOrInsertComputed`, which Node lacks. */
export function getOrInsert<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  const known = map.get(key);
  if (known !== undefined || map.has(key)) return known!;
  const value = make();
  map.set(key, value);
  return value;
}

/** Adds to the count under `key`, and returns it. */
export const increment = <Key>(counts: Map<Key, number>, key: Key, by = 1): number =>
  counts.set(key, (counts.get(key) ?? 0) + by).get(key)!;

/** How often each item occurs, in the order that they first came. */
export function countEach<Item>(items: Iterable<Item>): Map<Item, number> {
  const counts = new Map<Item, number>();
  for (const item of items) increment(counts, item);
  return counts;
}

/** Each item once, in the order that they first came. */
export const distinct = <Item>(items: Iterable<Item>): Item[] => [...new Set(items)];

/** An order that no locale changes, for output that must have the same bytes everywhere. */
export const byCodeUnit = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

let collator: Intl.Collator | undefined;

/** As people order names: `case2` before `case10`. The collator is made on first use, to keep it out of start-up. */
export const byNaturalOrder = (a: string, b: string): number =>
  (collator ??= new Intl.Collator("en", { numeric: true })).compare(a, b);

/** Consecutive lists of `size` items. The last may be shorter. */
export const chunked = <Item>(items: readonly Item[], size: number): Item[][] =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size));

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

export function dot(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i]! * b[i]!;
  return total;
}

export const mean = (values: readonly number[]): number => sum(values) / values.length;
