import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { indexRecording } from "@surgkit/features";
import { findRecordings, indexRecordings, Surveyor } from "@surgkit/study";
import { beforeAll, expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { numberEncoder } from "../../features/test/support.js";
import { count, expectRefusal, H264, makeFolder, makeVideo, writeManifest } from "../../video/test/numbered.js";

const scratch = scratchFolders();
/** 300 s and 20 s. */
const [long, short] = ["long.mp4", "short.mp4"].map((name) => join(scratch(), name));
const newCache = () => ({ directory: join(scratch(), "store") });

beforeAll(() =>
  Promise.all([
    makeVideo(long, H264, { frames: 300, rate: "1" }),
    makeVideo(short, H264, { frames: 20, rate: "1", first: 500 }),
  ]),
);

/** Each value is a file to copy, or null for one that holds junk. */
function folderOf(files) {
  const root = scratch();
  for (const [name, source] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    if (source) copyFileSync(source, join(root, name));
    else writeFileSync(join(root, name), "junk");
  }
  return root;
}

test("each operation is found once, under a name of its own", async () => {
  const names = [
    "case2.MP4",
    "case10.mkv",
    "a/video.mp4",
    "b/video.mp4",
    "twin.mp4",
    "twin.mov",
    "raw/1.mp4",
    "raw/2.mp4",
  ];
  const clutter = [
    "frames/0001.jpg",
    "a/thumbnail1.jpg",
    "notes.txt",
    "logos/logo.png",
    "._case2.MP4",
    "broken.surgkit.json",
  ];
  const root = folderOf(Object.fromEntries([...names, ...clutter].map((name) => [name, null])));
  const joined = await writeManifest(join(root, "joined.surgkit.json"), {
    files: [{ path: "raw/1.mp4" }, { path: "raw/2.mp4" }],
  });
  const own = await writeManifest(join(root, "case2.surgkit.json"), {});
  const found = async (...paths) =>
    (await findRecordings(paths)).map(({ name, path }) => `${name}=${relative(root, path)}`);
  expect(await found(root, join(root, "case10.mkv"))).toEqual([
    ...[
      "a/video=a/video.mp4",
      "b/video=b/video.mp4",
      "broken=broken.surgkit.json",
      "case2=case2.MP4",
      "case10=case10.mkv",
    ],
    ...[`${basename(root)}/frames=frames`, "joined=joined.surgkit.json", "twin.mov=twin.mov", "twin.mp4=twin.mp4"],
  ]);
  expect(await found(join(root, "raw"), joined, own)).toEqual(["joined=joined.surgkit.json", "case2=case2.MP4"]);
  expect(await found(join(root, "frames/"), join(root, "raw/1.mp4"))).toEqual([
    `${basename(root)}/frames=frames`,
    "1=raw/1.mp4",
  ]);
  await expectRefusal(findRecordings([join(root, "absent")]), "FILE_NOT_FOUND");
  await expectRefusal(findRecordings([join(root, "logos")]), "BAD_DATA", "holds no video");
});

test("a folder is indexed once, past a file that cannot be read and one that is all excluded", async () => {
  const root = folderOf({ "a.mp4": short, "b.mp4": null, "c.mp4": long, "d.mp4": short });
  await makeFolder(join(root, "e"), [1, 2], 700);
  await writeManifest(join(root, "e.surgkit.json"), { exclude: [{ from: 0, to: 9 }] });
  const [encoder, cache, progress] = [numberEncoder(), newCache(), []];
  const onProgress = (now) => now.stage === "Indexing" && progress.push(now);
  const result = await indexRecordings(encoder, [root], { cache, onProgress });
  expect(result.recordings.map(({ name, steps, computed }) => [name, steps, computed])).toEqual([
    ["a", 20, 20],
    ["c", 300, 300],
    ["d", 20, 0],
    ["e", 0, 0],
  ]);
  expect(result.failed).toMatchObject([{ path: join(root, "b.mp4"), message: expect.stringContaining("b.mp4") }]);
  expect(result.notices.join()).toContain("excluded throughout");
  expect(progress[100]).toMatchObject({ done: 101, total: 340, detail: "c", secondsLeft: expect.any(Number) });
  expect((await indexRecordings(encoder, [root], { cache })).recordings.map(({ computed }) => computed)).toEqual([
    0, 0, 0, 0,
  ]);
  expect((await indexRecording(encoder, long, { cache })).computed).toBe(0);
  expect(encoder.shown).toHaveLength(320);
});

test.each([[undefined], [3]])(
  "jobs that run at once share the work, and each ends with all of it: %s shards",
  async (shards) => {
    const [root, cache] = [folderOf({ "a.mp4": long, "b.mp4": short }), newCache()];
    const encoders = count(3).map(() => numberEncoder());
    await Promise.all(
      encoders.map(async (encoder, index) => {
        await indexRecordings(encoder, [root], { cache, shard: shards && { index, count: shards } });
        expect(encoders.flatMap(({ shown }) => shown).sort((a, b) => a - b)).toEqual([
          ...count(300),
          ...count(20, 500),
        ]);
      }),
    );
    expect(encoders.filter(({ shown }) => shown.length > 0).length).toBeGreaterThan(1);
  },
);

test("a store that is too small, or a faulty encoder, stops the job at its first step", async () => {
  const [root, encoder] = [folderOf({ "a.mp4": short, "b.mp4": long }), numberEncoder()];
  await expectRefusal(
    indexRecordings(encoder, [root], { cache: { ...newCache(), maxBytes: 2000 } }),
    "DISK_FULL",
    "SURGKIT_CACHE_GB",
  );
  expect(encoder.shown).toHaveLength(1);
  const faulty = { ...encoder, encode: async () => [1] };
  await expectRefusal(indexRecordings(faulty, [root], { cache: newCache() }), "INVALID_ARGUMENT", "must return");
});

test("a survey is outdated by indexing, and not by its own reading of the track", async () => {
  const [encoder, cache] = [numberEncoder(), newCache()];
  const surveyor = new Surveyor({ cache, encoder: () => Promise.resolve(encoder) });
  const before = await surveyor.survey(short);
  await indexRecordings(encoder, [short], { cache });
  const after = await surveyor.survey(short);
  expect([before.indexed, after.indexed]).toEqual([0, 1]);
  expect([await surveyor.hasTrackChanged(before), await surveyor.hasTrackChanged(after)]).toEqual([true, false]);
});
