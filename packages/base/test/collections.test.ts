import { chunked, countEach, getOrInsert, increment, mean } from "@surgkit/base/internal";
import { expect, test } from "vitest";

test("only the last chunk is short, and no items make no chunk", () => {
  expect(chunked([1, 2, 3, 4, 5], 2)).toEqual([[1, 2], [3, 4], [5]]);
  expect(chunked([], 2)).toEqual([]);
});

test("no values have no mean", () => {
  expect([mean([1, 2, 6]), mean([])]).toEqual([3, NaN]);
});

test("getOrInsert makes a value once, even an undefined one", () => {
  const map = new Map<string, string | undefined>();
  expect(getOrInsert(map, "a", () => undefined)).toBeUndefined();
  expect(getOrInsert(map, "a", () => "later")).toBeUndefined();
  expect(getOrInsert(map, "b", () => "made")).toBe("made");
});

test("counts keep the order in which their items first came", () => {
  const counts = countEach("baba");
  expect(increment(counts, "a", 3)).toBe(5);
  expect(increment(counts, "c")).toBe(1);
  expect(Object.entries(Object.fromEntries(counts)).join(" ")).toBe("b,2 a,5 c,1");
});
