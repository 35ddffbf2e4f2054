import { join } from "node:path";
import { expect, test } from "vitest";
import { layout, lines, load } from "./support.js";

/** A path, its label in the released lists and in the paper, and what it should load as. */
const CLIPS = [
  ["/data/CholecT50_phase//5_10.0_15.0_preparation.mp4", 20, 20, "cholec/05", { "cholect50/phase": ["preparation"] }],
  ["/data/Suturing_G001_capture1_1.0_5.2_G9.mp4", 35, 51, "jigsaws/Suturing_G001", { "jigsaws/gesture": ["G9"] }],
  [
    "/data/Ileocecal valve/0123456789abcdef_100-180.mp4",
    41,
    57,
    "kvasir-capsule/0123456789abcdef",
    { "kvasir-capsule/finding": ["Ileocecal valve"] },
  ],
  [
    "class1/Hei-Chole7_class1_start0_end300.mp4",
    66,
    29,
    "heichole/07",
    { "heichole/phase": ["CalotTriangleDissection"] },
  ],
  ["task2_Up_006_clip0000.mp4", 8, 8, "autolaparo-motion/006", { "autolaparo/motion": ["Up"] }],
];
const list = (...rows) => layout({ "train.csv": lines(...rows) });

test.each([
  ["released", 1],
  ["paper's", 2],
])("the clips' names show the %s numbering", async (_, column) => {
  const { records } = await load("surgbench", list(...CLIPS.map((clip) => `${clip[0]} ${clip[column]}`)));
  expect(records.map(({ operation, labels }) => [operation, labels])).toEqual(CLIPS.map((clip) => clip.slice(3)));
});

test("where names do not show the numbering, the loader's name decides, with a warning", async () => {
  const root = list("a.mp4 28");
  const [released, paper] = [await load("surgbench", root), await load("surgbench-paper", join(root, "train.csv"))];
  expect(released.records[0].labels).toEqual({ "jigsaws/gesture": ["G1"] });
  expect(paper.records[0].labels).toEqual({ "heichole/phase": ["Preparation"] });
  expect(released.warnings).toMatch(/load them as surgbench-paper/);
});

test("a clip that both lists hold is kept on both sides", async () => {
  const row = `${CLIPS[2][0]} 41`;
  const { records } = await load(
    "surgbench",
    layout({ "train.csv": lines(row, "a.mp4 0"), "test.csv": lines(row, "b.mp4 0") }),
  );
  expect(records.filter(({ operation }) => operation === CLIPS[2][3]).map(({ part }) => part)).toEqual([
    "test",
    "train",
  ]);
});

test.each([
  [[`${CLIPS[1][0]} 35`, `${CLIPS[2][0]} 57`], /line 2: Its label is in the paper's numbering.*line 1/],
  [["a.mp4 72"], /line 1: The label 72/],
  [["a.mp4 1", "b.mp4"], /line 2: It is not a video's path/],
])("refuses %j", async (rows, message) => {
  await expect(load("surgbench", list(...rows))).rejects.toThrow(message);
});
