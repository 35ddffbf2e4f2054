// One small operation to ask about, as tables and as timelines.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { STAMP, writeTimeline } from "@surgkit/timeline/format";

export const PHASES = [
  ["Preparation", 0, 60],
  ["CalotTriangleDissection", 60, 360],
  ["ClippingCutting", 360, 480],
  ["GallbladderDissection", 480, 720],
  ["GallbladderPackaging", 720, 800],
];
export const INSTRUMENTS = [
  ["Grasper", 10, 400],
  ["Hook", 70, 200],
  ["Hook", 220, 350],
  ["Clipper", 370, 390],
  ["Clipper", 400, 410],
  ["Scissors", 450, 470],
  ["Hook", 490, 700],
  ["Grasper", 500, 790],
  ["SpecimenBag", 730, 800],
];

/** `others` are classes that only another operation has. */
export function writeTable(folder, task, rows, others = []) {
  const lines = [
    ...rows.map(([label, from, to]) => `case1,${from},${to},${label}`),
    ...others.map((label, i) => `case2,${i},${i + 1},${label}`),
  ];
  const path = join(folder, `${task}.csv`);
  writeFileSync(path, [`operation,start,end,${task}`, ...lines].join("\n"));
  return path;
}

export const writeLabels = (folder, phases = PHASES) => [
  writeTable(folder, "phase", phases, ["CleaningCoagulation"]),
  writeTable(folder, "instrument", INSTRUMENTS, ["Irrigator"]),
];

/** A row's fourth value is its confidence. Without `scores`, the model was not validated. */
export async function writePrediction(folder, task, rows, scores, rest = {}) {
  const classes = [...new Set(rows.map(([label]) => label))];
  const scored = classes.map((label) => [label, { seconds: 100, precision: 90, recall: 80, ...scores?.[label] }]);
  const validation = { operations: 6, accuracy: 85, balancedAccuracy: 80, classes: Object.fromEntries(scored) };
  const segments = rows.map(([label, from, to, confidence = 0.9]) => ({
    span: { from, to },
    label,
    confidence,
    source: "predicted",
  }));
  const timeline = {
    ...STAMP,
    operation: "case1",
    task,
    classes,
    multiLabel: task === "instrument",
    segments,
    steps: [],
    notices: [],
  };
  const path = join(folder, `${task}-case1.json`);
  await writeTimeline(path, [{ ...timeline, covered: [{ from: 0, to: 800 }], ...(scores && { validation }), ...rest }]);
  return path;
}
