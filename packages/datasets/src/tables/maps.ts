/** `Map.prototype.getOrInsertComputed`, which Node lacks. */
export function getOrInsert<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  const known = map.get(key);
  if (known !== undefined || map.has(key)) return known!;
  const value = make();
  map.set(key, value);
  return value;
}

export const increment = <Key>(counts: Map<Key, number>, key: Key, by = 1): void =>
  void counts.set(key, (counts.get(key) ?? 0) + by);
