import { describe, expect, test } from "vitest";
import { bootstrap, comparePaired, kendallW } from "../../src/index.js";
import { readFixture } from "../metrics/fixture.js";

const cases = readFixture(import.meta.dirname, "statistics");

type Row = { operation: string; mark: number };
const rowsOf = (marks: number[][]): Row[] =>
  marks.flatMap((ofOperation, i) => ofOperation.map((mark) => ({ operation: `op${i}`, mark })));
const additive = { tally: (row: Row) => [row.mark, 1], score: (sums: Float64Array) => ({ mean: sums[0]! / sums[1]! }) };
const plain = (rows: Row[]) => ({ mean: rows.reduce((sum, row) => sum + row.mark, 0) / rows.length });

/** Both sides draw at random, so they agree only to a small share of the interval's width. */
function expectInterval(found: { low: number; high: number } | null, expected: { low: number; high: number }) {
  for (const end of ["low", "high"] as const)
    expect(Math.abs(found![end] - expected[end])).toBeLessThan(0.015 * (expected.high - expected.low));
}

describe("beside SciPy", () => {
  const options = { resamples: 20_000 };

  test("Kendall's W, with ties", () => {
    for (const { ratings, w } of cases.kendall) expect(kendallW(ratings)).toBeCloseTo(w, 12);
  });

  test.each(["few", "many"])("the bootstrap over %s operations", (name) => {
    expectInterval(bootstrap(rowsOf(cases[name].first), additive, options).scores.mean.interval, cases[name].interval);
  });

  test.each([
    ["few", 12, /all swaps/],
    ["many", 2, /random swaps/],
  ])("a paired comparison on %s operations", (name, digits, variant) => {
    const { first, second, paired } = cases[name];
    const { scores, method } = comparePaired(rowsOf(first), rowsOf(second), additive, options);
    expect(scores.mean.difference).toBeCloseTo(paired.difference, 12);
    expect(scores.mean.p).toBeCloseTo(paired.p, digits);
    expectInterval(scores.mean.interval, paired.interval);
    expect(method).toMatch(variant);
  });
});

test("W is undefined without two judges or any preference, and refuses gaps", () => {
  const tied = [2, 2];
  expect([kendallW([]), kendallW([[1, 2]]), kendallW([tied, tied])]).toEqual([null, null, null]);
  expect(() => kendallW([tied, [1]])).toThrow(/judge 2/);
});

test("intervals depend on the operations and the seed, not on the rows' order or number", () => {
  const rows = rowsOf(cases.many.first);
  const result = bootstrap(rows, additive);
  expect(bootstrap([...rows, ...rows].reverse(), plain)).toEqual(result);
  expect(bootstrap(rows, additive, { seed: 1 }).scores).not.toEqual(result.scores);
  expect(result.warnings).toEqual([]);
});

test("too few operations warn, and one gives no interval", () => {
  expect(bootstrap(rowsOf(cases.few.first), plain).warnings).toEqual([expect.stringMatching(/only 8 operations/)]);
  expect(bootstrap(rowsOf([[1, 3]]), plain).scores.mean).toEqual({ value: 2, interval: null });
  expect(comparePaired(rowsOf([[1], [2]]), rowsOf([[0], [0]]), plain).warnings.join()).toMatch(/below 0.5/);
});

test("a score that is not a number is undefined, never significant", () => {
  const rows = rowsOf(cases.few.first);
  const rare = (drawn: Row[]) => ({ ...plain(drawn.filter((row) => row.operation === "op0")), never: NaN });
  expect(bootstrap(rows, rare).warnings.join()).toMatch(/mean is undefined in \d+ of 1000 resamples/);
  expect(comparePaired(rows, rows, rare).scores).toMatchObject({
    mean: { p: 1 },
    never: { difference: null, p: null },
  });
});

test("runs on different rows, and bad options, are refused", () => {
  expect(() => comparePaired(rowsOf([[1], [2]]), rowsOf([[1]]), plain)).toThrow(
    /"op1" has 1 rows in the first run and 0/,
  );
  expect(() => bootstrap(rowsOf([[1]]), plain, { confidence: 95 })).toThrow(/such as 0.95/);
  expect(() => bootstrap([], plain)).toThrow(/no rows/);
});
