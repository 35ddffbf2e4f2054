import { describe, expect, test } from "vitest";
import {
  rocAuc,
  scoreClassification,
  scoreLabelSets,
  scoreRankings,
  scoreSelection,
  scoreTimelines,
  scoreTopK,
  scoreTriplets,
} from "../../src/index.js";
import { nearly, readFixture } from "./fixture.js";

const cases = readFixture(import.meta.dirname, "surgical");
const CLASSES = [..."abcdef"];

/** One letter a second, where z is a gap. */
function spans(seconds: string) {
  return [...seconds.matchAll(/([^z])\1*/g)].map((run) => ({
    from: run.index,
    to: run.index + run[0].length,
    phase: run[1]!,
  }));
}

function timeline([reference, prediction]: string[], i = 0) {
  return { operation: String(i), reference: spans(reference!), prediction: spans(prediction!).reverse() };
}

describe("beside scikit-learn, with ties and classes that never occur", () => {
  test("one class a row", () => {
    const { rows, expected } = cases.classification;
    expect(scoreClassification(rows, CLASSES)).toMatchObject(nearly(expected));
  });

  test("sets of labels", () => {
    const { rows, expected } = cases.label_sets;
    expect(scoreLabelSets(rows, CLASSES)).toMatchObject(nearly(expected));
  });

  test.each([1, 3, 5])("top-%i", (k) => {
    const { rows, expected } = cases.top_k;
    expect(scoreTopK(rows, CLASSES, { k, groupBy: ({ labels }) => String(labels[0]! < "c") })).toMatchObject(
      nearly(expected[k]),
    );
  });

  test("average precision and AUC", () => {
    const { rows, expected } = cases.rankings;
    expect(scoreRankings(rows, CLASSES)).toMatchObject(nearly(expected));
  });

  test.each([0, 3, 10])("timelines relaxed by %i s", (relax) => {
    const { seconds, expected } = cases.timelines;
    expect(scoreTimelines(seconds.map(timeline), { relax })).toMatchObject(nearly(expected[relax]));
  });

  test("frame selection", () => {
    const { questions, expected } = cases.selection;
    expect(scoreSelection(questions)).toMatchObject(nearly(expected));
  });
});

test("triplet average precision is that of ivtmetrics", () => {
  const { names, frames, expected, withoutNull } = cases.triplets;
  const rows = frames.map((frame: { digits: string }) => ({ ...frame, scores: [...frame.digits].map(Number) }));
  expect(scoreTriplets(rows, names)).toMatchObject(nearly(expected));
  expect(scoreTriplets(rows, names, { ignoreNull: true }).ivt).toMatchObject(nearly(withoutNull));
});

test("a timeline is strict by default, and time with no prediction is wrong", () => {
  const scores = scoreTimelines([timeline(["aaaabbbbzz", "aaaaabbzbb"])]);
  expect(scores.variant).toMatch(/^Strict/);
  expect(scores.accuracy).toEqual({ mean: 75, sd: null });
  expect(scores.confusion).toEqual([
    [4, 0, 0],
    [1, 2, 1],
  ]);
});

test("selection's chance is the mean over every choice of frames", () => {
  const choose = (chosen: number[], to: number) => ({
    frames: [0, 1, 2, 3, 4].map((time) => ({ time, score: 0, rank: chosen.includes(time) ? 1 : null })),
    spans: [{ from: 0, to }],
  });
  const every = [0, 1, 2, 3, 4].flatMap((a) => [...Array(a).keys()].map((b) => choose([a, b], 2)));
  const scores = scoreSelection([...every, choose([0], 0), choose([0], 5)]);
  expect(scores).toMatchObject(nearly({ ...scores.chance, count: 10, unsupported: 1, trivial: 1 }));
});

test.each<[() => unknown, RegExp]>([
  [() => scoreClassification([{ reference: "a", prediction: "A" }], CLASSES), /"A" is not one of the classes/],
  [() => scoreRankings([], ["a", "a"]), /listed twice/],
  [() => scoreTopK([{ labels: ["a"], scores: [1] }], CLASSES), /Row 1 has 1 scores, but needs 6/],
  [() => scoreTopK([{ labels: [], scores: [1] }], ["a"]), /one label for each clip/],
  [() => rocAuc([true, false], [1, NaN]), /not a finite number/],
  [() => scoreTriplets([], ["hook,dissect"]), /not a triplet/],
  [() => scoreTimelines([timeline(["z", "a"])]), /no spans/],
  [() => scoreTimelines([timeline(["a", "a"])], { relax: -1 }), /relax must be/],
  [() => scoreTimelines([timeline(["a", "a"]), timeline(["a", "b"])]), /"0" has two timelines/],
  [() => scoreTimelines([{ ...timeline(["a", ""]), prediction: [...spans("aa"), ...spans("zb")] }]), /overlap at 1 s/],
])("bad input is refused: %#", (call, message) => {
  expect(call).toThrow(message);
});
