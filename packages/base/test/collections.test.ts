import { chunked, mean } from "@surgkit/base/internal";
import { expect, test } from "vitest";

test("only the last chunk is short, and no items make no chunk", () => {
  expect(chunked([1, 2, 3, 4, 5], 2)).toEqual([[1, 2], [3, 4], [5]]);
  expect(chunked([], 2)).toEqual([]);
});

test("no values have no mean", () => {
  expect([mean([1, 2, 6]), mean([])]).toEqual([3, NaN]);
});
