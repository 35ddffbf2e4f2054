import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  confirmTimeline,
  labelsOf,
  listSegments,
  readLabelStudio,
  readTimelines,
  STAMP,
  writeTimeline,
} from "@surgkit/timeline/format";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { scratchFolders } from "../../../../tools/testing/scratch.js";
import { instruments, outline, phases, said } from "./support.js";

const scratch = scratchFolders();
const FORMS = [".json", ".csv", ".vtt", ".label-studio.json"];
const fixture = (name) => join(import.meta.dirname, "fixtures", name);

function fileWith(name, text) {
  const file = join(scratch(), name);
  writeFileSync(file, text);
  return file;
}

async function written(name, timelines, options) {
  const file = join(scratch(), name);
  await writeTimeline(file, timelines, options);
  return { file, text: readFileSync(file, "utf8") };
}

const AWKWARD = [
  "=1+1",
  "a|b",
  "<b>-->",
  'say "x"',
  "a,b;c",
  "two\nlines",
  "Clip (50%)",
  "é 胆囊",
  "'-x",
  "&#60;",
  "007",
];
const name = fc.oneof(fc.constantFrom(...AWKWARD), fc.stringMatching(/^[a-z][a-z0-9]{0,6}$/));
const source = fc.constantFrom("predicted", "confirmed", "labelled");
const task = fc
  .record({
    task: name,
    classes: fc.uniqueArray(name, { minLength: 1, maxLength: 4 }),
    multiLabel: fc.boolean(),
    seen: fc.constantFrom(true, undefined),
    runs: fc.array(fc.tuple(fc.nat(3), fc.integer({ min: 1, max: 900 }), fc.nat(3), source), { maxLength: 8 }),
  })
  .map(({ runs, ...timeline }) => {
    let time = 0;
    const segments = runs.map(([gap, length, place, source]) => {
      const from = time + gap;
      time = from + (timeline.multiLabel ? 1 : length);
      const label = timeline.classes[place % timeline.classes.length];
      return { span: { from: from / 5, to: (from + length) / 5 }, label, confidence: 0.75, source };
    });
    return { ...STAMP, ...timeline, segments, steps: [], notices: [] };
  });

test.each(FORMS)("%s reads back with its names, classes and sources, and gives the same labels", async (ending) => {
  const essence = (timelines) =>
    timelines.map((timeline) => {
      const { operation, task, classes, multiLabel, seen } = timeline;
      return { operation, task, classes, multiLabel, seen, segments: outline(timeline), labels: labelsOf(timeline) };
    });
  const tasks = fc.uniqueArray(task, { minLength: 1, maxLength: 2, selector: ({ task }) => task });
  await fc.assert(
    fc.asyncProperty(name, tasks, async (operation, own) => {
      const timelines = own.map((timeline) => ({ ...timeline, operation }));
      const { file } = await written(`other${ending}`, timelines);
      expect(essence(await readTimelines(file))).toEqual(essence(timelines));
    }),
    { numRuns: 60 },
  );
});

test.each(FORMS)("%s keeps unknown time, watched time and how the model did", async (ending) => {
  const timelines = [phases, confirmTimeline(instruments, { from: 0, to: 5 })];
  const [first, second] = await readTimelines((await written(`case${ending}`, timelines)).file);
  expect(first).toMatchObject({ unknown: phases.unknown, validation: phases.validation, calibrated: true });
  expect(labelsOf(second)).toEqual(labelsOf(timelines[1]));
});

describe("JSON", () => {
  test("of one timeline is that object, and of a list is the operation's tasks", async () => {
    expect(JSON.parse((await written("a.json", phases)).text)).toEqual(phases);
    expect(JSON.parse((await written("a.json", [phases])).text)).toEqual({
      ...STAMP,
      operation: "case1",
      tasks: [phases],
    });
  });

  test("of version 1 opens whole, as predicted", async () => {
    const file = join(import.meta.dirname, "../../../videomae/test/fixtures/timeline-v1.json");
    const stored = JSON.parse(readFileSync(file, "utf8"));
    const expected = { ...stored, version: 2, segments: [{ ...stored.segments[0], source: "predicted" }] };
    expect(await readTimelines(file)).toEqual([expected]);
    expect(JSON.parse((await written("again.json", stored)).text)).toEqual(expected);
  });

  test("of version 2 opens whole, and a newer one is refused", async () => {
    const [file, text] = [fixture("timeline-v2.json"), readFileSync(fixture("timeline-v2.json"), "utf8")];
    expect(await readTimelines(file)).toEqual(JSON.parse(text).tasks);
    await expect(readTimelines(fileWith("a.json", text.replace(/"version": ?2/, '"version":3')))).rejects.toThrow(
      "newer Surgkit",
    );
  });
});

describe("CSV", () => {
  test("is corrected and confirmed in a spreadsheet that writes semicolons and decimal commas", async () => {
    const details = (await written("a.csv", phases)).text.match(/"\{.*/)[0];
    const rows = [
      "Checked on Monday;;;;;;;;",
      "Operation;Task;From;To;Label;Source;Confidence;seen;details",
      "case1;phase;4,5;1.009,0;Dissection ;Confirmed;0,8;;",
      ";;;;;;;;",
      `case1;phase;0;4;access;predicted;90%;;${details}`,
      "Case1;phase;00:00:03;4,5;closure.;labeled;;;",
    ];
    const [timeline] = await readTimelines(fileWith("a.csv", `\ufeff${rows.join("\r\n")}\r\n`));
    expect(timeline).toMatchObject({ operation: "case1", classes: phases.classes, model: "phases" });
    expect(outline(timeline)).toEqual([
      [0, 3, "access", "predicted"],
      [3, 4.5, "closure", "labelled"],
      [4.5, 1009, "dissection", "confirmed"],
    ]);
  });

  test.each([
    ["a,phase,0,5,x,", /line 2: "" in column "source"/],
    ["a,phase,0,soon,x,labelled", /line 2: "soon" in column "to" is not a time/],
    ["a,phase,0,25:30:00,x,labelled", /hours or with minutes/],
    ["a,phase,5,5,x,labelled", /line 2: .*does not end after/],
    ['a,phase,0,"1,500",x,labelled', /mark thousands/],
    ["a,phase,0,9,x,labelled\na,phase,4,12,y,confirmed", /both "x" and "y" at 0:04/],
  ])("names what is wrong with %j", async (rows, message) => {
    await expect(readTimelines(fileWith("a.csv", `operation,task,from,to,label,source\n${rows}\n`))).rejects.toThrow(
      message,
    );
  });

  test.each([phases, instruments])("of steps reads back with its probabilities and its truth", async (timeline) => {
    const labels = timeline.multiLabel ? [] : ["access"];
    const steps = timeline.steps.map((step, i) => (i < 2 ? { ...step, labels } : step));
    const [read] = await readTimelines((await written("a.csv", { ...timeline, steps }, { rows: "steps" })).file);
    expect([read.steps, outline(read), read.multiLabel]).toEqual([steps, outline(timeline), timeline.multiLabel]);
  });

  test("with `confirmed` filled down every row says nothing of unknown time", async () => {
    const timeline = { ...instruments, unknown: [{ from: 8, to: 10 }] };
    const text = (await written("a.csv", timeline)).text.replaceAll(",predicted,", ",confirmed,");
    expect((await readTimelines(fileWith("a.csv", text))).map(said)).toEqual([said(confirmTimeline(timeline))]);
  });

  test("carries details that are too long for one cell", async () => {
    const notices = ["x".repeat(70_000)];
    const { file, text } = await written("a.csv", { ...phases, notices });
    expect(Math.max(...text.split("\n").map(({ length }) => length))).toBeLessThan(32_767);
    expect((await readTimelines(file))[0].notices).toEqual(notices);
  });
});

test("the first release's CSV and WebVTT open as predicted", async () => {
  const csv =
    "\ufeffoperation,task,from,to,predicted,confidence,lookedAhead,score:a,score:b\nB,phase,0,4,a,0.75,true,0.75,0.25\n";
  const vtt =
    "WEBVTT\n\nNOTE Predicted by research software, not a medical device. Smoothing looked ahead.\n\n00:00:00.000 --> 00:00:04.000\na (75%)\n";
  for (const file of [fileWith("x.csv", csv), fileWith("B.vtt", vtt)]) {
    expect(await readTimelines(file)).toMatchObject([
      {
        operation: "B",
        smoothing: { lookedAhead: true },
        segments: [{ span: { from: 0, to: 4 }, label: "a", confidence: 0.75, source: "predicted" }],
      },
    ]);
  }
});

test("a viewer of the subtitles sees whose each segment is", async () => {
  const notices = ["/home/ward/case1 is a folder."];
  const { text } = await written("a.vtt", confirmTimeline({ ...phases, notices }, { from: 0, to: 4 }));
  expect(text).toContain('"notices":["case1 is a folder."]');
  expect(text).toContain("00:00:04.000\naccess\nConfirmed phase\n");
  expect(text).toContain("00:00:08.000\ndissection (80%)\nPredicted phase\n");
});

describe("Label Studio", () => {
  const region = (start, end, label, more) => ({
    type: "timelinelabels",
    from_name: "phase",
    value: { ranges: [{ start, end }], timelinelabels: [label] },
    ...more,
  });
  const exported = (tasks) => fileWith("export.json", JSON.stringify(tasks));

  test("has predictions that become labels only once a person submits them", async () => {
    const { file, text } = await written("a.label-studio.json", [phases, instruments], {
      videoUrl: "/data/local-files/?d=ops",
    });
    const [task] = JSON.parse(text);
    expect(task).toMatchObject({ data: { video: "/data/local-files/?d=ops/case1.mp4", fps: 25 }, annotations: [] });
    expect(task.predictions[0].result[0].value).toEqual({
      ranges: [{ start: 1, end: 100 }],
      timelinelabels: ["access"],
    });
    expect((await readTimelines(file)).map(labelsOf)).toEqual([[], []]);

    const annotations = [{ completed_by: 1, parent_prediction: 7, result: task.predictions[0].result }];
    const submitted = await readTimelines(exported([{ ...task, annotations }]));
    expect(submitted.map(said)).toEqual([phases, instruments].map((one) => said(confirmTimeline(one))));
    expect(new Set(listSegments(submitted).map(({ source }) => source))).toEqual(new Set(["confirmed"]));
  });

  test("gives each annotator's latest submission, with frames from 1 and the end included", async () => {
    const annotations = [
      { completed_by: 1, updated_at: "2025-02-01", result: [region(3, 5, "new"), { type: "choices", value: {} }] },
      { completed_by: 1, updated_at: "2025-01-01", result: [region(1, 9, "old")] },
      {
        completed_by: { id: 2, email: "b@example.org" },
        result: [region(1, 1, "other", { origin: "prediction-changed" })],
      },
      { completed_by: 3, was_cancelled: true, result: [region(1, 9, "skipped")] },
    ];
    const file = exported([
      { data: { video: "/data/upload/3/8f1c2a3b-case%201.mp4" }, annotations, predictions: [12] },
    ]);
    const [{ annotations: read, ...task }] = await readLabelStudio(file, { fps: 2 });
    expect(task).toEqual({ video: "case 1.mp4", operation: "case 1", predictions: [] });
    expect(read.map(({ annotator, timelines }) => [annotator, outline(timelines[0])])).toEqual([
      ["b@example.org", [[0, 0.5, "other", "confirmed"]]],
      ["1", [[1, 2.5, "new", "labelled"]]],
    ]);
    await expect(readLabelStudio(file)).rejects.toThrow("frameRate");
  });

  test.each([
    "s3://bucket/ops/a+b.mp4",
    "https://host.example/ops/a%2Bb.mp4?signature=x/y",
    "/data/local-files/?d=ops/a%2Bb.mp4",
    `/tasks/1/resolve/?fileuri=${Buffer.from("gs://bucket/a+b.mp4").toString("base64url")}`,
  ])("finds the video's name in %s, also in JSON-MIN", async (video) => {
    const [task] = await readLabelStudio(
      exported([{ id: 1, video, fps: 1, annotator: 4, phase: [region(1, 2, "x").value] }]),
    );
    expect([task.video, outline(task.annotations[0].timelines[0])]).toEqual(["a+b.mp4", [[0, 2, "x", "labelled"]]]);
  });
});

test("a page names the operation, says what a reader must know, and keeps names as text", async () => {
  const labels = { phase: [{ span: { from: 0, to: Infinity }, labels: ["<b>"] }] };
  const { text } = await written("a.html", [{ ...phases, recording: "case1.surgkit.json", seen: true }, instruments], {
    labels,
  });
  for (const part of [
    "<title>Timeline of case1<",
    "trained on this operation",
    "was right 91% of the time",
    "was calibrated",
    "is not calibrated",
    "Unknown: 0:08 to 0:10",
    "&lt;b&gt;, true: 0:00 to 0:10",
    "hook, predicted",
  ])
    expect(text).toContain(part);
  expect(text).not.toMatch(/<b>|NaN|Infinity/);
});
