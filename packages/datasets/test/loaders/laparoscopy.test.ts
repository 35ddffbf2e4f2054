import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { addVideo, layout, lines, load, png, tripletFile } from "./support.js";

const TOOLS = "Frame\tGrasper\tBipolar\tHook\tScissors\tClipper\tIrrigator\tSpecimenBag";
const phaseRows = (count) =>
  Array.from({ length: count }, (_, i) => `${i}\t${i < 25 ? "Preparation" : "CleaningCoagulation"}`);
const phases = (count) => lines("Frame\tPhase", ...phaseRows(count));

describe("Cholec80", () => {
  const labels = {
    "cholec80/phase_annotations/video41-phase.txt": phases(51),
    "cholec80/tool_annotations/video41-tool.txt": lines(TOOLS, "0\t0\t0\t0\t0\t0\t0\t0", "25\t1\t0\t1\t0\t0\t0\t0"),
  };
  const images = (...numbers) =>
    Object.fromEntries(
      numbers.map((n) => [`cholec80/frames/video41/video41_${String(n).padStart(6, "0")}.png`, png()]),
    );

  test("joins phases at 25 fps with tools at 1 fps", async () => {
    const { records, warnings } = await load("cholec80", layout(labels));
    expect(records).toHaveLength(51);
    expect(records[0].labels).toEqual({ phase: ["Preparation"], instrument: [] });
    expect(records[24].labels).toEqual({ phase: ["Preparation"] });
    expect(records[25]).toMatchObject({
      operation: "cholec/41",
      part: "test",
      frame: 25,
      time: 1,
      licence: "CC-BY-NC-SA-4.0",
      labels: { phase: ["CleaningCoagulation"], instrument: ["Grasper", "Hook"] },
      origin: { line: 27 },
    });
    expect(warnings).toMatch(/video41\.mp4 is missing/);
  });

  test.each([0, 1])("puts the labels on images that are numbered from %i", async (first) => {
    const { records } = await load("cholec80", layout({ ...labels, ...images(first, first + 1, first + 2) }));
    expect(records.map(({ frame, sourceFrame }) => [frame - first, sourceFrame])).toEqual([
      [0, 0],
      [1, 25],
      [2, 50],
    ]);
  });

  test.each([0, 1])("reads images that are numbered by the video's frames, from %i", async (first) => {
    const { records } = await load("cholec80", layout({ ...labels, ...images(first, 25 + first, 50 + first) }));
    expect(records.map(({ frame, sourceFrame, footage }) => [frame - first, sourceFrame, footage.fps])).toEqual(
      [0, 25, 50].map((frame) => [frame, frame, 25]),
    );
  });

  test("refuses images whose numbers are neither frames nor seconds", async () => {
    await expect(load("cholec80", layout({ ...labels, ...images(0, 1000, 2000) }))).rejects.toThrow(/count neither/);
  });

  test.each([
    ["0\tPreparation\n0\tPreparation", /line 3: Its frame is listed twice/],
    ["0\tPreparation\n1\t3", /line 3: "3" in column "Phase" is not one of Preparation/],
    ["-1\tPreparation", /line 2: .* is below 0/],
  ])("names the line of a bad row: %j", async (rows, message) => {
    await expect(load("cholec80", layout({ "video01-phase.txt": lines("Frame\tPhase", rows) }))).rejects.toThrow(
      message,
    );
  });

  test("gives the same labels whatever the separator, line end, case and order of rows", async () => {
    const rows = phaseRows(30);
    const saved = fc.record({
      order: fc.shuffledSubarray(rows, { minLength: rows.length }),
      separator: fc.constantFrom("\t", ",", ";"),
      end: fc.constantFrom("\n", "\r\n", "\n\n"),
      start: fc.constantFrom("", "\uFEFF", "Phases of video 1\n"),
      upper: fc.boolean(),
    });
    const property = fc.asyncProperty(saved, async ({ order, separator, end, start, upper }) => {
      const text = start + ["Frame\tPhase", ...order].join(end).replaceAll("\t", separator);
      const { records } = await load("cholec80", layout({ "video01-phase.txt": upper ? text.toUpperCase() : text }));
      expect(records.map(({ frame, labels }) => `${frame}\t${labels.phase}`)).toEqual(rows);
    });
    await fc.assert(property, { seed: 1, numRuns: 25 });
  });
});

describe("CholecT50 and CholecT45", () => {
  const box = [0.4, 0.3, 0.2, 0.1];

  test("reads every triplet of a frame, a shared box once, and an idle frame's phase", async () => {
    const root = layout({ "labels/VID06.json": tripletFile({ 12: [[0, box], [1, box], [2]], 100: [null] }) });
    const { records, classes } = await load("CholecT50", root);
    expect(records[0]).toMatchObject({ operation: "cholec/06", part: "test", fold: 1, frame: 12, time: 12 });
    expect(records[0].labels).toMatchObject({ instrument: ["grasper", "hook"], verb: ["grasp", "retract", "dissect"] });
    expect(records[0].boxes).toEqual([{ label: "grasper", x: 0.4, y: 0.3, width: 0.2, height: 0.1 }]);
    expect(records[1].labels).toEqual({
      phase: ["carlot-triangle-dissection"],
      instrument: [],
      verb: [],
      target: [],
      triplet: [],
    });
    expect(classes.instrument).toEqual(["grasper", "hook", "clipper"]);
  });

  test("refuses an id that the file does not name", async () => {
    await expect(load("cholect50", layout({ "VID01.json": tripletFile({ 3: [[7]] }) }))).rejects.toThrow(
      /Frame 3 has verb 7/,
    );
  });

  const t45 = (rows) =>
    layout({
      "dict/instrument.txt": lines("-1:null_instrument", "0:grasper", "1:bipolar"),
      "dict/triplet.txt": lines("0:grasper,grasp,liver", "1:bipolar,coagulate,liver"),
      "instrument/VID08.txt": lines(...rows),
      "triplet/VID08.txt": lines("0,1,0", "1,0,1"),
      "data/VID08/000000.png": png(),
    });

  test("CholecT45 names its columns from the dictionaries", async () => {
    const { records } = await load("cholect45", t45(["0,1,0", "1,1,1"]));
    expect(records).toMatchObject([
      { operation: "cholec/08", part: "val", fold: 3, frame: 0, labels: { instrument: ["grasper"] } },
      { frame: 1, labels: { instrument: ["grasper", "bipolar"], triplet: ["bipolar,coagulate,liver"] } },
    ]);
  });

  test("CholecT45 refuses a row that lacks a column", async () => {
    await expect(load("cholect45", t45(["0,1,0", "1,1"]))).rejects.toThrow(/line 2: The row has 2 cells, not 3/);
  });
});

describe("Endoscapes", () => {
  const image = (name, id, more) => ({ file_name: name, id, width: 800, height: 400, ...more });

  test("joins scores and boxes, and leaves out scores that nobody gave", async () => {
    const root = layout({
      "val/annotation_ds_coco.json": {
        images: [
          image("130_1250.jpg", 1, { ds: [2 / 3, 1 / 3, 1], is_ds_keyframe: true }),
          image("130_1275.jpg", 2, { ds: [1, 1, 1], is_ds_keyframe: false }),
        ],
      },
      "val/annotation_coco.json": {
        images: [image("130_1250.jpg", 1)],
        annotations: [{ image_id: 1, category_id: 5, bbox: [200, 100, 400, 40] }],
        categories: [{ id: 5, name: "gallbladder" }],
      },
    });
    const { records, warnings } = await load("endoscapes", root);
    expect(records).toMatchObject([
      {
        operation: "endoscapes/130",
        part: "val",
        frame: 1250,
        time: 50,
        footage: { path: join(root, "val"), prefix: "130_" },
        labels: { cvs: ["two_structures", "cystic_plate"], object: ["gallbladder"] },
        scores: { hepatocystic_triangle: 1 / 3 },
        boxes: [{ label: "gallbladder", x: 0.25, y: 0.25, width: 0.5, height: 0.1 }],
      },
    ]);
    expect(warnings).toMatch(/nobody rated, such as 130_1275/);
  });

  test("reads the table alone, and lists of floats", async () => {
    const root = layout({
      "all_metadata.csv": lines(
        "vid,frame,avg_cvs,C1,C2,C3,is_ds_keyframe",
        '20,125,"[0.667, 0.0, 0.0]",0.667,0.0,0.0,True',
        '20,150,"[1, 1, 1]",1,1,1,False',
      ),
      "test_vids.txt": lines("2.000000000000000000e+01"),
    });
    expect((await load("endoscapes", root)).records).toMatchObject([
      { part: "test", time: 5, labels: { cvs: ["two_structures"] } },
    ]);
  });
});

test("an operation that three datasets share has one id", async () => {
  const root = layout({
    "video70-phase.txt": phases(1),
    "VID70.json": tripletFile({ 0: [null] }),
    "all_metadata.csv": lines("vid,frame,C1,C2,C3,is_ds_keyframe", "3,0,0,0,0,True", "70,0,0,0,0,True"),
  });
  expect((await load("endoscapes", root)).warnings).toContain("3 is cholec/70.");
  const ids = async (name) => (await load(name, root)).records.map(({ operation }) => operation);
  expect([await ids("cholec80"), await ids("cholect50"), await ids("endoscapes")]).toEqual([
    ["cholec/70"],
    ["cholec/70"],
    ["cholec/70", "endoscapes/70"],
  ]);
});

describe("AutoLaparo", () => {
  test("reads the folders of frames that its owners' scripts write", async () => {
    const { records, warnings } = await load(
      "autolaparo",
      layout({
        "labels/label_01.txt": lines("Frame\tPhase", "0001\t1", "0002\t7"),
        "camera_motion_label.txt": lines("Clip\tLabel\tPhase", "001\t5\t2"),
        ...Object.fromEntries(
          ["01/0001", "01/0002", "001/001", "001/009"].map((name) => [`frames/${name}.png`, png()]),
        ),
      }),
    );
    expect(records).toMatchObject([
      { footage: { kind: "frames", fps: 1 }, frame: 1, sourceFrame: 0, labels: { phase: ["Preparation"] } },
      { footage: { kind: "frames", fps: 1 }, frame: 2, sourceFrame: 25, labels: { phase: ["Washing"] } },
      { footage: { kind: "frames", fps: 25 }, labels: { motion: ["Zoom-in"] } },
    ]);
    expect(warnings).not.toContain("missing");
  });

  test("counts rows as seconds from 1 and phases from 1, and reads both tasks", async () => {
    const root = layout({
      "task1/labels/label_11.txt": lines("Frame\tPhase", "0001\t1", "0002\t1", "0003\t7"),
      "task2/laparoscope_motion_label.txt": lines("Clip\tLabel\tPhase", "001\t5\t2", "228\t0\t2"),
    });
    expect((await load("autolaparo", root)).records).toMatchObject([
      { operation: "autolaparo/11", part: "val", frame: 0, time: 0, labels: { phase: ["Preparation"] } },
      { frame: 25, time: 1 },
      { frame: 50, time: 2, labels: { phase: ["Washing"] } },
      { operation: "autolaparo-motion/001", part: "train", labels: { motion: ["Zoom-in"] } },
      { part: "test", labels: { motion: ["Static"] } },
    ]);
  });

  test("finds moved columns by their header", async () => {
    const root = layout({ "laparoscope_motion_label.txt": lines("Phase,Clip,Label", "2,3,4") });
    const { records } = await load("autolaparo", root);
    expect(records).toMatchObject([{ operation: "autolaparo-motion/003", labels: { motion: ["Right"] } }]);
  });

  test("follows a copy with another frame rate, and phases from 0", async () => {
    const root = layout({
      "labels/label_01.txt": lines("Frame\tPhase", "1\t1", "2\t1"),
      "labels/label_02.txt": lines("Frame\tPhase", "1\t0"),
    });
    await addVideo(root, "videos/01.mp4", 20, 10);
    const { records, warnings } = await load("autolaparo", root);
    expect(records[1]).toMatchObject({ frame: 10, time: 1, labels: { phase: ["Dividing Ligament and Peritoneum"] } });
    expect(warnings).toMatch(/has a phase 0/);
  });
});

test("HeiChole takes each video's own rate, and gives no time without it", async () => {
  const root = layout({
    "Annotations/Phase/Hei-Chole2_Annotation_Phase.csv": lines("0,0", "1,5"),
    "Annotations/Phase/Hei-Chole10_Annotation_Phase.csv": lines("0,0", "1,6"),
    "Annotations/Instrument/Hei-Chole2_Annotation_Instrument.csv": lines("0,0,0,0,0,0,0,0,0,1", "1,1,0,1,0,0,0,0,0,0"),
    "Annotations/Action/Hei-Chole2_Annotation_Action.csv": lines("0,0,0,0,0", "1,0,1,0,1"),
    "Annotations/Skill/Hei-Chole2_Skill.csv": lines("4,3,5,4,2"),
    "Annotations/Skill/Hei-Chole2_Calot_Skill.csv": lines("1,1,1,1,5"),
  });
  await addVideo(root, "Videos/Full_SD/Hei-Chole2.mp4", 4, 50);
  const { records, warnings } = await load("heichole", root);
  expect(records[0].scores).toMatchObject({ efficiency: 5, difficulty: 2, calot_difficulty: 5 });
  expect(records[2]).toMatchObject({
    operation: "heichole/02",
    time: 0.02,
    labels: {
      phase: ["CleaningCoagulation"],
      instrument: ["Grasper", "Coagulation instruments"],
      action: ["hold", "clip"],
    },
  });
  expect([records[4].operation, records[4].time]).toEqual(["heichole/10", undefined]);
  expect(warnings).toMatch(/after the seventh column[^]*Hei-Chole10, have no times/);
});

test("LapGyn4 has a task for each subset", async () => {
  const root = layout({
    "LapGyn4_v1.2/Surgical_Actions/Suturing/a.png": png(),
    "LapGyn4_v1.2/Surgical_Actions/Suturing/notes.txt": "",
    "LapGyn4_v1.2/Instrument_Count/0/a.png": png(),
  });
  const { records, warnings } = await load("lapgyn4", root);
  expect(records.map(({ labels }) => labels)).toEqual([{ action: ["Suturing"] }, { instrument_count: ["0"] }]);
  expect(warnings).toMatch(/notes\.txt/);
});
