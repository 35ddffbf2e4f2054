import { copyFileSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { indexRecording } from "@surgkit/features";
import { Indexer, TrackReader } from "@surgkit/features/internal";
import { encodeImage } from "@surgkit/video";
import { beforeAll, beforeEach, expect, test, vi } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import {
  count,
  drawNumber,
  expectRefusal,
  H264,
  makeFolder,
  makeVideo,
  writeManifest,
} from "../../video/test/numbered.js";
import { numberEncoder } from "./support.js";

const scratch = scratchFolders();
const [short, other, long] = ["short.mp4", "other.mp4", "long.mp4"].map((name) => join(scratch(), name));
const exclude = [{ from: 1, to: 2.6 }];
let cache: { directory: string };

beforeAll(() =>
  Promise.all([
    makeVideo(short, H264, { frames: 100 }),
    makeVideo(other, H264, { frames: 50, first: 100 }),
    makeVideo(long, H264, { frames: 600, rate: "1", first: 200 }),
  ]),
);
beforeEach(() => {
  cache = { directory: join(scratch(), "store") };
  vi.stubEnv("SURGKIT_HOME", scratch());
  return () => vi.unstubAllEnvs();
});

const readerOf = (encoder = numberEncoder()) => new TrackReader(new Indexer(encoder, { cache }));

function copyOf(path: string, folder = scratch(), name = "case.mp4"): string {
  copyFileSync(path, join(folder, name));
  return join(folder, name);
}

async function vectorsOf(track): Promise<number[]> {
  const values: number[] = [];
  for await (const block of track.blocks()) values.push(...block.vectors());
  return values;
}

const shown = async (path: string) => (await vectorsOf(await readerOf().open(path))).map(Math.floor);

test("a remembered track is the one that indexing gives, also once its blocks are damaged or gone", async () => {
  const encoder = numberEncoder(1, 2);
  const { track: expected } = await indexRecording(encoder, long, { cache: false });
  await readerOf(encoder).open(long);
  const track = (await readerOf(encoder).remembered(long))!;
  expect([track.times, track.ends]).toEqual([expected.times, expected.ends]);
  expect(await vectorsOf(track)).toEqual([...expected.vectors]);

  const steps = [0, 255, 256, 599, 3];
  const picked = steps.flatMap((step) => [...expected.vectors.subarray(3 * step, 3 * step + 3)]);
  const [first, second] = track.listing.blocks.map(({ key }) => join(cache.directory, `${key}.lasting`));
  for (const [read, wanted] of [
    [() => vectorsOf(track), [...expected.vectors]],
    [async () => [...(await track.vectorsAt(steps))], picked],
  ] as const) {
    writeFileSync(first, readFileSync(first).fill(7, 25, 26));
    rmSync(second);
    encoder.shown.length = 0;
    expect(await read()).toEqual(wanted);
    expect(encoder.shown).toEqual([200, ...count(256, 456)]);
  }
});

test.each<[string, (folder: string, path: string) => Promise<unknown>, number[]]>([
  ["a manifest beside it", (folder) => writeManifest(join(folder, "CASE.surgkit.json"), { exclude }), [0, 65, 75]],
  [
    "a manifest that lists it",
    (folder) => {
      copyOf(other, folder, "first.mp4");
      return writeManifest(join(folder, "op.surgkit.json"), {
        files: ["first.mp4", "case.mp4"],
        exclude: [{ from: 3, to: 5 }],
      });
    },
    [0, 75],
  ],
  [
    "a manifest beside a copy that was read earlier",
    async (_, path) => {
      const copy = copyOf(path);
      await shown(copy);
      await shown(path);
      await writeManifest(`${copy}.surgkit.json`, { exclude });
    },
    [0, 65, 75],
  ],
  [
    "an edit to its manifest",
    async (_, path) => {
      await writeManifest(`${path}.surgkit.json`, { exclude });
      await shown(path);
      await writeManifest(`${path}.surgkit.json`, { exclude: [{ from: 2, to: 3.6 }] });
    },
    [0, 25, 90],
  ],
  [
    "a manifest beside what it links to",
    async (_, path) => {
      const target = join(scratch(), "target.mp4");
      renameSync(path, target);
      symlinkSync(target, path);
      await shown(path);
      await writeManifest(`${target}.surgkit.json`, { exclude });
    },
    [0, 65, 75],
  ],
  ["other footage under its name", async (folder) => copyOf(other, folder), [100, 125]],
])("%s is noticed", async (_, change, expected) => {
  const folder = scratch();
  const path = copyOf(short, folder);
  const reader = readerOf();
  const before = await reader.open(path);
  expect(await readerOf().remembered(path)).toBeDefined();
  await change(folder, path);
  await expectRefusal(reader.confirm([before]), "EXCLUDED_FOOTAGE", "Run this again");
  expect(await shown(path)).toEqual(expected);
});

test("another recording's manifest costs nothing, and a replaced image is noticed", async () => {
  const folder = scratch();
  const [path, frames] = [copyOf(short, folder), await makeFolder(join(folder, "frames"), count(40))];
  await shown(path);
  await shown(frames);
  await writeManifest(`${copyOf(other, folder, "other.mp4")}.surgkit.json`, { exclude });
  expect(await readerOf().remembered(path)).toBeDefined();
  expect(await readerOf().remembered(frames)).toBeDefined();
  writeFileSync(join(frames, "1.png"), encodeImage(drawNumber(77), "png"));
  expect(await shown(frames)).toEqual(count(40).with(1, 77));
});
