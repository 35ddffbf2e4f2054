import { readFileSync } from "node:fs";
import { join } from "node:path";
import { readImage } from "@surgkit/video/internal";
import { describe, expect, test } from "vitest";
import { inspectDataset, openDataset, writeInspectionReport } from "../../src/index.js";
import { formatInspection } from "../../src/inspect/summary.js";
import { addVideo, layout, lines, png, tripletFile } from "../loaders/support.js";

const inspect = async (name, path, options) => inspectDataset(await openDataset(name, path), options);
const images = (...numbers) => Object.fromEntries(numbers.map((n) => [`videos/VID01/${n}.png`, png(40 * n)]));
const manifest = (rules) => ({ "videos/VID01.surgkit.json": { format: "surgkit-recording", version: 1, ...rules } });
const BOX = [0.5, 0.25, 0.25, 0.5];
const LABELS = { "labels/VID01.json": tripletFile({ 1: [[0], [1]], 2: [[2, BOX]], 3: [null], 9: [[0]] }) };

/** The page, and each picture's title and grey level. */
async function report(inspection) {
  const file = join(layout({}), "report.html");
  await writeInspectionReport(file, inspection);
  const page = readFileSync(file, "utf8");
  const pictures = [];
  for (const [, data, title] of page.matchAll(/base64,([^"]+)" alt="([^"]*)"/g)) {
    const picture = await readImage(join(layout({ "a.jpg": Buffer.from(data, "base64") }), "a.jpg"), undefined);
    pictures.push([title, Math.round(picture.data[0] / 10) * 10]);
  }
  return { page, pictures };
}

test("counts a class once a frame, and finds missing and unlabelled frames", async () => {
  const inspection = await inspect("cholect50", layout({ ...LABELS, ...images(1, 2, 3, 4, 5) }));
  expect(inspection).toMatchObject({
    videos: 1,
    labelledFrames: 4,
    labels: { instrument: { grasper: 2, hook: 1, clipper: 0 } },
    tasks: { instrument: { unit: "frames", labelled: 4, empty: 1, imbalance: 2 } },
    coverage: { missing: 1, unlabelled: 2, excluded: 0 },
    operations: [{ operation: "cholec/01", sides: ["train", "fold 5"], missing: 1 }],
  });
  expect(inspection.warnings.join("\n")).toMatch(
    /missing: 1, such as frame 9[^]*Unlabelled frames: 2, such as frame 4[^]*"clipper"/,
  );
  expect(formatInspection(inspection)).toMatch(/Non-commercial use only[^]*grasper +2 +50\.0%/);
  expect(structuredClone(inspection)).toEqual(inspection);
});

test("counts spans where a source lists them, and finds one past the video's end", async () => {
  const root = layout({
    "open_surgery_temporal_annotations.csv": lines(
      "video_id,start_seconds,end_seconds,label",
      "a,0,1,tying",
      "a,1.5,2,tying",
      "a,3,4,cutting",
    ),
  });
  await addVideo(root, "a.mp4", 20, 10);
  const inspection = await inspect("avos", root);
  expect(inspection).toMatchObject({
    spans: 3,
    labels: { action: { tying: 2, cutting: 1 } },
    coverage: { missing: 1, unlabelled: 5 },
    licence: { redistributable: false },
  });
  expect((await report(inspection)).pictures).toEqual([["tying", 30]]);
});

test("a label a second covers a video, and a video at another rate than its labels is reported", async () => {
  const root = layout({
    "label_01.txt": lines("Frame\tPhase", "1\t1", "2\t1"),
    "video01-phase.txt": lines("Frame\tPhase", "0\tPreparation"),
  });
  await Promise.all(["01.mp4", "video01.mp4"].map((name) => addVideo(root, name, 25, 10)));
  expect((await inspect("autolaparo", root)).coverage.unlabelled).toBe(5);
  expect((await inspect("cholec80", root)).warnings[0]).toMatch(
    /drift.*10\.00 frames a second and its labels count 25/,
  );
});

test("pixels that cannot be read are reported, and are not opened on request", async () => {
  const root = layout({ ...LABELS, ...images(1), "videos/VID01/1 (1).png": png() });
  expect(await inspect("cholect50", root)).toMatchObject({
    coverage: { missing: 4 },
    warnings: expect.arrayContaining([expect.stringContaining("1 (1).png")]),
  });
  expect((await inspect("cholect50", root, { pixels: false })).coverage).toBeUndefined();
});

test("a box in pixels, not fractions, is reported", async () => {
  const { warnings } = await inspect(
    "cholect50",
    layout({ "VID01.json": tripletFile({ 7: [[0, [10, 10, 40, 40]]] }) }),
  );
  expect(warnings[0]).toMatch(/leaves the picture: 1, such as frame 7/);
});

describe("the contact sheet", () => {
  test("draws each label and box on its own frame", async () => {
    const { page, pictures } = await report(await inspect("cholect50", layout({ ...LABELS, ...images(1, 2, 3) })));
    expect(pictures).toEqual(
      expect.arrayContaining([
        ["grasper", 40],
        ["hook", 80],
        ["none", 120],
        ["Before: hook", 80],
        ["After: none", 120],
      ]),
    );
    expect(page).toContain("left: 50.00%; top: 25.00%; width: 25.00%; height: 50.00%");
  });

  test("leaves out excluded frames, and moves boxes with a crop", async () => {
    const rules = manifest({ exclude: [{ from: 1, to: 2 }], crop: { x: 16, y: 0, width: 16, height: 16 } });
    const inspection = await inspect("cholect50", layout({ ...LABELS, ...images(1, 2, 3), ...rules }));
    expect(inspection.coverage).toEqual({ missing: 1, unlabelled: 0, excluded: 1 });
    const { page, pictures } = await report(inspection);
    expect(new Set(pictures.map(([, level]) => level))).toEqual(new Set([80, 120]));
    expect(page).toContain("left: 0.00%; top: 25.00%; width: 50.00%; height: 50.00%");
  });

  test("keeps a class's name as text, and says why an image is not shown", async () => {
    const root = layout({
      "Surgical_Actions/<script>/a7.png": png(200),
      "Surgical_Actions/__proto__/b.png": "damaged",
    });
    const inspection = await inspect("lapgyn4", root);
    expect([inspection.videos, inspection.images, Object.entries(inspection.labels.action)]).toEqual([
      0,
      2,
      [
        ["<script>", 1],
        ["__proto__", 1],
      ],
    ]);
    const { page, pictures } = await report(inspection);
    expect(pictures).toEqual([["&lt;script&gt;", 200]]);
    expect(page).not.toContain("<script>");
    expect(page).toMatch(/b\.png.*damaged/);
  });
});

const data = process.env.SURGKIT_TEST_DATA;

describe.skipIf(!data)("on the real files in SURGKIT_TEST_DATA", () => {
  const real = (name, folder = name) => inspect(name, join(data, folder));

  test("CholecT50 has 5 operations and 1,128 labelled frames, of 1,223", async () => {
    const inspection = await real("cholect50", "cholect50-val");
    expect(inspection).toMatchObject({
      videos: 5,
      labelledFrames: 1128,
      coverage: { missing: 0, unlabelled: 1223 - 1128 },
    });
    expect(inspection.tasks.instrument.operations).toMatchObject({ bipolar: 4, irrigator: 3 });
  });

  test("a copy with 8 frames reports the rest as missing", async () => {
    const { labelledFrames, coverage, warnings } = await real("cholect50", "cholect50-val-png");
    expect([labelledFrames, coverage.missing]).toEqual([164, 164 - 8]);
    expect(warnings[0]).toMatch(/missing: 156/);
  });

  test("Endoscapes has 493 frames of 50 operations", async () => {
    expect(await real("endoscapes", "endoscapes-seg50")).toMatchObject({
      videos: 50,
      labelledFrames: 493,
      sides: { train: 30, val: 10, test: 10 },
      coverage: { missing: 0, unlabelled: 0 },
    });
    expect(await real("endoscapes", "endoscapes-seg50/test")).toMatchObject({
      labelledFrames: 74,
      labels: { cvs: { two_structures: 13, hepatocystic_triangle: 5, cystic_plate: 11 } },
    });
  });

  test("Kvasir-Capsule's folds share 7 videos", async () => {
    const { videos, straddling, warnings } = await real("kvasir-capsule");
    expect([videos, straddling.length]).toEqual([43, 7]);
    expect(warnings[0]).toMatch(/leaks: 7 videos/);
  });

  test("Hyper-Kvasir has 373 videos, and 10,662 images in 23 classes", async () => {
    const { videos, images, labels, warnings } = await real("hyper-kvasir");
    expect([videos, images, Object.keys(labels.image_class).length]).toEqual([373, 10662, 23]);
    expect(warnings.join()).toMatch(/differ only in case/);
  });
});

test.each([
  ["../all/2.png", 'a link to "../all/2.png" that was unpacked as text'],
  ["version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "a Git LFS pointer"],
  ["", "empty"],
])("an image that holds only %j is missing, and is named", async (text, what) => {
  const folder = layout({ ...LABELS, ...images(1, 3, 9), "videos/VID01/2.png": text });
  const { coverage, warnings } = await inspect("cholect50", folder);
  expect(coverage).toMatchObject({ missing: 1, unlabelled: 0, excluded: 0 });
  expect(warnings.join()).toContain(`VID01/2.png is ${what}`);
});

test("the shares and the imbalance of spans are of time", async () => {
  const folder = layout({ "t.csv": lines("video,start,end,phase", "v,0,1,short", "v,1,116,long", "v,50,60,long") });
  const inspection = await inspect("table", join(folder, "t.csv"));
  expect(inspection.tasks.phase).toMatchObject({
    labelledSeconds: 116,
    seconds: { short: 1, long: 115 },
    imbalance: 115,
  });
  expect(formatInspection(inspection)).toMatch(/short +1 +0:00:01 +0\.9%[^]*long +2 +0:01:55 +99\.1%/);
});
