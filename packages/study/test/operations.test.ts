import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openLabels, readLabels } from "@surgkit/datasets";
import { findKnown, openStudy } from "@surgkit/study";
import { STAMP, writeTimeline } from "@surgkit/timeline/format";
import { openRecording, provenanceOf } from "@surgkit/video";
import { writeXlsx } from "hucre/xlsx";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { H264, makeVideo, writeManifest } from "../../video/test/numbered.js";

const scratch = scratchFolders();
const fileOf = (name, ...lines) => {
  const path = join(scratch(), name);
  writeFileSync(path, lines.join("\n"));
  return path;
};
const read = async (labels, { recordings = [], ...options } = {}) =>
  (await openStudy(recordings, { labels, ...options })).operations();
const said = ({ segments }) => segments.map(({ span, label, source }) => `${label} ${span.from}-${span.to} ${source}`);

const validation = { operations: 4, accuracy: 80, balancedAccuracy: 70, classes: {} };
const predicted = (operation, task, rows, rest = {}) => ({
  ...STAMP,
  operation,
  task,
  classes: [...new Set(rows.map(([label]) => label))],
  multiLabel: task === "instrument",
  segments: rows.map(([label, from, to]) => ({ span: { from, to }, label, confidence: 0.75, source: "predicted" })),
  ...{ steps: [], notices: [], model: "m1", validation, seen: true },
  ...rest,
});
const PHASES = [
  ["access", 0, 10],
  ["dissection", 10, 30],
  ["closure", 35, 40],
];

test.each(["json", "csv", "vtt", "label-studio.json"])(
  "people's labels hold, and predictions as %s fill the rest",
  async (form) => {
    const folder = scratch();
    const unknown = [{ from: 30, to: 35 }];
    for (const name of ["case1", "case2"]) {
      const tools = predicted(name, "instrument", [["hook", 5, 8]], { unknown, covered: [{ from: 0, to: 40 }] });
      await writeTimeline(join(folder, `${name}.${form}`), [predicted(name, "phase", PHASES, { unknown }), tools], {
        fps: 1,
      });
    }
    const table = fileOf("phases.csv", "case,start,end,phase", "Case 1,0,12,Access");
    const known = await read([table, folder]);
    expect(known.warnings).toEqual([]);
    expect(known.tasks.phase.classes).toEqual(["Access", "dissection", "closure"]);
    const [{ tasks, labels }, other] = [findKnown(known, "case1.mp4"), findKnown(known, "case2")];
    expect(said(tasks.phase)).toEqual([
      "Access 0-12 labelled",
      "dissection 12-30 predicted",
      "closure 35-40 predicted",
    ]);
    const end = { from: 35, to: 40 };
    expect(tasks.phase).toMatchObject({ model: "m1", validation, seen: true, predicted: [{ from: 12, to: 30 }, end] });
    expect(tasks.phase.segments[1].confidence).toBe(0.75);
    expect(tasks.instrument.covered).toEqual([{ from: 0, to: 30 }, end]);
    expect([Object.keys(labels), other.labels]).toEqual([["phase"], {}]);

    const [alone] = (await read(join(folder, `case2.${form}`))).operations;
    expect([alone.tasks.phase.validation, alone.tasks.phase.covered]).toEqual([validation, other.tasks.phase.covered]);
  },
);

test("a table is a model's where a column or the option says so", async () => {
  const marked = fileOf("a.csv", "case,start,end,phase,source", "1,0,5,A,confirmed", "1,5,9,B,predicted");
  expect(said((await read(marked)).operations[0].tasks.phase)).toEqual(["A 0-5 labelled", "B 5-9 predicted"]);
  const predictions = fileOf("b.csv", "operation,start,end,phase", "x1,0,5,A", "x1,5,9,B");
  expect(said((await read([], { predictions })).operations[0].tasks.phase)).toEqual([
    "A 0-5 predicted",
    "B 5-9 predicted",
  ]);
});

test("details come from columns, a table of operations, or a sheet of them, and never name the patient", async () => {
  const phases = [
    ["case", "start", "end", "phase", "note", "room"],
    [1, 0, 5, "A", "x", "North"],
    [1, 5, 9, "B", "y", ""],
    [2, 0, 4, "A", "", "north"],
  ];
  const cases = [
    ["Case", "Surgeon", "Date of surgery", "Patient", "ASA"],
    [1, "Dr Ng", "03/04/2024", "P1", 2],
    [2, "dr ng", "25/04/2024 08:30", "P2", "n/a"],
    [3, "Dr Li", "1 May 2024", "P3", 1],
  ];
  const workbook = join(scratch(), "all.xlsx");
  const sheets = [
    { name: "Cases", rows: cases },
    { name: "Phases", rows: phases },
  ];
  writeFileSync(workbook, await writeXlsx({ sheets }));
  for (const labels of [[fileOf("p.csv", ...phases), fileOf("c.csv", ...cases)], workbook]) {
    const { operations, warnings } = await read(labels);
    expect(operations.map(({ date, details: { room, surgeon, ASA } }) => [date, room, surgeon, ASA])).toEqual([
      ["2024-04-03", "North", "Dr Ng", "2"],
      ["2024-04-25", "North", "Dr Ng", undefined],
    ]);
    expect(JSON.stringify(operations.map(({ details }) => details))).not.toMatch(/P1/i);
    expect(warnings).toEqual([expect.stringMatching(/not read.*"note"/), expect.stringMatching(/no labels.*: 3/)]);
  }
});

test.each([
  ["2024-03-05", "2024-03-05"],
  ["20240305", "2024-03-05"],
  ["2024-03-05T08:00:00Z", "2024-03-05"],
  ['"Tue, 5th March 2024"', "2024-03-05"],
  ["15. 3. 2024", "2024-03-15"],
  ["3/15/24 2:05 pm", "2024-03-15"],
  ["5/3/2024", /day or the month first/],
  ["spring", /cannot be read/],
])("the date %s", async (text, expected) => {
  const { operations, warnings } = await read(fileOf("a.csv", "case,start,end,phase,date", `1,0,5,A,${text}`));
  expect(operations[0].date ?? warnings[0]).toMatch(expected);
});

test("labels under a misspelt name are refused, and not taken for details", async () => {
  await expect(read(fileOf("a.csv", "case,start,end,phse", "1,0,5,A", "1,5,9,B"))).rejects.toThrow("No column holds");
});

test("nothing speaks of excluded time, wherever the recording is", async () => {
  const [videos, timelines] = [scratch(), join(scratch(), "timelines")];
  mkdirSync(timelines);
  const video = join(videos, "case1.mp4");
  await makeVideo(video, H264, { frames: 40, rate: "1", first: 731 });
  const footage = await provenanceOf(await openRecording(video));
  await writeTimeline(join(timelines, "case1.json"), predicted("case1", "phase", PHASES, { footage }));
  const table = fileOf("a.csv", "case,start,end,instrument", "case1,0,20,hook");
  await writeManifest(`${video}.surgkit.json`, { exclude: [{ from: 5, to: 15 }] });

  const { operations, warnings } = await read([table, timelines], { recordings: videos });
  expect(operations).toMatchObject([{ excluded: [{ from: 5, to: 15 }], duration: 40 }]);
  expect(Object.keys(operations[0].tasks)).toEqual(["instrument"]);
  expect(said(operations[0].tasks.instrument)).toEqual(["hook 0-5 labelled", "hook 15-20 labelled"]);
  expect(warnings).toEqual([expect.stringMatching(/case1.json was made from footage that has since been excluded/)]);
});

test("labels for training take their patients from a table of cases, or a sheet of them", async () => {
  const phases = [["case", "start", "end", "phase"], ...[1, 2, 3].map((own) => [own, 0, 5, "A"])];
  const cases = [
    ["case", "patient", "start"],
    [1, "P1", "08:00"],
    [2, "P1", "09:00"],
  ];
  const workbook = join(scratch(), "all.xlsx");
  const sheets = Object.entries({ cases, phases }).map(([name, rows]) => ({ name, rows }));
  writeFileSync(workbook, await writeXlsx({ sheets }));
  const [labelled, listed] = [fileOf("p.csv", ...phases), fileOf("c.csv", ...cases)];
  const labelsIn = async (...paths) => readLabels(await openLabels(paths), { splitting: true });
  for (const paths of [[listed, labelled], [workbook]]) {
    const { operations, warnings } = await labelsIn(...paths);
    expect(operations.map(({ patient }) => patient?.split("/")[1])).toEqual(["p1", "p1", undefined]);
    expect(warnings).toEqual([expect.stringContaining("No patient is named for 1 of 3 operations, such as 3")]);
  }
  await expect(labelsIn(listed)).rejects.toThrow("No column holds labels");
  const other = fileOf("d.csv", "case,patient", "2,P2");
  await expect(labelsIn(labelled, listed, other)).rejects.toThrow("The patient of 2 is not the one");
});

test("a table of cases describes every recording of an operation", async () => {
  const phases = fileOf("p.csv", "operation,recording,start,end,phase", "op1,a,0,5,A", "op1,b,0,9,B");
  const { operations } = await read([phases, fileOf("c.csv", "case,surgeon", "op1,Ng")]);
  expect(operations.map(({ details }) => details.surgeon)).toEqual(["Ng", "Ng"]);
});

test("a register's column of the kind of operation is a detail", async () => {
  const phases = fileOf("p.csv", "case,start,end,phase", "1,0,5,A", "2,0,9,A", "3,0,7,A");
  const { operations } = await read([phases, fileOf("c.csv", "Case,Operation", "1,Chole", "2,Hernia", "3,Chole")]);
  expect(operations.map(({ details }) => details.Operation)).toEqual(["Chole", "Hernia", "Chole"]);
});
