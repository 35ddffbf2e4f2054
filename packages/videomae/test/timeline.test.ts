import { readFileSync } from "node:fs";
import { join } from "node:path";
import { evaluateClassifications } from "@surgkit/eval";
import { loadVideoMae, writeTimeline } from "@surgkit/videomae";
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { smooth } from "../src/timeline/smooth.js";
import { planWindows } from "../../video/src/windows.js";
import { fixture, readyEngine, tinyModel, writeFrames } from "./support.js";

const engine = await readyEngine();
const scratch = scratchFolders();
const model = await loadVideoMae({ engine, model: tinyModel("classifier-v1") });
const run = (colour, length) => Array(length).fill(colour);
const video = writeFrames(scratch(), [...run("red", 8), ...run("green", 8), ...run(null, 4), ...run("blue", 6)]);
const TRUTH = [
  [0, 8, "red"],
  [8, 16, "green"],
  [20, 26, "blue"],
];
const reference = TRUTH.map(([from, to, label]) => ({ span: { from, to }, labels: [label] }));
const outline = ({ segments }) => segments.map(({ span, label }) => [span.from, span.to, label]);
const scored = async (file) => await evaluateClassifications([{ name: "run", files: [file] }]);

describe("windows", () => {
  test("are sampled at the model's real time, whatever the frame rate", () => {
    const pace = { frames: 4, frameSeconds: 0.2, every: 1 };
    const first = (fps) =>
      planWindows(
        Array.from({ length: 2 * fps }, (_, index) => ({ index, time: index / fps })),
        2,
        pace,
      )[1];
    expect([first(25), first(60)].map(({ span }) => span)).toEqual(run({ from: 1, to: 2 }, 2));
    expect([first(25), first(60)].map(({ frames }) => frames.slice(1).map((index, i) => index - frames[i]))).toEqual([
      run(5, 3),
      run(12, 3),
    ]);
  });

  test("see their own frames in a sparse folder, and end at an exclusion however short", () => {
    const plan = (indices, fps) =>
      planWindows(
        indices.map((index) => ({ index, time: index / fps })),
        100,
        { frames: 2, frameSeconds: 1, every: 2 },
      ).map(({ span, frames }) => [span.from, span.to, ...frames]);
    expect(plan([0, 1, 4, 20, 40, 60], 1).slice(0, 3)).toEqual([
      [0, 2, 0, 1],
      [4, 5, 4, 4],
      [20, 21, 20, 20],
    ]);
    expect(plan([0, 1, 3, 4], 25)).toEqual([
      [0, 0.08, 0, 1],
      [0.12, 0.2, 3, 4],
    ]);
  });

  test("cover each frame once, see one of their own, and look neither past their end nor across a gap", () => {
    const runs = fc.array(
      fc.tuple(fc.oneof(fc.constant(1), fc.integer({ min: 1, max: 80 })), fc.integer({ min: 1, max: 60 })),
      { maxLength: 12 },
    );
    const pace = fc.record({
      frames: fc.integer({ min: 1, max: 16 }),
      frameSeconds: fc.constantFrom(0.04, 0.16, 1),
      every: fc.constantFrom(0.5, 1, 2.56),
    });
    fc.assert(
      fc.property(runs, fc.constantFrom(1, 25, 29.97), pace, (runs, fps, pace) => {
        const refs = [];
        for (const [length, absent] of [[2, 0], ...runs]) {
          const start = (refs.at(-1)?.index ?? -1) + 1 + absent;
          for (let index = start; index < start + length; index++) refs.push({ index, time: index / fps, start });
        }
        const windows = planWindows(refs, refs.at(-1).time + 1 / fps, pace);
        const within = ({ span }) => refs.filter(({ time }) => time >= span.from - 1e-5 && time < span.to - 1e-5);
        expect(windows.flatMap(within)).toEqual(refs);
        for (const window of windows) {
          const [own, last] = [within(window), within(window).at(-1)];
          expect(window.frames.filter((index) => index > last.index || index < last.start)).toEqual([]);
          expect(window.frames.at(-1)).toBeGreaterThanOrEqual(own[0].index);
          expect(window.span.to).toBeCloseTo((last.index + 1) / fps, 5);
        }
      }),
    );
  });
});

test("smoothing is a moving average, and says whether it looked ahead", () => {
  const [spans, scores] = [[0, 1, 2, 9].map((from) => ({ from, to: from + 1 })), [[0], [6], [0], [3]]];
  expect(smooth(spans, scores, 2, false)).toEqual({
    scores: [[3], [2], [3], [3]],
    smoothing: { seconds: 2, lookedAhead: true },
  });
  expect(smooth(spans, scores, 2, true)).toEqual({
    scores: [[0], [3], [2], [3]],
    smoothing: { seconds: 2, lookedAhead: false },
  });
});

describe("a timeline", () => {
  test("follows the footage, and has no step in a gap or an excluded span", async () => {
    expect(outline(await model.classify(video))).toEqual(TRUTH);
    const exclude = [{ from: 6, to: 10 }];
    expect(outline(await model.classify(video, { exclude }))).toEqual([[0, 6, "red"], [10, 16, "green"], TRUTH[2]]);
  });

  test("holds no more tensors after a recording than before it", async () => {
    const { tensors } = engine.memory();
    await model.classify(video, { every: 1 });
    expect(engine.memory().tensors).toBe(tensors);
  });

  test("is scored by eval, with a warning if it looked ahead", async () => {
    const file = join(scratch(), "timeline.json");
    await writeTimeline(file, await model.classify(video, { reference }));
    const { runs, warnings } = await scored(file);
    expect(runs[0].tasks[0].metrics.balancedAccuracy).toBe(100);
    expect(warnings.join()).not.toContain("later footage");
    await writeTimeline(file, await model.classify(video, { reference, smooth: 8 }));
    expect((await scored(file)).warnings.join()).toContain("later footage");
  });

  test("is scored against the true spans within its footage, however long its steps", async () => {
    const file = join(scratch(), "timeline.json");
    const truth = [
      [0, 7, "red"],
      [7, 8, "blue"],
      [8, 30, "green"],
    ].map(([from, to, label]) => ({ span: { from, to }, labels: [label] }));
    await writeTimeline(file, await model.classify(video, { reference: truth, every: 8 }));
    const { timeline } = (await scored(file)).runs[0].tasks[0];
    expect(timeline.operations[0]).toMatchObject({ seconds: 22, accuracy: (100 * 15) / 22 });
    expect(timeline.phases[0]).toMatchObject({ name: "blue", operations: 1, recall: { mean: 0 } });
  });

  test("hands its caveats on to eval", async () => {
    const file = join(scratch(), "timeline.json");
    await writeTimeline(file, await model.classify(video, { reference, operation: "A", allowSeen: true }));
    expect((await scored(file)).warnings.join()).toMatch(/trained on this operation.*have seen is not known/);
  });

  test("of version 1 is still scored", async () => {
    expect((await scored(fixture("timeline-v1.json"))).runs[0].tasks[0]).toMatchObject({
      name: "colour",
      lookedAhead: true,
    });
  });

  test("is not set beside the truth for an operation that was trained on, or for other classes", async () => {
    await expect(model.classify(video, { reference, operation: "A" })).rejects.toMatchObject({ code: "DATA_LEAK" });
    await expect(model.classify(video, { reference: [{ ...reference[0], labels: ["hook"] }] })).rejects.toThrow(
      "include hook",
    );
  });

  test("keeps a class's name as text in a page, a cue and a spreadsheet", async () => {
    const name = "=1+1 <b>-->";
    const timeline = JSON.parse(JSON.stringify(await model.classify(video)).replaceAll('"red"', JSON.stringify(name)));
    const written = async (extension) => {
      const file = join(scratch(), `timeline.${extension}`);
      await writeTimeline(file, timeline);
      return readFileSync(file, "utf8");
    };
    expect(await written("html")).not.toContain("<b>");
    expect(await written("vtt")).toMatch(
      /^WEBVTT\n[^]*\n\n00:00:00\.000 --> 00:00:08\.000\n=1\+1 &#60;b&#62;--&#62; \(\d+%\)\n/,
    );
    expect(parse(await written("csv"), { columns: true, bom: true })[0].predicted).toBe(`'${name}`);
  });
});
