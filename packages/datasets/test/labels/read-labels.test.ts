import { join } from "node:path";
import { findLabelled, findReference, openDataset } from "@surgkit/datasets";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { layout, lines, tripletFile } from "../loaders/support.js";
import { labelsAt, labelsOfTables, show } from "./support.js";

const PHASES = "operation,start,end,phase";
const TOOLS = "operation,start,end,Tool";

test("two tables give one operation with two tasks, and need no recording", async () => {
  const set = await labelsOfTables(
    [PHASES, "video01,0,5,a", "video01,5,9,a", "video01,12,20,b", "video02,0,4,b"],
    [TOOLS, "Video_1,2,6,Hook", "Video_1,4,8,Grasper"],
  );
  expect(set.tasks).toEqual({
    phase: { classes: ["a", "b"], multiLabel: false },
    instrument: { classes: ["Hook", "Grasper"], multiLabel: true },
  });
  const [first, second] = set.operations;
  expect(set.operations.map(({ operation, name, footage }) => [operation, name, footage])).toEqual([
    ["hospital/video01", "video01", undefined],
    ["hospital/video02", "video02", undefined],
  ]);
  expect(show(first.labels.phase)).toEqual(["0-9 a", "12-20 b"]);
  expect(show(first.labels.instrument)).toEqual(["0-2", "2-4 Hook", "4-6 Hook+Grasper", "6-8 Grasper", "8-Infinity"]);
  expect(Object.keys(second.labels)).toEqual(["phase"]);
  expect(set.warnings.join()).not.toContain("missing");
});

describe("what was watched", () => {
  const instruments = async (...rows) =>
    (await labelsOfTables(["operation,start,end,phase,instrument", ...rows])).operations.map(({ labels }) =>
      show(labels.instrument),
    );

  test.each([
    [
      ["a,0,9,p,", "b,0,9,p,", "b,2,3,,Hook"],
      [undefined, ["0-2", "2-3 Hook", "3-Infinity"]],
    ],
    [
      ["a,0,9,p,-", "b,0,9,p,n/a", "b,2,3,,Hook"],
      [undefined, ["0-2", "2-3 Hook", "3-Infinity"]],
    ],
    [["a,0,9,,none"], [["0-Infinity"]]],
    [["a,1,5,,watched", "a,2,3,,Hook", "a,7,8,,none"], [["1-2", "2-3 Hook", "3-5", "7-8"]]],
    [["a,4,6,,not watched", "a,2,3,,Hook"], [["0-2", "2-3 Hook", "3-4", "6-Infinity"]]],
    [['a,0,3,,"Hook, Clipper"'], [["0-3 Hook+Clipper", "3-Infinity"]]],
  ])("%j", async (rows, expected) => {
    expect(await instruments(...rows)).toEqual(expected);
  });

  test("a mapping can say that only the rows were", async () => {
    const folder = layout({ "t.csv": lines(TOOLS, "a,2,3,Hook"), "mapping.json": { table: "t.csv", watched: "rows" } });
    expect(show((await labelsAt("table", folder)).operations[0].labels.instrument)).toEqual(["2-3 Hook"]);
  });
});

describe("overlaps", () => {
  test.each(["phase", "label"])("a %s that runs a second into the next ends where that starts", async (task) => {
    const set = await labelsOfTables([`video,start,end,${task}`, "v,0,11,a", "v,10,20.04,b", "v,20,30,c"]);
    expect(set.tasks[task].multiLabel).toBe(false);
    expect(show(set.operations[0].labels[task])).toEqual(["0-10 a", "10-20 b", "20-30 c"]);
  });

  test("a long one makes a task of several classes, unless it is of phases", async () => {
    const rows = ["v,0,20,a", "v,10,30,b"];
    expect((await labelsOfTables(["video,start,end,label", ...rows])).tasks.label.multiLabel).toBe(true);
    const { operations, warnings } = await labelsOfTables([PHASES, ...rows]);
    expect(show(operations[0].labels.phase)).toEqual(["0-10 a", "20-30 b"]);
    expect(warnings.join()).toContain('v from 0:00:10 to 0:00:20 ("a", "b"). 10 s in all are left unlabelled');
  });

  test("sources that contradict each other leave that time unlabelled, and say so", async () => {
    const { operations, tasks, warnings } = await labelsOfTables(
      [PHASES, "v,0,10,access", "v,10,20,b"],
      [PHASES, "v,0,12,Access", "v,20,30,c"],
    );
    expect(tasks.phase.classes).toEqual(["access", "b", "c"]);
    expect(show(operations[0].labels.phase)).toEqual(["0-10 access", "12-20 b", "20-30 c"]);
    expect(warnings.join()).toMatch(/t0\.csv, .*t1\.csv\) contradict each other, as in v from 0:00:10 to 0:00:12/);
  });

  test("a source does not deny a class that it never gives", async () => {
    const { operations } = await labelsOfTables([TOOLS, "v,0,4,Hook"], [TOOLS, "v,2,6,Bag"]);
    expect(show(operations[0].labels.instrument)).toEqual(["0-2 Hook", "2-4 Hook+Bag", "4-6 Bag", "6-Infinity"]);
  });

  test("instruments' spans hold at each second just what the rows say", async () => {
    const row = fc.tuple(fc.nat(30), fc.integer({ min: 1, max: 9 }), fc.constantFrom("a", "b", "c"));
    const holds = fc.asyncProperty(fc.array(row, { minLength: 1 }), async (rows) => {
      const table = rows.map(([from, length, name]) => `v,${from},${from + length},${name}`);
      const spans = (await labelsOfTables([TOOLS, ...table])).operations[0].labels.instrument;
      for (let time = 0; time < 41; time++) {
        const expected = rows.flatMap(([from, length, name]) => (from <= time && time < from + length ? name : []));
        const found = spans.filter(({ span }) => span.from <= time && time < span.to);
        expect(found.map(({ labels }) => new Set(labels))).toEqual([new Set(expected)]);
      }
    });
    await fc.assert(holds, { seed: 1, numRuns: 40 });
  });
});

describe("points", () => {
  test("one among states is an event of a second", async () => {
    const set = await labelsOfTables(["video,start,end,label", "v,0,20,access", "v,20,59,cut", "v,30,30,clip"]);
    expect(show(set.operations[0].labels.label)).toEqual(["0-20 access", "20-59 cut"]);
    expect(show(set.operations[0].labels.event)).toEqual(["0-30", "30-31 clip", "31-Infinity"]);
  });

  test.each([
    ["video,time,event", "v,30,clip"],
    ["video,start,end,event", "v,30,,clip"],
    ["video,start,end,phase,event", "v,30,30,cut,clip"],
  ])("%s", async (...rows) => {
    expect(show((await labelsOfTables(rows)).operations[0].labels.event)).toContain("30-31 clip");
  });

  test("a phase with no length is refused", async () => {
    await expect(labelsOfTables([PHASES, "v,0,5,a", "w,7,7,a"])).rejects.toThrow(/line 3.*starts and ends at 0:00:07/);
  });
});

test("a frame's label holds until the next and for a second at most, in findReference too", async () => {
  const folder = layout({ "labels/VID70.json": tripletFile({ 3: [[0]], 4: [[0]], 5: [null], 9: [[0], [2]] }) });
  const { operations, tasks } = await labelsAt("cholect50", folder);
  expect(operations).toMatchObject([{ operation: "cholec/70", name: "VID70" }]);
  const expected = ["3-5 grasper", "5-6", "9-10 grasper+hook"];
  expect(show(operations[0].labels.instrument)).toEqual(expected);
  expect(Object.values(tasks).map(({ multiLabel }) => multiLabel)).toEqual([false, true, true, true, true]);
  const options = { task: "instrument", operation: "cholec/70" };
  const { reference } = await findReference(await openDataset("cholect50", folder), join(folder, "x.mp4"), options);
  expect(show(reference)).toEqual(expected);
});

describe("findLabelled", () => {
  const ids = ["hospital/video41", "hospital/video4", "north/case1", "south/case1", "hospital/1-23", "hospital/A/rec"];
  const operations = ids.map((operation) => ({ operation, name: operation.replace(/^\w+\//, ""), labels: {} }));
  const find = (name) => findLabelled({ operations }, name)?.operation;

  test.each(["video41", "Video_41", "video41.mp4", "out/video041.npy", "VID41", "41", "hospital/video41", "cholec/41"])(
    "%s",
    (name) => expect(find(name)).toBe("hospital/video41"),
  );

  test("only what is ambiguous is refused", () => {
    expect(["video5", "12-3", "case41", "video41_b", "B/rec.mp4"].map(find)).toEqual(Array(5).fill(undefined));
    expect(["south/Case 1", "/data/A/rec.mp4"].map(find)).toEqual(["south/case1", "hospital/A/rec"]);
    expect(() => find("case1.mp4")).toThrow("could be any of north/case1, south/case1");
  });
});

test("a case's folder stands for its recording, and a file of that name in another folder does not", () => {
  const operations = [
    { operation: "hospital/case1", name: "VID001", footage: { path: "/ops/case1/VID001.mp4" } },
    { operation: "hospital/case2", name: "case2" },
  ];
  const names = ["case1/VID001", "/copy/case1/VID001.mp4", "features/VID001.npy", "case6/VID001", "case2/video"];
  expect(names.map((name) => operations.indexOf(findLabelled({ operations }, name)))).toEqual([0, 0, 0, -1, 1]);
});
