import { labelsOf, predictedIn, segmentsOf, STAMP } from "@surgkit/timeline/format";

/** A step for each second. */
function timelineOf(task, classes, multiLabel, rows) {
  const steps = rows.map((row, from) => ({
    span: { from, to: from + 1 },
    scores: Object.fromEntries(classes.map((name, i) => [name, row[i]])),
  }));
  const segments = segmentsOf(steps, (step) => predictedIn(step, { classes, multiLabel }));
  return { ...STAMP, operation: "case1", task, classes, multiLabel, segments, steps, notices: [], model: "phases" };
}

/** Access to 4 s, dissection to 8 s, and unknown to 10 s. */
export const phases = {
  ...timelineOf("phase", ["access", "dissection", "closure"], false, [
    ...Array(4).fill([0.9, 0.1, 0]),
    ...Array(4).fill([0.2, 0.8, 0]),
  ]),
  unknown: [{ from: 8, to: 10 }],
  calibrated: true,
  validation: {
    operations: 3,
    accuracy: 91,
    balancedAccuracy: 80,
    classes: { access: { seconds: 60, precision: 90, recall: null } },
  },
};

/** A grasper from 1 s to 4 s, and a hook from 3 s to 6 s, of 8 s. */
export const instruments = timelineOf(
  "instrument",
  ["grasper", "hook"],
  true,
  Array.from({ length: 8 }, (_, time) => [time >= 1 && time < 4 ? 0.75 : 0.25, time >= 3 && time < 6 ? 1 : 0]),
);

export const outline = ({ segments }) => segments.map(({ span, label, source }) => [span.from, span.to, label, source]);

export const said = (timeline) => labelsOf(timeline).map(({ span, labels }) => [span.from, span.to, ...labels]);
