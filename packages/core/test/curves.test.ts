import { stageMarks, stageTotals, stepPoints, stoppedNotices, validationPoints } from "@surgkit/core/internal";
import { expect, test } from "vitest";

const curves = {
  stages: [
    { name: "first", steps: 2 },
    { name: "second", steps: 3 },
  ],
  steps: [
    { step: 1, stage: 0, metrics: { loss: 4 }, seconds: 3, waited: 1 },
    { step: 2, stage: 0, metrics: {}, seconds: 1, waited: 0 },
  ],
  validation: [{ step: 2, metrics: { loss: 5 } }],
};

test("a metric that a step lacks is NaN on its curve", () => {
  expect(stepPoints(curves, ({ metrics }) => metrics.loss).map(({ y }) => y)).toEqual([4, NaN]);
  expect(validationPoints(curves, "loss")).toEqual([{ x: 2, y: 5 }]);
});

test("a run that stopped says where, and a stage that never began has no share of waiting", () => {
  expect(stoppedNotices(curves)).toEqual(["The run stopped. This is its checkpoint of step 2 of 5."]);
  expect(stoppedNotices({ ...curves, stages: curves.stages.slice(0, 1) })).toEqual([]);
  expect(stageTotals(curves, 0)).toMatchObject({ seconds: 4, percentWaiting: 25 });
  expect(stageTotals(curves, 1)).toEqual({ done: [], seconds: 0, percentWaiting: null });
});

test("a stage is marked at the step where it begins", () => {
  expect(stageMarks(curves)).toEqual([
    { x: 0, label: "first" },
    { x: 2, label: "second" },
  ]);
});
