// A prediction is never a label, in whichever form it comes back.
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { detectLoader, formatInspection, inspectDataset, openDataset, splitDatasets } from "@surgkit/datasets";
import { confirmTimeline, STAMP, writeTimeline } from "@surgkit/timeline/format";
import { writeXlsx } from "hucre/xlsx";
import { expect, test } from "vitest";
import { labelsAt, labelsOfTables, show } from "../labels/support.js";
import { layout } from "../loaders/support.js";

const timelineOf = (task, multiLabel, ...segments) => ({
  ...STAMP,
  ...{
    operation: "case1",
    task,
    classes: ["a", "b"],
    multiLabel,
    steps: [],
    notices: [],
    covered: [{ from: 0, to: 30 }],
  },
  segments: segments.map(([from, to, label]) => ({ span: { from, to }, label, confidence: 0.9, source: "predicted" })),
});
const PHASES = timelineOf("phase", false, [0, 10, "a"], [10, 30, "b"]);
const TOOLS = timelineOf("instrument", true, [2, 8, "a"], [15, 20, "b"]);

async function written(name, timeline) {
  const path = join(layout({}), name);
  await writeTimeline(path, timeline);
  return path;
}

test.each(["t.json", "t.csv", "t.vtt"])("of %s, only what was confirmed is a label", async (name) => {
  const spans = async (timeline) => {
    const path = await written(name, timeline);
    const { operations, warnings } = await labelsAt(await detectLoader(path), path);
    expect(warnings.join()).toMatch(/predictions that nobody has confirmed.*set its "source" to "confirmed"/);
    return show(operations[0].labels[timeline.task]);
  };
  await expect(spans(PHASES)).rejects.toThrow("It holds only predictions, which are not labels until a person");
  expect(await spans(confirmTimeline(PHASES, { from: 0, to: 12 }))).toEqual(["0-10 a", "10-12 b"]);
  expect(await spans(confirmTimeline(TOOLS, { from: 0, to: 12 }))).toEqual(["0-2", "2-8 a", "8-12"]);
});

test("a timeline's CSV loads as a table, which shows its predictions and splits on none", async () => {
  const dataset = await openDataset("table", await written("t.csv", PHASES));
  const inspection = await inspectDataset(dataset);
  expect(inspection.tasks.phase).toMatchObject({ predicted: 2, seconds: { a: 10, b: 20 }, imbalance: 2 });
  expect(formatInspection(inspection)).toContain("2 spans, 2 predicted and not confirmed");
  await expect(splitDatasets([dataset])).rejects.toThrow("only predictions");
});

test("so does one that was corrected in a spreadsheet and saved as a workbook", async () => {
  const rows = ["operation,task,from,to,label,source", "case1,tool,0,5,a,confirmed", "case1,tool,3,9,b,predicted"];
  const bytes = await writeXlsx({ sheets: [{ name: "Sheet1", rows: rows.map((row) => row.split(",")) }] });
  const { operations } = await labelsAt("table", layout({ "t.xlsx": bytes }), "t.xlsx");
  expect(show(operations[0].labels.instrument)).toEqual(["0-3 a"]);
});

test("the first releases' CSV gives its column of truth, and never its predictions", async () => {
  const header = "operation,task,from,to,predicted,confidence,lookedAhead,truth,score:a,score:b";
  const rows = ["cholec/70,phase,0,1,a,0.9,false,b,0.9,0.1", "cholec/70,phase,1,2,a,0.9,false,,0.9,0.1"];
  const [own] = (await labelsOfTables([header, ...rows])).operations;
  expect([own.operation, show(own.labels.phase)]).toEqual(["cholec/70", ["0-1 b"]]);
  await expect(labelsOfTables([header, rows[1]])).rejects.toThrow(/only predictions.*fill in "truth"/);
});

test("in any table, a predicted row neither labels its time nor lets it count as watched", async () => {
  const rows = ["v,p1,instrument,0,5,a,Confirmed", "v,p1,instrument,3,9,b,predicted", "v,p1,phase,0,9,x,predicted"];
  const [own] = (await labelsOfTables(["video,patient,task,from,to,label,source", ...rows])).operations;
  expect([own.patient, Object.keys(own.labels), show(own.labels.instrument)]).toEqual([
    "hospital/p1",
    ["instrument"],
    ["0-3 a"],
  ]);
});

test("a folder of timelines finds its recordings in a folder beside it", async () => {
  const folder = layout({ "recordings/case1.mp4": "", "out/notes.txt": "" });
  await writeTimeline(join(folder, "out/case1.json"), confirmTimeline(PHASES));
  const { operations } = await labelsAt(await detectLoader(join(folder, "out")), folder, "out");
  expect(operations).toMatchObject([
    { operation: "hospital/case1", footage: { path: join(folder, "recordings/case1.mp4") } },
  ]);
});

test("a column of patients changes nothing else in a timeline's CSV, alone or in a folder", async () => {
  const path = await written(
    "t.csv",
    confirmTimeline({ ...TOOLS, covered: undefined, unknown: [{ from: 9, to: 12 }] }),
  );
  const [plain] = (await labelsAt("table", path)).operations;
  const rows = readFileSync(path, "utf8").trim().split(/\r?\n/);
  writeFileSync(path, rows.map((row, i) => `${row},${["Patient", "p1"][i] ?? ""}`).join("\n"));
  for (const given of [path, dirname(path)])
    expect((await labelsAt("table", given)).operations).toEqual([{ ...plain, patient: "hospital/p1" }]);
  expect(show(plain.labels.instrument)).toEqual(["0-2", "2-8 a", "8-9", "12-15", "15-20 b", "20-Infinity"]);
});

test("time that the model did not know is no negative, in a text file or through a mapping", async () => {
  const rows = ["operation,task,from,to,label,source", "v,tool,0,5,a,confirmed", "v,tool,5,9,,predicted"];
  const text = rows.join("\n");
  const folder = layout({ "t.csv": text, "t.txt": text.replaceAll(",", "\t"), "m.json": { table: "t.csv" } });
  const spans = async (name) => show((await labelsAt("table", folder, name)).operations[0].labels.instrument);
  expect(await spans("t.txt")).toEqual(await spans("t.csv"));
  expect([await spans("t.csv"), await spans("m.json")]).toEqual([["0-5 a", "9-Infinity"], ["0-5 a"]]);
});
