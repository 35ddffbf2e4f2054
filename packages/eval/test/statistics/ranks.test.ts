// The expected values are SciPy 1.17's.
import { centredRanks, criticalValue, medianInterval, rankZ } from "@surgkit/eval/internal";
import { expect, test } from "vitest";

test.each([
  [6, 1],
  [20, 6],
  [80, 31],
  [2000, 956],
])("the median of %i values lies between those that are %i from each end", (length, rank) => {
  const values = Array.from({ length }, (_, i) => i + 1);
  expect(medianInterval(values)).toEqual({ low: rank, high: length + 1 - rank });
  expect(medianInterval(values.slice(0, 5))).toBeNull();
});

test("ranks give Mann and Whitney's z, with ties", () => {
  const values = [5, 7, 7, 9, 12, 15, 1, 2, 5, 7, 3, 4, 6];
  const isFirst = values.map((_, i) => +(i < 6));
  expect(rankZ(centredRanks(values), isFirst)).toBeCloseTo(2.517349, 5);
  expect(rankZ(centredRanks([1, 1, 1]), [0, 1, 1])).toBe(0);
});

test.each([
  [0.025, Infinity, 1.959964],
  [1e-5, Infinity, 4.264891],
  [0.05 / 8, 30, 2.657355],
  [0.025, 6, 2.446912],
])("chance %f at %f degrees of freedom", (chance, freedom, expected) => {
  expect(criticalValue(chance, freedom)).toBeCloseTo(expected, 2);
});
