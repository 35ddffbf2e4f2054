import { randomUniform } from "@surgkit/base/internal";
import { describe, expect, it } from "vitest";
import { agree, labelsIn } from "../src/labels/agree.js";
import { applyChange, inOrder } from "../src/labels/apply.js";
import { doubtsOf } from "../src/labels/doubts.js";
import { applyAround } from "../src/labels/mark-edits.js";

const SECONDS = 30;
const MIDDLES = Array.from({ length: SECONDS }, (_, second) => second + 0.5);
const SEEDS = Array.from({ length: 200 }, (_, seed) => seed);

/** Whole numbers below a bound. */
function dice(seed) {
  const values = randomUniform({ seed, purpose: "marks" }, 2000).values();
  return (bound) => Math.floor(values.next().value * bound);
}

function drawTrack(roll, multiLabel, start = 0, end = SECONDS) {
  const marks = [];
  for (const lane of multiLabel ? ["a", "b", null] : [undefined]) {
    for (let from = start + roll(3), to; (to = from + 1 + roll(6)) <= end; from = to + roll(3))
      marks.push({
        from,
        to,
        label: multiLabel ? lane : ["a", "b", null][roll(3)],
        source: roll(4) ? "labelled" : "confirmed",
      });
  }
  return inOrder(marks);
}

/** Draws anew between two times at which no mark is cut. */
function drawChange(roll, marks, multiLabel) {
  const free = [...Array(SECONDS + 1).keys()].filter((time) => !marks.some(({ from, to }) => from < time && time < to));
  const [start, end] = [free[roll(free.length)], free[roll(free.length)]].sort((a, b) => a - b);
  const before = marks.filter(({ from, to }) => from >= start && to <= end);
  return { task: "task", before, after: drawTrack(roll, multiLabel, start, end) };
}

/** What holds at a time in one lane, or in all. Overlapping marks would both be there. */
const at = (marks, time, lane) =>
  marks
    .filter(({ from, to, label }) => from <= time && time < to && (lane === undefined || label === lane))
    .map(({ label, source }) => `${label} ${source}`)
    .join();

describe.each([false, true])("where several classes may hold: %s", (multiLabel) => {
  const lanes = multiLabel ? ["a", "b", null] : [undefined];
  const each = (read) => lanes.flatMap((lane) => MIDDLES.map((time) => read(time, lane)));

  it("a change of what is there replaces it exactly, and is undone exactly", () => {
    for (const roll of SEEDS.map(dice)) {
      const marks = drawTrack(roll, multiLabel);
      const { before, after, task } = drawChange(roll, marks, multiLabel);
      const changed = applyChange(marks, { task, before, after }, multiLabel);
      expect(changed).toEqual(inOrder([...marks.filter((own) => !before.includes(own)), ...after]));
      expect(applyChange(changed, { task, before: after, after: before }, multiLabel)).toEqual(marks);
    }
  });

  it("a stale change alters only the time in which it differs", () => {
    for (const roll of SEEDS.map(dice)) {
      const marks = drawTrack(roll, multiLabel);
      const change = drawChange(roll, drawTrack(roll, multiLabel), multiLabel);
      const changed = applyChange(marks, change, multiLabel);
      const isSame = (...place) => at(change.before, ...place) === at(change.after, ...place);
      expect(each((...place) => at(changed, ...place))).toEqual(
        each((...place) => at(isSame(...place) ? marks : change.after, ...place)),
      );
    }
  });

  it("no change takes a mark from excluded time, which its author could not see", () => {
    const hidden = [{ from: 10, to: 15 }];
    for (const roll of SEEDS.map(dice)) {
      const marks = drawTrack(roll, multiLabel);
      const after = drawTrack(roll, multiLabel);
      const changed = applyAround(marks, { task: "task", before: [], after }, multiLabel, hidden);
      const first = (time) => (time > 10 && time < 15 ? [marks, after] : [after, marks]);
      expect(each((...place) => at(changed, ...place))).toEqual(
        each((time, lane) => at(first(time)[0], time, lane) || at(first(time)[1], time, lane)),
      );
    }
  });

  it("labels are what somebody has settled, and nobody has spoken against", () => {
    const task = { name: "task", multiLabel, classes: ["a", "b", "c"] };
    for (const roll of SEEDS.map(dice)) {
      const people = [drawTrack(roll, multiLabel), drawTrack(roll, multiLabel)];
      const labels = labelsIn(agree(people, [], task).marks, task);
      const expected = MIDDLES.map((time) => {
        const said = people.map((marks) =>
          marks.filter(({ from, to }) => from < time && time < to).map(({ label }) => label),
        );
        const settled = said.filter((own) => (multiLabel ? own.includes(null) : own.length > 0));
        const all = [...new Set(said.flat())].filter((label) => label !== null).sort();
        const isAgreed = settled.length > 0 && settled.every((own) => all.every((label) => own.includes(label)));
        return isAgreed && (multiLabel || all.length > 0) ? all : undefined;
      });
      expect(MIDDLES.map((time) => labels.find(({ span }) => span.from < time && time < span.to)?.labels)).toEqual(
        expected,
      );
    }
  });
});

describe("doubts", () => {
  const stepsOf = (seconds, scoresAt) =>
    Array.from({ length: seconds }, (_, from) => ({ span: { from, to: from + 1 }, scores: scoresAt(from) }));
  const segment = (from, to, label) => ({ span: { from, to }, label, confidence: 0.9, source: "predicted" });
  const listed = (timeline, to) =>
    doubtsOf(timeline, [{ from: 0, to }])
      .toSorted((a, b) => a.confidence - b.confidence)
      .map(({ span, label }) => `${label} ${span.from}-${span.to}`);

  it("give a doubtful half minute, and a doubtful boundary, their own turn", () => {
    const sureOfA = (time) =>
      time >= 600 && time < 630
        ? 0.4 + 0.3 * (time % 2)
        : time < 1790
          ? 1
          : time < 1800
            ? 0.6
            : time < 1810
              ? 0.35
              : 0.01;
    const steps = stepsOf(3600, (time) => ({ a: sureOfA(time), b: 1 - sureOfA(time) }));
    const timeline = {
      classes: ["a", "b"],
      multiLabel: false,
      steps,
      segments: [segment(0, 1800, "a"), segment(1800, 3600, "b")],
    };
    expect(listed(timeline, 3600)).toEqual([
      "a 600-630",
      "a 1790-1800",
      "b 1800-1810",
      "b 1810-3600",
      "a 0-600",
      "a 630-1790",
    ]);
  });

  it("include a class that is only just absent", () => {
    const steps = stepsOf(100, (time) => ({ a: time < 20 ? 0.9 : 0, b: time >= 50 && time < 60 ? 0.45 : 0 }));
    const timeline = { classes: ["a", "b"], multiLabel: true, steps, segments: [segment(0, 20, "a")] };
    expect(listed(timeline, 100)).toEqual(["null 50-60", "a 0-20", "null 20-50", "null 60-100"]);
  });
});
