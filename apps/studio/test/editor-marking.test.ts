import { describe, expect, test } from "vitest";
import { dragged, gripAt } from "../page/label/drag.js";
import { inSight } from "../page/label/layout.js";
import { endAt, grow, livePens, press } from "../page/label/pens.js";
import { applyChange, changeOf } from "../src/labels/apply.js";

const PHASES = { multiLabel: false, classes: ["A", "B", "C", "D"], frame: 1, duration: 100, hidden: [] };
const TOOLS = { ...PHASES, multiLabel: true };

const mark = (label, from, to) => ({ from, to, label, source: "labelled" });
const told = (marks) => marks.map(({ label, from, to }) => `${label ?? "watched"} ${from}-${to}`).join(", ");

/** Each step is `KEY@TIME`, `end@TIME`, or a stretch that is played. The server must make the same of each, and undo it. */
function session(steps, rules, marks = []) {
  let marking = { marks, pens: [] };
  for (const step of steps.split(" ")) {
    const [key, time] = step.split("@");
    const [from, to] = step.split("-").map(Number);
    const before = { ...marking, pens: livePens(marking, rules) };
    if (time === undefined) marking = grow(before, { from, to }, rules);
    else marking = key === "end" ? endAt(before, Number(time), rules) : press(before, key, Number(time), rules);
    const change = changeOf("task", before.marks, marking.marks);
    const undo = { ...change, before: change.after, after: change.before };
    expect(applyChange(before.marks, change, rules.multiLabel)).toEqual(marking.marks);
    expect(applyChange(marking.marks, undo, rules.multiLabel)).toEqual(before.marks);
  }
  return told(marking.marks);
}

describe("one class at a time", () => {
  test.each([
    ["only what was played is labelled", "A@0 0-10", "A 0-10"],
    ["playing after a seek away labels nothing", "A@0 0-10 50-60", "A 0-10"],
    ["playing back over the end goes on from there", "A@0 0-10 50-60 5-20", "A 0-20"],
    ["the next key fills a jump", "A@0 0-10 B@40 C@70", "A 0-40, B 40-70, C 70-71"],
    ["a key that came late is put right by going back", "A@0 0-12 B@9 9-20", "A 0-9, B 9-20"],
    ["a second key on one frame replaces the first", "A@0 B@5 C@5", "A 0-5, C 5-6"],
    ["ending fills up to there, and nothing fills after it", "A@0 end@30 B@50", "A 0-30, B 50-51"],
    ["ending cuts back what overshot", "A@0 0-12 end@9", "A 0-9"],
    ["ending on the last frame includes it", "A@0 end@99", "A 0-100"],
    [
      "a correction further back leaves the last phase open",
      "A@0 B@10 10-20 C@5 D@50",
      "A 0-5, C 5-10, B 10-50, D 50-51",
    ],
  ])("%s", (_, steps, expected) => expect(session(steps, PHASES)).toBe(expected));

  test("nothing that follows is wiped out", () => {
    const marks = [mark("A", 20, 40), mark("B", 40, 60)];
    expect(session("C@30 30-90", PHASES, marks)).toBe("A 20-30, C 30-40, B 40-60");
    expect(session("C@5 5-90", PHASES, marks)).toBe("C 5-20, A 20-40, B 40-60");
    expect(session("C@5 D@80", PHASES, marks)).toBe("C 5-6, A 20-40, B 40-60, D 80-81");
  });

  test("a phase goes on past excluded time, without labelling it", () => {
    expect(session("A@0 0-10 20-30", { ...PHASES, hidden: [{ from: 10, to: 20 }] })).toBe("A 0-10, A 20-30");
  });
});

describe("several classes", () => {
  test.each([
    ["played time is watched", "A@0 0-5 B@4 4-10 A@9 9-20", "watched 0-20, A 0-9, B 4-20"],
    ["a jump fills the class, and is not watched", "A@0 0-5 A@50 50-55", "watched 0-5, A 0-50, watched 50-55"],
    ["a seek away records nothing", "A@0 0-5 50-60", "watched 0-5, A 0-5"],
    ["switching on and off at once leaves nothing", "A@3 A@3", ""],
  ])("%s", (_, steps, expected) => expect(session(steps, TOOLS)).toBe(expected));
});

describe("dragging", () => {
  const marks = [mark("A", 0, 20), mark("B", 20, 40), mark("C", 50, 60)];
  const drag = (from, to) =>
    told(dragged(gripAt(marks, from, 1), to, { marks, rules: PHASES, playhead: 30.5, reach: 1, brush: "D" }).after);

  test.each([
    ["a neighbour follows, to a frame", 20.2, 25.4, "B 25-40, A 0-25"],
    ["an end is drawn to the playhead", 20.2, 30.1, "B 30.5-40, A 0-30.5"],
    ["a neighbour keeps a frame", 39.8, 99, "B 20-59, C 59-60"],
    ["a whole segment keeps its length", 55, 99, "C 90-100"],
    ["empty time is drawn on, either way", 80, 70, "D 70-80"],
  ])("%s", (_, from, to, expected) => expect(drag(from, to)).toBe(expected));
});

test("a lane draws only what is in sight, and no more than it has room for", () => {
  const marks = Array.from({ length: 2000 }, (_, i) => mark(`class ${i % 7}`, 5 * i, 5 * i + 5));
  expect(inSight(marks, { from: 102, to: 118, pixels: 1000 })).toEqual(marks.slice(20, 24));
  const whole = inSight(marks, { from: 0, to: 10_000, pixels: 900 });
  expect(whole.length).toBeLessThanOrEqual(300);
  expect(whole.every(({ from }, i) => from === (whole[i - 1]?.to ?? 0))).toBe(true);
});
