import { join } from "node:path";
import { writeXlsx } from "hucre";
import { describe, expect, test } from "vitest";
import { addVideo, layout, lines, load } from "./support.js";

test("JIGSAWS has inclusive ends, doubled tabs, and a surgeon in each name", async () => {
  const root = layout({
    "Suturing/Suturing/transcriptions/Suturing_B001.txt": "60 209 G1 \r\n210 299 G5 \r\n",
    "Suturing/Suturing/kinematics/AllGestures/Suturing_B001.txt": "0.1 0.2\r\n",
    "Suturing/Suturing/meta_file_Suturing.txt": "Suturing_B001\t\tN\t15\t\t3\t2\t2\t3\t1\t4\t\r\n\r\n",
  });
  expect((await load("jigsaws", root)).records).toMatchObject([
    {
      operation: "jigsaws/Suturing_B001",
      surgeon: "jigsaws/B",
      labels: { skill: ["N"] },
      scores: { total: 15, final_product: 4 },
    },
    { span: { from: 2, to: 7 }, labels: { gesture: ["G1"] } },
    { span: { from: 7, to: 10 }, labels: { gesture: ["G5"] } },
  ]);
});

test("AVOS goes by seconds, in any order of rows and columns", async () => {
  const root = layout({
    "open_surgery_temporal_annotations_Jan16.csv": lines(
      "label,video_id,start_seconds,end_seconds,start_frame,end_frame",
      "tying,-AAAAAAAAAA,10,15,300,450",
      "none,BBBBBBBBBBB,0,5,0,125",
      "Cutting,-AAAAAAAAAA,5,10,150,300",
      "none,BBBBBBBBBBB,5,5,125,125",
    ),
    "test.csv": lines("video_id", "-AAAAAAAAAA"),
  });
  const { records, warnings } = await load("avos", root);
  expect(records.map(({ operation, part, span, labels }) => [operation, part, span.from, ...labels.action])).toEqual([
    ["avos/-AAAAAAAAAA", "test", 5, "cutting"],
    ["avos/-AAAAAAAAAA", "test", 10, "tying"],
    ["avos/BBBBBBBBBBB", undefined, 0, "none"],
  ]);
  expect(warnings).toMatch(/end as they start, such as at line 5/);
});

describe("AIxSuture", () => {
  const items = ["RESPECT", "MOTION", "INSTRUMENT", "SUTURE", "FLOW", "KNOWLEDGE", "PERFORMANCE", "FINAL_QUALITY"];
  const header = [
    "STUDENT",
    "GROUP",
    "TIME",
    "SUTURES",
    "INVESTIGATOR",
    "VIDEO",
    ...items.map((item) => `OSATS_${item}`),
    "GLOBA_RATING_SCORE",
  ];
  const row = (video, rater, score) => [
    "XYZ123",
    "E-LEARNING",
    "POST",
    "3,5",
    rater,
    video,
    ...items.map(() => score),
    8 * score,
  ];
  const workbook = async (...rows) =>
    layout({ "OSATS.xlsx": await writeXlsx({ sheets: [{ name: "OSATS", rows: [header, ...rows] }] }) });

  test("averages the raters, and keeps a student's videos together", async () => {
    const root = await workbook(row("Q00Q", "A", 2), row("R11R", "A", 1), row("Q00Q", "B", 4));
    expect((await load("aixsuture", root)).records).toMatchObject([
      {
        patient: "aixsuture/XYZ123",
        labels: { skill: ["proficient"] },
        scores: { total: 24, motion: 3, sutures: 3.5 },
      },
      { patient: "aixsuture/XYZ123", labels: { skill: ["novice"] }, footage: { path: join(root, "R11R.mp4") } },
    ]);
  });

  test("refuses a score off the scale", async () => {
    await expect(load("aixsuture", await workbook(row("Q00Q", "A", 6)))).rejects.toThrow(
      /line 2: .* is not from 1 to 5/,
    );
  });
});

test("SimSurgSkill's boxes are JSON inside JSON", async () => {
  const object = (name, frame) => ({
    obj_class: name,
    frame_id: frame,
    coordinate: '{"x": 8, "y": 4, "w": 16, "h": 4}',
  });
  const root = layout({
    "train_v1/annotations/bounding_box_gt/case_1.json": {
      0: object("needle", 1),
      1: object("needle driver", 0),
      2: object("needle", 1),
    },
  });
  await addVideo(root, "train_v1/videos/fps1/case_1.mp4", 2, 1);
  const box = { x: 0.25, y: 0.25, width: 0.5, height: 0.25 };
  expect((await load("simsurgskill", root)).records).toMatchObject([
    { part: "train", frame: 0, labels: { object: ["needle driver"] }, boxes: [box] },
    { frame: 1, time: 1, labels: { object: ["needle"] }, boxes: [box, box] },
  ]);
});
