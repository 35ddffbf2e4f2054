import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { randomUniform, shuffled } from "@surgkit/base/internal";
import { encodeImage, resize, writeVideo } from "@surgkit/video";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../../tools/testing/scratch.js";
import { auditSplit } from "../../src/index.js";
import { findNearHashes, MAX_DISTANCE } from "../../src/leaks/near-hashes.js";
import { hammingDistance, perceptualHash, HASH_WORDS } from "../../src/leaks/perceptual-hash.js";

const scratch = scratchFolders();
const data = process.env.SURGKIT_TEST_DATA;
const [width, height] = [160, 96];
const ffmpeg = (...args) => execFileSync("ffmpeg", ["-v", "error", ...args]);
const flat = (level) => ({ width, height, data: new Uint8Array(width * height * 3).fill(level) });

/** Blotches in a round field of view with the same lighting. Two seeds share nothing else. */
function scene(seed) {
  const noise = Uint8Array.from(randomUniform({ seed, purpose: "scene" }, 40 * 24 * 3), (draw) => 100 + 100 * draw);
  const image = resize({ width: 40, height: 24, data: noise }, { width, height, filter: "bicubic" });
  const light = (pixel) => Math.hypot((pixel % width) - width / 2, Math.floor(pixel / width) - height / 2) / 50;
  image.data = image.data.map((value, i) =>
    light(Math.floor(i / 3)) < 1 ? value * (1 - light(Math.floor(i / 3)) / 2) : 0,
  );
  return image;
}
const scenes = (first, count) => Array.from({ length: count }, (_, i) => scene(first + i));

function sides() {
  const folder = scratch();
  return ["train", "test"].map((name) => (mkdirSync(join(folder, name)), join(folder, name)));
}

test("finds a trimmed, resized, padded and renamed copy, though no two frames are alike", async () => {
  const [train, tested] = sides();
  await writeVideo(join(train, "a.mp4"), scenes(0, 90), { fps: 25 });
  await writeVideo(join(tested, "b.mp4"), scenes(100, 10), { fps: 25 });
  const filters = "trim=start_frame=11,setpts=PTS-STARTPTS,scale=240:144,pad=256:192:8:24";
  ffmpeg("-i", join(train, "a.mp4"), "-vf", filters, "-c:v", "mpeg4", "-q:v", "5", join(tested, "c.avi"));
  const audit = await auditSplit(train, tested);
  expect(audit).toMatchObject({
    passed: false,
    leakedRows: 0,
    suspectedRows: 1,
    looked: { trainRows: 1, testRows: 2 },
  });
  expect(audit.overlaps).toMatchObject([{ reason: "look", train: join(train, "a.mp4"), test: join(tested, "c.avi") }]);
  expect((await auditSplit(train, tested, { pixels: false })).passed).toBe(true);
}, 30_000);

test("blank frames and a recorder's opening screen are no match, and an unreadable file is reported", async () => {
  const [train, tested] = sides();
  for (const [i, folder] of [train, tested].entries()) {
    const opening = [flat(0), flat(255), ...Array(3).fill(scene(999))];
    await writeVideo(join(folder, "a.mp4"), [...opening, ...scenes(10 * i, 6)], { fps: 5 });
    writeFileSync(join(folder, "black.png"), encodeImage(flat(0), "png"));
  }
  writeFileSync(join(tested, "broken.mp4"), "");
  const { passed, looked, warnings } = await auditSplit(train, tested);
  expect({ passed, looked }).toEqual({ passed: true, looked: { trainRows: 1, testRows: 1 } });
  expect(warnings.join()).toMatch(/black\.png, are too dark or plain.*broken\.mp4: it is empty/);
}, 30_000);

test("finds a frame that was saved as an image, unless a manifest excludes it", async () => {
  const [train, tested] = sides();
  await writeVideo(join(train, "a.mp4"), scenes(0, 4), { fps: 1 });
  writeFileSync(join(tested, "still.jpg"), encodeImage(scene(2), "jpeg"));
  expect((await auditSplit(train, tested)).overlaps[0].shared).toContain("train at 2.0 s");
  const manifest = { format: "surgkit-recording", version: 1, exclude: [{ from: 2, to: 3 }] };
  writeFileSync(join(train, "a.surgkit.json"), JSON.stringify(manifest));
  expect(await auditSplit(train, tested)).toMatchObject({ passed: true, looked: { trainRows: 1 } });
  const [moved] = sides();
  copyFileSync(join(train, "a.mp4"), join(moved, "b.mp4"));
  expect(await auditSplit(moved, tested)).toMatchObject({ passed: true, looked: { trainRows: 1 } });
}, 30_000);

test("a shared field of view and lighting do not make frames alike", () => {
  const looks = scenes(0, 20).map(perceptualHash);
  const distances = looks.flatMap((a, i) => looks.slice(0, i).map((b) => hammingDistance(a, 0, b, 0)));
  expect(Math.min(...distances)).toBeGreaterThan(1.5 * MAX_DISTANCE);
});

test("the index finds near looks among many, and no far one", async () => {
  const known = Int32Array.from(
    randomUniform({ seed: 1, purpose: "looks" }, 20_000 * HASH_WORDS * 2),
    (draw) => draw * 2 ** 16,
  )
    .map((half, i, all) => half | (all.at(-1 - i) << 16))
    .slice(0, 20_000 * HASH_WORDS);
  const flipped = (bits) => {
    const queries = known.slice(0, 200 * HASH_WORDS);
    for (let look = 0; look < 200; look++) {
      for (const bit of shuffled(Array(256).keys(), { seed: look, purpose: "flips" }).slice(0, bits)) {
        queries[look * HASH_WORDS + (bit >> 5)] ^= 1 << (bit & 31);
      }
    }
    return queries;
  };
  expect([...(await findNearHashes(known, flipped(20)))]).toEqual([...Array(200).keys()]);
  expect(new Set(await findNearHashes(known, flipped(MAX_DISTANCE + 1)))).toEqual(new Set([-1]));
});

test.skipIf(!data)(
  "of real clips, only the planted copy is suspected",
  async () => {
    const [tested] = sides();
    const clip = (name) => ({ video: join(data, "clips", name) });
    const [original, copy] = [clip("01_82.4_87.4_clipping-and-cutting.mp4"), join(tested, "new.mp4")];
    ffmpeg("-ss", "1.3", "-i", original.video, "-t", "2", "-vf", "scale=-2:180", "-c:v", "mpeg4", "-q:v", "6", copy);
    const { overlaps } = await auditSplit([original], [clip("02_0.0_5.0_preparation.mp4"), { video: copy }]);
    expect(overlaps).toMatchObject([{ reason: "look", test: copy }]);
  },
  30_000,
);
