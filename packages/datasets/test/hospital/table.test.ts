import { cpSync } from "node:fs";
import { join } from "node:path";
import { readCodebook, writeCodebook } from "@surgkit/datasets";
import { describe, expect, test } from "vitest";
import { addVideo, layout, lines, load, png } from "../loaders/support.js";

const recordings = layout({});
await addVideo(recordings, "Case 1.mp4", 100, 1);

const CODEBOOK = lines(
  "name,definition,scale,blank means absent,phases,kind,synonyms",
  "bleeding,Blood obscures the field,absent | present,yes,dissection,adverse event,present: oozing",
  "adhesions,How much they cover,1 to 3,no,,difficulty,",
);

function loadTable(rows, mapping = {}) {
  const files = {
    "t.csv": lines(...rows),
    "book.csv": CODEBOOK,
    "mapping.json": { table: "t.csv", recordings, ...mapping },
  };
  return load("table", layout(files));
}
const spanOf = async (from, to, mapping) =>
  (await loadTable(["video;start;end;phase", `case 1;${from};${to};a`], mapping)).records[0].span;

describe("times", () => {
  test.each([
    ["5", "90", {}],
    ["0:00:05", "00:01:30", {}],
    ["5 s", "1 min 30 s", {}],
    ["0:05", "1:30", { times: "mm:ss" }],
    ["0:05:00", "1:30:00", { times: "mm:ss:00" }],
    ["5000", "90000", { times: "milliseconds" }],
    ["125", "2250", { times: "frames", fps: 25 }],
  ])("%s to %s with %j is 5 to 90 s", async (from, to, mapping) => {
    expect(await spanOf(from, to, mapping)).toEqual({ from: 5, to: 90 });
  });

  test.each([
    ["0:05", "1:30", "could be minutes and seconds, hours and minutes, or a time of day"],
    ["0", "0.00104167", "a fraction of a day"],
    ["0:05:00", "1:30:00", '"mm:ss:00"'],
    ["5", "200", "is after the end of Case 1.mp4, which lasts 0:01:40"],
    ["9", "5", "Make it end after it starts"],
  ])("%s to %s is an error on its line", async (from, to, message) => {
    await expect(spanOf(from, to)).rejects.toThrow(message);
    await expect(spanOf(from, to)).rejects.toThrow(/t\.csv.*line 2/);
  });

  test("a row can last until the next, and the last until the end", async () => {
    const { records } = await loadTable(["video,start,phase", "Case 1,40,b", "Case 1,0,a"], { untilNext: true });
    expect(records.map(({ labels, span }) => [...labels.phase, span.from, span.to])).toEqual([
      ["a", 0, 40],
      ["b", 40, 100],
    ]);
  });

  test.each([
    [["video,Time,phase", "Case 1,0,a", "Case 1,40,b"], { untilNext: true }],
    [["video,Start,Finish,phase", "Case 1,0,40,a", "Case 1,40,100,b"], {}],
  ])("%j has spans", async (rows, mapping) => {
    expect((await loadTable(rows, mapping)).records.map(({ span }) => span)).toEqual([
      { from: 0, to: 40 },
      { from: 40, to: 100 },
    ]);
  });

  test.each([
    ["Time", "instrument", "0:00:10", "0:00:40"],
    ["Onset", "instrument", "10", "40.5"],
    ["Frame", "phase", "0", "25"],
    ["t (s)", "label", "1", "2"],
    ["VideoTimestamp", "caption", "10 s", "1 min 2 s"],
  ])("labels that change with a column %s do not label the whole recording", async (time, task, first, second) => {
    const rows = [`video,${time},${task}`, `Case 1,${first},a`, `Case 1,${second},b`];
    await expect(loadTable(rows)).rejects.toThrow(`line 3: The labels change with the column "${time}"`);
  });

  test.each([
    [["video,Time,instrument", "Case 1,10,a", "Case 1,40,b"], { columns: { from: null } }],
    [["video,Operative time,instrument", "Case 1,95,a", "Case 1,95,b"], {}],
    [["video,Timestamp,instrument", "Case 1,2024-03-01 10:00,a", "Case 1,2024-03-01 10:02,b"], {}],
    [["video,Time,Time,instrument", "Case 1,#N/A,,a", "Case 1,9,,b"], {}],
    [["video,Count,instrument", "Case 1,1,a", "Case 1,2,b"], {}],
  ])("%j with %j labels the whole recording", async (rows, mapping) => {
    const { records } = await loadTable(rows, mapping);
    expect(records.map(({ labels, span }) => [labels.instrument, span])).toEqual([
      [["a"], undefined],
      [["b"], undefined],
    ]);
  });

  test("a phase in a list of events needs an end", async () => {
    await expect(loadTable(["video,time,phase,event", "Case 1,5,a,", "Case 1,9,,smoke"])).rejects.toThrow(
      'The phase "a" starts at 0:00:05, and has no end',
    );
  });
});

describe("findings", () => {
  const HEADER = "video,start,end,phase,Bleeding,adhesions";
  const loadFindings = (...rows) => loadTable([HEADER, ...rows], { codebook: "book.csv" });

  test("a blank is absent only where the codebook says so, and only in the finding's phases", async () => {
    const rows = ["0,10,access,,2", "10,20,Dissection,,", "20,30,dissection,Oozing,n/a", "30,40,dissection,yes,3.0"];
    expect((await loadFindings(...rows.map((row) => `Case 1,${row}`))).records.map(({ labels }) => labels)).toEqual([
      { phase: ["access"], adhesions: ["2"] },
      { phase: ["dissection"], bleeding: ["absent"] },
      { phase: ["dissection"], bleeding: ["present"] },
      { phase: ["dissection"], bleeding: ["present"], adhesions: ["3"] },
    ]);
  });

  test.each([
    [["Case 1,0,9,dissection,,4"], 'is not on the scale "1", "2", "3"'],
    [["Case 1,0,9,access,yes,"], "is outside the phases in which it is assessed"],
    [["Case 1,0,9,access,,1", "Case 1,0,9,access,,2"], "Line 2 gives the same footage another value"],
  ])("%j is refused", async (rows, message) => {
    await expect(loadFindings(...rows)).rejects.toThrow(message);
  });

  test.each(["json", "csv", "xlsx"])("a codebook survives .%s", async (extension) => {
    const folder = layout({ "book.csv": CODEBOOK });
    const codebook = await readCodebook(join(folder, "book.csv"));
    await writeCodebook(join(folder, `copy.${extension}`), codebook);
    expect(await readCodebook(join(folder, `copy.${extension}`))).toEqual(codebook);
  });

  test("version 1 of a mapping and a codebook opens", async () => {
    const folder = layout({});
    cpSync(join(import.meta.dirname, "fixtures/table-v1"), folder, { recursive: true });
    expect((await load("table", folder)).records).toMatchObject([
      { operation: "north/Case 2", patient: "north/7", span: { from: 60, to: 90 }, labels: { bleeding: ["present"] } },
    ]);
  });
});

test("a column that nothing maps is reported, and a misspelt key or a second patient is refused", async () => {
  const rows = ["video,caption,MRN", "Case 1,The duct is clipped.,7", "Case 1,It is cut.,8"];
  expect((await loadTable(rows)).warnings).toMatch(/not read.*"MRN"[^]*No patient is named/);
  await expect(loadTable(rows, { columns: { pateint: "MRN" } })).rejects.toThrow("pateint");
  await expect(loadTable(rows, { columns: { patient: "MRN" } })).rejects.toThrow("not the one on line 2");
});

test("a patient's number is the same however its digits are written", async () => {
  const rows = ["1043", "01043", "1 043", "1.043", '"1,043"', "１０４３"].map(
    (id, i) => `Case 1,Words ${i}.,${i},${i + 1},${id}`,
  );
  const { records } = await loadTable(["video,caption,from,to,patient", ...rows]);
  expect(records.map(({ patient }) => patient)).toEqual(rows.map(() => "hospital/1043"));
});

test("a folder for each class gives operations from subfolders, names, and patients.csv", async () => {
  const { records, warnings } = await load(
    "folder",
    layout({
      "Access/case1_clip01.mp4": "",
      "Access/other.mp4": "",
      "Closure/case2/a.mp4": "",
      "Closure/case1 (2).png": png(),
      "patients.csv": lines("operation,patient,file", "case1,007,", "case2,7,other.mp4"),
    }),
  );
  expect(records.map(({ operation, patient, labels }) => [operation, patient, ...labels.class])).toEqual([
    ["hospital/case1", "hospital/7", "Access"],
    ["hospital/case2", "hospital/7", "Access"],
    ["hospital/case1", "hospital/7", "Closure"],
    ["hospital/case2", "hospital/7", "Closure"],
  ]);
  expect(warnings).toContain("The operations of 2 of the clips were read from their names");
});
