import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { gumbelTopK, gumbelTopKBackward, memoryTokenCount, setup, temp, type SelectOptions } from "../src/index.js";
import { randomInputs } from "./support/values.js";

await setup();

// Few distinct values, so that ties are common.
const scoreLists = fc
  .array(fc.integer({ min: -3, max: 3 }), { minLength: 1, maxLength: 40 })
  .map((list) => Float32Array.from(list));
const counts = fc.integer({ min: 1, max: 12 });
const bestFirst = (scores: Float32Array, frames: Iterable<number>): number[] =>
  [...frames].sort((a, b) => scores[b]! - scores[a]! || a - b);

test("the memory has 2,227 tokens at the paper's size", () => {
  expect(memoryTokenCount({ frames: 64, rows: 14, columns: 14, topK: 10 })).toBe(2227);
  expect(temp(randomInputs([64, 14, 14, 4]), { topK: 10 }).memory.shape).toEqual([2227, 4]);
});

test("every mode gives min(k, T) distinct frames in time order, ranked by score", () => {
  const modes = fc.constantFrom("top", "spread", "uniform", "random");
  fc.assert(
    fc.property(scoreLists, counts, modes, (scores, topK, select) => {
      const { selected, ranks } = gumbelTopK(scores, { topK, select });
      expect(selected).toEqual([...scores.keys()].filter((frame) => selected.includes(frame)));
      expect(selected).toHaveLength(Math.min(topK, scores.length));
      expect(ranks).toEqual(selected.map((frame) => bestFirst(scores, selected).indexOf(frame) + 1));
    }),
  );
});

test("top takes the highest scores, and the earlier of equal ones", () => {
  fc.assert(
    fc.property(scoreLists, counts, (scores, topK) => {
      expect(new Set(gumbelTopK(scores, { topK }).selected)).toEqual(
        new Set(bestFirst(scores, scores.keys()).slice(0, topK)),
      );
    }),
  );
});

test("spread takes the best of each span, and uniform its middle", () => {
  const scores = Float32Array.of(9, 8, 7, 1, 2, 3, 0, 0, 0, 4);
  expect(gumbelTopK(scores, { topK: 3, select: "spread" })).toMatchObject({ selected: [0, 5, 9], ranks: [1, 3, 2] });
  expect(gumbelTopK(scores, { topK: 3, select: "uniform" }).selected).toEqual([1, 5, 8]);
});

describe("draws", () => {
  /** How often each frame is the one selected. */
  function shares(scores: Float32Array, optionsFor: (draw: number) => Omit<SelectOptions, "topK">): number[] {
    const picks = Array.from(
      { length: 4000 },
      (_, draw) => gumbelTopK(scores, { topK: 1, ...optionsFor(draw) }).selected[0],
    );
    return [...scores.keys()].map((frame) => picks.filter((pick) => pick === frame).length / picks.length);
  }
  const expectShares = (actual: number[], expected: number[]): void =>
    expected.forEach((share, frame) => expect(Math.abs(actual[frame]! - share)).toBeLessThan(0.03));

  const skewed = Float32Array.from([0.1, 0.3, 0.6], Math.log);

  test("with the paper's noise, frames win as often as their softmax says", () => {
    expectShares(
      shares(skewed, (step) => ({ noise: { temperature: 0.2, seed: 1, step, form: "paper" } })),
      [0.1, 0.3, 0.6],
    );
  });

  test("standardized noise respects scores however close they are", () => {
    // Two scores standardize to -1 and 1, and softmax([-1, 1]) is [0.12, 0.88].
    expectShares(
      shares(Float32Array.of(0.01, 0.011), (sample) => ({ noise: { temperature: 1, seed: 1, sample } })),
      [0.12, 0.88],
    );
  });

  test("random ignores the scores, and follows its seed or the training step", () => {
    const even = [1 / 3, 1 / 3, 1 / 3];
    expectShares(
      shares(skewed, (seed) => ({ select: "random", seed })),
      even,
    );
    expectShares(
      shares(skewed, (step) => ({ select: "random", noise: { temperature: 1, seed: 1, step } })),
      even,
    );
    expect(Math.max(...shares(skewed, () => ({ select: "random", seed: 5 })))).toBe(1);
  });

  test("equal scores stay finite under standardized noise", () => {
    const [scores, options] = [new Float32Array(4).fill(0.3), { topK: 2, noise: { temperature: 0.2, seed: 1 } }];
    const { probabilities } = gumbelTopK(scores, options);
    expect(probabilities.reduce((sum, value) => sum + value)).toBeCloseTo(1, 6);
    expect(gumbelTopKBackward(scores, { probabilities }, options).frameScores.every(Number.isFinite)).toBe(true);
  });
});
