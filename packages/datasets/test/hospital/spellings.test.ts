import { join } from "node:path";
import { idKey } from "@surgkit/base/internal";
import { auditSplit, openDataset, readCodebook, readSplit, splitDatasets } from "@surgkit/datasets";
import { expect, test } from "vitest";
import { groupUnits } from "../../src/splits/groups.js";
import { survey, unitsOf } from "../../src/splits/survey.js";
import { layout, lines, load } from "../loaders/support.js";

const table = (...rows) => join(layout({ "t.csv": lines(...rows) }), "t.csv");
const clips = (names, more = {}) => layout({ ...Object.fromEntries(names.map((name) => [name, ""])), ...more });

const short = (group) => group.map((operation) => operation.replace("hospital/", ""));

/** The operations that a split keeps together. */
async function together(name, path, options = {}) {
  const { plan } = await splitDatasets([await openDataset(name, path)], { ratios: { train: 1 }, ...options });
  return plan.together.map(short);
}

test("ids are one where only separators, case and zeros differ, and two where a number ends elsewhere", () => {
  const keys = (...ids) => new Set(ids.map(idKey)).size;
  expect(keys("AB-1043", "AB 1043", "AB1043", "ab1043", "ab_01043", "ＡＢ–１０４３", idKey("AB1043"))).toBe(1);
  expect(keys("north/1043", "north/1,043", "north/1043.0")).toBe(1);
  expect(keys("1-23", "12-3", "123", "C+", "C-", "١", "٢", "Li Na", "Lina", "south/123")).toBe(10);
});

test("a table's spellings of one patient or surgeon are one person, whom a split and the audit do not part", async () => {
  const path = table(
    "video,label,patient,surgeon",
    ...["a,x,AB-1043,S1", "a,y,AB1043,S1", "b,x,AB 1043,S2", "c,x,ab1043,S3", "d,x,1-23,S-4", "e,x,12-3,s4"],
  );
  const { records, warnings } = await load("table", path);
  expect(new Set(records.map(({ patient }) => patient)).size).toBe(3);
  expect(warnings).toContain("read as one patient");
  expect(warnings).not.toContain("may be one");
  expect(await together("table", path, { by: "surgeon" })).toEqual([
    ["a", "b", "c"],
    ["d", "e"],
  ]);
  const side = (video, patient) => [{ video, patient }];
  expect((await auditSplit(side("a", "AB-1043"), side("b", "ab1043"), { pixels: false })).passed).toBe(false);
});

test("an id that may be another with its separators left out is named", async () => {
  const { warnings } = await load("table", table("video,label,patient", "a,x,943 476 5919", "b,x,9434765919"));
  expect(warnings).toContain('may be one: "hospital/9434765919" and "hospital/943 476 5919"');
});

test("an id that may be another without its accents is named", async () => {
  const { warnings } = await load("table", table("video,label,patient", "a,x,Müller", "b,x,Muller", "c,x,Mueller"));
  expect(warnings).toContain('may be one: "hospital/müller" and "hospital/muller"');
  expect(warnings).toContain('"hospital/müller" and "hospital/mueller"');
  expect(warnings).not.toContain('"hospital/muller" and "hospital/mueller"');
});

test("two spellings of an operation keep their names and one side, and a split file that parts them is refused", async () => {
  const path = table("video,operation,label", "a,OP-1,x", "a,op 01,y", "b,OP1,x", "c,OP2,x");
  expect(await together("table", path)).toEqual([["OP-1", "OP1"]]);
  const split = (plan) => readSplit(join(layout({ "s.json": plan }), "s.json"));
  expect((await split({ train: ["h/OP-1", "h/OP1"], test: ["h/OP2"] })).partOf("h/op 2")).toBe("test");
  await expect(split({ train: ["h/OP-1"], test: ["h/OP1"] })).rejects.toThrow("h/OP1, also spelt h/OP-1, is in both");
});

test("a closing stop or a space makes no new class, and a decimal point or a sign does", async () => {
  const labels = ["access", "access.", "Grade 1.5", "grade1.5", "grade 15", "C+", "C-"];
  const { records, warnings } = await load("table", table("video;label", ...labels.map((name, i) => `${i};${name}`)));
  expect([...new Set(records.flatMap(({ labels }) => labels.label))]).toEqual([
    "access",
    "Grade 1.5",
    "grade 15",
    "C+",
    "C-",
  ]);
  expect(warnings).toMatch(/"access\." .* is read as "access"[^]*counted apart: "Grade 1.5" and "grade 15"/);
  const folders = await load("folder", clips(["access/case1.mp4", "access./case2.mp4"]));
  expect(folders.records.map(({ labels }) => labels.class)).toEqual([["access"], ["access"]]);
});

test("patients.csv is matched in any spelling, and it and a codebook have their unread columns listed", async () => {
  const roster = lines("Operation,Patient ID,Ward", "case-1,AB-1043,2", "Case 02,AB1043,2");
  const path = clips(["x/case1_clip1.mp4", "x/case2_clip1.mp4", "x/case3_clip1.mp4"], { "patients.csv": roster });
  expect(await together("folder", path)).toEqual([["case1", "case2"]]);
  expect((await load("folder", path)).warnings).toMatch(/patients.csv are not read: "Ward"\./);
  const warnings = [];
  const codebook = table("name,definition,scale,blank means absent,phase", "a,b,no | yes,yes,access");
  await readCodebook(codebook, { onWarning: (text) => warnings.push(text) });
  expect(warnings).toEqual([`These columns of ${codebook} are not read: "phase".`]);
});

test.each([
  [["case1_a", "case1_b", "case2_a"], [["case1_a", "case1_b"]]],
  [["case1_120_135", "case1_300_315", "case2_0_15"], [["case1_120", "case1_300"]]],
  [["case1_cam1_clip1", "case1_cam2_clip1", "case2_clip1"], [["case1_cam1", "case1_cam2"]]],
  [["smith_access", "smith", "jones_access"], [["smith", "smith_access"]]],
  [["clip001", "clip002", "access_3", "case1"], [["access_3", "clip001", "clip002"]]],
  [
    ["OR1_2024-03-15_08-00-00", "OR1_2024-03-15_08-10-00", "OR1_2024-03-16_08-00-00"],
    [["OR1_2024-03-15_08-00", "OR1_2024-03-15_08-10"]],
  ],
  [["site1_case1", "site1_case2", "1-23_clip1", "1-24_clip1", "1043", "1044", "video1", "video2"], []],
])("of the clips %j, a split keeps together %j", async (names, groups) => {
  const dataset = await openDataset("folder", clips(names.map((name) => `access/${name}.mp4`)));
  const found = groupUnits(unitsOf(await survey([dataset], {})), "patient").map(({ operations }) => short(operations));
  expect(found.filter(({ length }) => length > 1)).toEqual(groups);
});

test("clips that are only counted keep their folder's side, and patients.csv parts them", async () => {
  const sides = await openDataset("folder", clips(["train/x/clip1.mp4", "train/x/clip2.mp4", "test/x/clip3.mp4"]));
  expect((await splitDatasets([sides], { official: true })).plan.test).toEqual(["hospital/clip3"]);
  const listed = clips(["x/clip1.mp4", "x/clip2.mp4"], {
    "patients.csv": lines("operation,file", "a,clip1", "b,clip2"),
  });
  const split = async (path) => splitDatasets([await openDataset("folder", path)], { folds: 2 });
  expect((await split(listed)).plan.folds.flat()).toHaveLength(2);
  const unlisted = clips(["x/clip1.mp4", "x/clip2.mp4"]);
  await expect(split(unlisted)).rejects.toThrow(/names of hospital\/clip1.* patients\.csv/);
  // So that the file may be edited.
  expect(await together("folder", unlisted)).toEqual([]);
});
