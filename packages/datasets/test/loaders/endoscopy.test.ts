import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { layout, lines, load, png } from "./support.js";

test("Hyper-Kvasir reads the archive's table, and the images' folds", async () => {
  const root = layout({
    "video-annotations.csv": lines("\uFEFFvideoID;finding", "aa;small polyp, resected", "b b;None"),
    "videos/b b.mpg": "",
    "official_splits/2_fold_split.csv": lines("file-name;class-name;split-index", "cc.jpg;hemorroids;1"),
  });
  const { records } = await load("hyper-kvasir", root);
  expect(records).toMatchObject([
    {
      operation: "hyper-kvasir/aa",
      labels: { finding: ["small polyp, resected"] },
      footage: { path: join(root, "videos/aa.avi") },
    },
    { footage: { path: join(root, "videos/b b.mpg") } },
    { fold: 1, footage: { kind: "image" }, labels: { image_class: ["hemorroids"] } },
  ]);
  expect(records[1].labels).toEqual({});
});

test("Hyper-Kvasir takes no stray line for a video", async () => {
  const root = layout({ "video-annotations.csv": lines("videoID;finding", "aa;polyp", "end") });
  await expect(load("hyper-kvasir", root)).rejects.toThrow(/line 3: "end" .* has no finding/);
});

describe("Kvasir-Capsule", () => {
  const id = "0123456789abcdef";
  const folds = {
    "official_splits/split_0.csv": lines("filename,label", `${id}_100.jpg,Normal`),
    "official_splits/split_1.csv": lines("filename,label", `${id}_20.jpg,Erosion`, `${id}_20.jpg,PYLORUS`),
  };

  test("joins a frame's rows, and keeps each frame's fold", async () => {
    const { records, warnings } = await load("kvasir-capsule", layout(folds));
    expect(records).toMatchObject([
      { operation: `kvasir-capsule/${id}`, frame: 20, fold: 1, labels: { finding: ["Erosion", "Pylorus"] } },
      { frame: 100, fold: 0, labels: { finding: ["Normal"] } },
    ]);
    expect(warnings).toMatch(/repeat a frame/);
  });

  test("takes names and boxes from the full table, and images from their class's folder", async () => {
    const root = layout({
      ...folds,
      "metadata.csv": lines(
        "filename;video_id;frame_number;finding_category;finding_class;x1;y1;x2;y2;x3;y3;x4;y4",
        `${id}_20.jpg;${id};20;Luminal;Erosion;84;0;168;0;168;168;84;168`,
        `${id}_100.jpg;${id};100;Luminal;Normal clean mucosa;;;;;;;;`,
      ),
      [`labelled_images/Normal clean mucosa/${id}_100.jpg`]: png(),
    });
    const { records, classes } = await load("kvasir-capsule", root);
    expect(records).toMatchObject([
      { boxes: [{ label: "Erosion", x: 0.25, y: 0, width: 0.25, height: 0.5 }] },
      { fold: 0, labels: { finding: ["Normal clean mucosa"] }, footage: { kind: "frames", prefix: `${id}_` } },
    ]);
    expect(classes.finding).toHaveLength(14);
  });
});

describe("LDPolypVideo", () => {
  test("scales corners by the image, and reads the videos' folders", async () => {
    const root = layout({
      "Test/Annotations/101/10.txt": lines("0"),
      "Test/Annotations/101/9.txt": lines("1", "8 4 24 8"),
      "Test/Images/101/9.jpg": png(),
      "videos_without_polyps/0_43.avi": "",
    });
    expect((await load("ldpolypvideo", root)).records).toMatchObject([
      {
        operation: "ldpolypvideo/101",
        part: "test",
        frame: 9,
        boxes: [{ label: "polyp", x: 0.25, y: 0.25, width: 0.5, height: 0.25 }],
      },
      { frame: 10, labels: { finding: ["no polyp"] } },
      { operation: "ldpolypvideo/0_43", labels: { finding: ["no polyp"] } },
    ]);
  });

  test("refuses a count that disagrees with its boxes", async () => {
    const root = layout({ "Test/Annotations/1/1.txt": lines("2", "1 1 2 2") });
    await expect(load("ldpolypvideo", root)).rejects.toThrow(/1\.txt, line 1: .*1 boxes follow/);
  });
});

test("Colonoscopic joins a lesion's two lights", async () => {
  const files = ["Hyperplasic/WL(62).mp4", "Hyperplasic/NBI (62).mp4", "serrated_01/videos/WL.mp4"];
  const { records } = await load("colonoscopic", layout(Object.fromEntries(files.map((name) => [name, ""]))));
  expect(records.map(({ operation, patient, labels }) => [operation, patient, ...labels.finding])).toEqual([
    ["colonoscopic/NBI(62)", "colonoscopic/62", "hyperplastic"],
    ["colonoscopic/WL(62)", "colonoscopic/62", "hyperplastic"],
    ["colonoscopic/WL(serrated_01)", "colonoscopic/serrated_01", "serrated"],
  ]);
});

test("Endo-FM's lists give clips and spans with no labels", async () => {
  const root = layout({
    "pretrain/train.csv": lines("pretrain/00001.mp4,-1"),
    "pretrain/sun_seg.txt": lines("SUN-SEG/indexed/case9_1 0 150 -1", "SUN-SEG/indexed/case9_2 150 30 -1"),
  });
  expect((await load("endo-fm", root)).records).toMatchObject([
    { footage: { path: join(root, "pretrain/00001.mp4") }, labels: {} },
    { operation: "sun-seg/case9", span: { from: 0, to: 5 } },
    { operation: "sun-seg/case9", span: { from: 5, to: 6 } },
  ]);
});
