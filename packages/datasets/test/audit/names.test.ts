import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../../tools/testing/scratch.js";
import { auditSplit, describeAudit, leakError } from "../../src/index.js";
import { writeQuestions } from "../../src/questions/question-file.js";

const scratch = scratchFolders();
const data = process.env.SURGKIT_TEST_DATA;
const UUID = "00000000-0000-4000-8000-00000000000a";

function save(name, text, folder = scratch()) {
  const file = join(folder, name);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
  return file;
}

test.each([
  ["/a//x y/z.mp4", "/a/x y/Z.mp4", "path"],
  ["clips\\z.mp4", "./clips/z.mp4", "path"],
  ["/a/task1_v01_Washing_clip0000.mp4", "/b/task1_v01_Suturing_clip0003.mp4", "operation"],
  ["/a/task1_v01_Washing_clip0000.mp4", "/a/task2_Up_001_clip0000.mp4", undefined],
  ["/a/36_19.4_24.4_grasper.mp4", "/b/36_1.0_6.0_preparation.mp4", "operation"],
  ["/a/36_19.4_24.4_grasper.mp4", "/a/3_19.4_24.4_grasper.mp4", undefined],
  ["/cholec80/videos/video05.mp4", "/t/videos/VID05/000012.png", "operation"],
  ["/endoscapes/train/2_1250.jpg", "/t/videos/VID68/000012.png", "operation"],
  ["/endoscapes/train/68_1250.jpg", "/t/videos/VID68/000012.png", undefined],
  ["/a/video05.mp4", "/b/video05.mp4", undefined],
  ["/a/Ileocecal valve/0123456789abcdef_100-180.mp4", "0123456789abcdef_7.jpg", "operation"],
  [`/a/lower-polyps/${UUID}_60.avi`, `/a/lower-polyps/${UUID}_120.avi`, "operation"],
  ["/a/0_43_179_188_no_polyps.mp4", "/a/0_43_1_9_polyps.mp4", "operation"],
  ["/a/0_43_179_188_no_polyps.mp4", "/a/0_44_179_188_no_polyps.mp4", undefined],
  ["/a/Hei-Chole16_class1_start0_end300.mp4", "/b/Hei-Chole16.mp4", "operation"],
  ["/a/Hei-Chole16_class1_start0_end300.mp4", "/b/Hei-Chole1.mp4", undefined],
  ["/a/Adenoma/WL(62)_part_003.mp4", "/a/Adenoma/WL(62)_part_004.mp4", "operation"],
  ["/a/Adenoma/WL(62)_part_003.mp4", "/a/Adenoma/NBI(62)_part_003.mp4", "patient"],
  ["/a/Suturing_G001_capture1_1.0_5.2_G9.mp4", "/a/Suturing_G001_capture2_6.0_7.0_G1.mp4", "operation"],
  ["/a/Suturing_G001_capture1_1.0_5.2_G9.mp4", "/a/Knot_Tying_G002_capture1_1.0_5.2_G1.mp4", "surgeon"],
])("in SurgBench's lists, %s and %s share: %s", async (train, tested, reason) => {
  const audit = await auditSplit(save("train.csv", `${train} 3\n`), save("test.csv", `${tested} 4\n`));
  expect(audit.overlaps.map(({ reason }) => reason)).toEqual(reason ? [reason] : []);
  expect(audit).toMatchObject({
    testRows: 1,
    leakedRows: Number(reason === "path" || reason === "operation"),
    suspectedRows: Number(reason === "patient" || reason === "surgeon"),
    passed: !reason || reason === "surgeon",
  });
});

test.each([
  ["plain.txt", "# The test side\n/d/a, b.mp4\n\n/d/c.mp4\n"],
  ["surgbench.csv", "/d/a, b.mp4 3\r\n/d/c.mp4 14\r\n,\r\n"],
  ["endo-fm.csv", '"/d/a, b.mp4",-1\n/d/c.mp4,-1\n'],
  ["numbered.tsv", "n\twhere\tlabel\n0\t/d/a, b.mp4\tclip\n1\t/d/c.mp4\tcut\n"],
  ["verbs.tsv", "/d/a, b.mp4\tclip\n/d/c.mp4\tclip\n"],
  ["titled.csv", "\ufeffFold 2;;\n\nLabel;File Name;Note\n1;/d/a, b.mp4;\n;;\n2;/d/c.mp4;x\n"],
  ["rows.jsonl", '{"video":"/d/a, b.mp4"}\n{"Path":"/d/c.mp4"}\n'],
  ["paths.json", '["/d/a, b.mp4", "/d/c.mp4"]'],
  ["SurgBench-E.json", '[{"base_path":"/d","relative_path":"a, b.mp4"},{"base_path":"/d","relative_path":"c.mp4"}]'],
])("reads %s", async (name, text) => {
  expect(await auditSplit([{ video: "/d/a, b.mp4" }], save(name, text))).toMatchObject({ testRows: 2, leakedRows: 1 });
});

test("reads lists of folders and of operations", async () => {
  const sunSeg = (name) => save("sun_seg.txt", `SUN-SEG/indexed/${name} 0 150 -1\n`);
  expect((await auditSplit(sunSeg("case7_1"), sunSeg("case7_2"))).sharedOperations).toEqual(["sun-seg/case7"]);
  const ids = save("ids.csv", "video_id\nCase 07\nCase 8\n");
  expect((await auditSplit(save("ids.txt", "case_7\ncase_9\n"), ids)).sharedOperations).toEqual(["Case 07"]);
});

test.each([
  ["empty.csv", "path,label\n", "holds no samples"],
  ["blank.csv", "path,label\na.mp4,1\n,2\n", "line 3"],
  ["stray.txt", "a.mp4 1\nsee the notes\n", "line 2"],
  ["other.csv", "height,weight\n170,70\n", "which column"],
  ["rows.jsonl", '{"video":"a.mp4"}\n{"label":1}\n', "line 2"],
  ["newer.jsonl", '{"format":"surgkit-clip","version":99}\n', "Upgrade"],
])("refuses %s", async (name, text, message) => {
  await expect(auditSplit([{ video: "a.mp4" }], save(name, text))).rejects.toThrow(message);
});

test("counts each row once, under its surest reason and its own source", async () => {
  const header = "path,case,patient,surgeon,dataset\n";
  const train = save("a.csv", `${header}1.mp4,A,p1,Kim,x\n2.mp4,B,NA,NA,x\n`);
  const rows = ["1.mp4,A,p1,Kim,x", "3.mp4,a,p1,Kim,x", "4.mp4,C,P01,Kim,y", "5.mp4,D,p2,kim,y", "6.mp4,E,NA,NA,y"];
  const audit = await auditSplit(train, save("b.csv", header + rows.join("\n")));
  expect(audit.overlaps.map(({ reason }) => reason)).toEqual(["path", "operation", "patient", "surgeon"]);
  expect(audit.bySource).toEqual({
    x: { testRows: 2, leakedRows: 2, suspectedRows: 0 },
    y: { testRows: 3, leakedRows: 0, suspectedRows: 2 },
  });
  expect(describeAudit(audit)).toContain("Failed. Of 5 test rows, 2 leaked (40.0%) and 2 suspected");
  expect(leakError(audit).code).toBe("DATA_LEAK");
});

test("failOn moves the line between passing and failing", async () => {
  const passes = async (field, failOn) =>
    (await auditSplit([{ video: "a.mp4", [field]: "x" }], [{ video: "b.mp4", [field]: "x" }], { failOn })).passed;
  expect(await passes("operation", "certain")).toBe(false);
  expect(await passes("patient", "certain")).toBe(true);
  expect(await passes("surgeon", "any")).toBe(false);
});

test("says when names tell it nothing, and takes a pattern for them", async () => {
  const sides = [[{ video: "op12-a.mp4" }, { video: "op13-a.mp4" }], [{ video: "op13-b.mp4" }]];
  const blind = await auditSplit(...sides);
  expect(blind.passed).toBe(true);
  expect(blind.warnings.join()).toMatch(/2 of 2 train rows.*name no operation.*by name alone/);
  expect((await auditSplit(...sides, { operationPattern: /op(\d+)/g })).sharedOperations).toEqual(["13"]);
  const hidden = await auditSplit([{ video: "a.mp4", operation: "x", pseudonyms: "key" }], sides[1]);
  expect(hidden.warnings[0]).toContain("pseudonyms");
});

test("sees through links and recordings' manifests, but keeps a shared folder's operations apart", async () => {
  const folder = scratch();
  symlinkSync(save("train/a.mp4", "x", folder), join(dirname(save("test/notes.md", "", folder)), "b.mp4"));
  const linked = await auditSplit(join(folder, "train"), join(folder, "test"));
  expect(linked).toMatchObject({ testRows: 1, leakedRows: 1 });

  const questions = async (name, prefix) => {
    const manifest = { format: "surgkit-recording", version: 1, files: [{ path: "../train", prefix }] };
    const video = save(`recordings/${name}.surgkit.json`, JSON.stringify(manifest), folder);
    await writeQuestions(join(folder, `${name}.jsonl`), [{ id: "1", video, question: "What?", reference: "" }]);
    return join(folder, `${name}.jsonl`);
  };
  const [one, same, other] = [await questions("a", "1_"), await questions("b", "1_"), await questions("c", "2_")];
  expect((await auditSplit(one, same, { pixels: false })).leakedRows).toBe(1);
  expect((await auditSplit(one, other, { pixels: false })).leakedRows).toBe(0);
});

test("agrees with comparing every pair", async () => {
  const row = fc.record({
    video: fc.nat(40).map((n) => `/d/${n}.mp4`),
    operation: fc.nat(30).map(String),
    patient: fc.nat(20).map(String),
  });
  const side = fc.array(row, { minLength: 1 });
  await fc.assert(
    fc.asyncProperty(side, side, async (train, tested) => {
      const sharing = (...fields) => tested.filter((b) => train.some((a) => fields.some((f) => a[f] === b[f]))).length;
      const leakedRows = sharing("video", "operation");
      const suspectedRows = sharing("video", "operation", "patient") - leakedRows;
      expect(await auditSplit(train, tested)).toMatchObject({ leakedRows, suspectedRows });
    }),
  );
});

test.skipIf(!data)(
  "Kvasir-Capsule's official folds share 7 videos",
  async () => {
    const audit = await auditSplit(
      ...[0, 1].map((fold) => join(data, `kvasir-capsule/official_splits/split_${fold}.csv`)),
    );
    expect(audit).toMatchObject({ passed: false, testRows: 24100, leakedRows: 2892 });
    expect(audit.sharedOperations).toHaveLength(7);
  },
  30_000,
);
