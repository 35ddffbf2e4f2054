import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { cutClips, encodeImage, fingerprintOf, openRecording, writeVideo } from "@surgkit/video";
import { describe, expect, test, vi } from "vitest";
import {
  count,
  drawNumber,
  expectRefusal,
  ffmpeg,
  framesAt,
  H264,
  makeFolder,
  makeVideo,
  pixelAt,
  readNumber,
  scratchFolder,
  writeManifest,
} from "./numbered.js";

const at = scratchFolder();
const SMALL = { shortSide: 32 };
const flat = (colour) => ({ width: 64, height: 32, data: Buffer.alloc(64 * 32 * 3, Buffer.from(colour)) });

/** Decoded by ffmpeg alone, as a player would show them. */
async function play(path, { width, height }) {
  const pixels = await ffmpeg(["-i", [path], "-f rawvideo -pix_fmt rgb24 -"]);
  const size = width * height * 3;
  return count(pixels.length / size).map((i) => ({ width, height, data: pixels.subarray(i * size, (i + 1) * size) }));
}

/** Cuts each list of indices, and says whether the clips did without whole RGB frames. */
async function cut(source, lists, { fps = 25, padding = 0, shortSide = 32 } = {}) {
  const recording = await openRecording(source);
  const reader = vi.spyOn(recording, "frames");
  const cuts = lists.map((list, i) => ({ path: `${source}-clips/${i}.mp4`, frames: recording.at(list), fps, padding }));
  const results = await cutClips(recording, cuts, { shortSide });
  const images = await Promise.all(cuts.map(({ path }, i) => play(path, results[i])));
  const numbers = images.map((clip) => clip.map(readNumber));
  return { results, images, numbers, paths: cuts.map(({ path }) => path), direct: reader.mock.calls.length === 0 };
}

const probe = (path) =>
  JSON.parse(
    execFileSync("ffprobe", [..."-v error -show_streams -show_format -show_chapters -of json".split(" "), path]),
  );

describe.concurrent("cuts exactly the frames asked for, on the quick path, from", () => {
  test.each([
    ["b-frames.mp4", H264, "25"],
    ["ntsc.mkv", H264, "30000/1001"],
    ["fifty.ts", H264, "50"],
    ["counted.avi", H264, "25"],
  ])("%s", async (name, args, rate) => {
    const lists = [count(12, 58), count(15).map((i) => 27 + 2 * i), [39, 40, 41, 47]];
    const { numbers, direct } = await cut(await makeVideo(at(name), args, { rate }), lists);
    expect(numbers).toEqual(lists);
    expect(direct).toBe(true);
  });

  test("a folder with gaps, padded with its last frame", async () => {
    const { numbers, direct } = await cut(await makeFolder(at("gaps"), [3, 4, 9, 20]), [[4, 9], [20]], { padding: 3 });
    expect(numbers).toEqual([
      [4, 9, 9, 9, 9],
      [20, 20, 20, 20],
    ]);
    expect(direct).toBe(true);
  });
});

test("a clip is H.264 of the right size and rate, and holds nothing else of its source", async () => {
  await writeFile(
    at("notes.txt"),
    ";FFMETADATA1\ntitle=Jane Doe\n[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND=1\ntitle=Jane Doe\n",
  );
  const extras = `-f lavfi -i sine=d=3 -i ${at("notes.txt")} -map_metadata 2 -timecode 10:00:00:00`;
  const source = await makeVideo(
    at("named.mov"),
    `${extras} -metadata:s:v handler_name=Jane ${H264} -vf scale=194:64,setsar=1`,
  );
  const { paths } = await cut(source, [count(30, 5)], { fps: 29.97, shortSide: 320 });
  const { streams, chapters } = probe(paths[0]);
  expect(streams).toMatchObject([{ codec_name: "h264", pix_fmt: "yuv420p", width: 970, height: 320, nb_frames: "30" }]);
  expect(Number(streams[0].duration)).toBeCloseTo(30 / 29.97, 3);
  expect(chapters).toEqual([]);
  expect((await readFile(source)).includes("Jane")).toBe(true);
  expect((await readFile(paths[0])).includes("Jane")).toBe(false);
});

test("rotation, pixel aspect, masks and crop are applied as they are in reading", async () => {
  const path = await makeVideo(at("turned.mp4"), `${H264} -vf transpose=clock,scale=32:192,setsar=2`, { frames: 9 });
  const bytes = await readFile(path);
  const matrix = bytes.lastIndexOf("tkhd") + 44;
  for (const [i, value] of [0, -1, 0, 1, 0].entries()) bytes.writeInt32BE(value * 65536, matrix + 4 * i);
  await writeFile(path, bytes);
  const turned = await cut(path, [[5, 6]]);
  expect([turned.numbers, turned.direct]).toEqual([[[5, 6]], true]);

  const hidden = { crop: { x: 5, y: 3, width: 128, height: 48 }, masks: [{ x: 7, y: 9, width: 33, height: 21 }] };
  await writeManifest(at("turned.surgkit.json"), hidden);
  const { images, direct } = await cut(path, [[6]], { shortSide: 48 });
  const [expected] = await framesAt(await openRecording(path), [6]);
  expect(direct).toBe(true);
  expect(Math.max(...expected.data.map((value, i) => Math.abs(value - images[0][0].data[i])))).toBeLessThan(70);
  expect([pixelAt(images[0][0], 4, 2)[1] > 200, pixelAt(images[0][0], 4, 10)[1] < 30]).toEqual([true, true]);
});

test("a clip runs across joined files of different sizes", async () => {
  await makeVideo(at("first.mp4"), H264, { frames: 10 });
  await makeVideo(at("second.mp4"), `${H264} -s 96x32`, { frames: 10, first: 10 });
  const joined = await writeManifest(at("joined.json"), { files: ["first.mp4", "second.mp4"] });
  const lists = [count(6, 7), [15, 16]];
  expect((await cut(joined, lists)).numbers).toEqual(lists);
});

test("frames that ffmpeg would show otherwise are decoded first", async () => {
  const folder = await makeFolder(at("mixed"), [1, 4]);
  await writeFile(at("mixed", "2.jpg"), encodeImage(drawNumber(2), "jpeg"));
  await writeFile(at("mixed", "3.png"), encodeImage(drawNumber(3, 384, 128), "png"));
  expect((await cut(folder, [[1, 2, 3, 4]])).numbers).toEqual([[1, 2, 3, 4]]);
  await writeManifest(at("mixed.surgkit.json"), { masks: [{ x: 0, y: 0, width: 16, height: 64 }] });
  expect(pixelAt((await cut(folder, [[1]])).images[0][0], 3, 8)[1]).toBeLessThan(10);
});

test("colours are kept, and black or white frames are reported", async () => {
  const colours = [
    [200, 40, 60],
    [0, 0, 0],
    [255, 255, 255],
    [40, 14, 12],
  ];
  await writeVideo(at("colours.mp4"), colours.map(flat), { fps: 25 });
  await writeManifest(at("colours.surgkit.json"), { masks: [{ x: 0, y: 0, width: 20, height: 10 }] });
  await makeFolder(at("jpegs"), []);
  for (const [i, colour] of colours.entries())
    await writeFile(at("jpegs", `${i}.jpg`), encodeImage(flat(colour), "jpeg"));
  for (const source of [at("colours.mp4"), at("jpegs")]) {
    const { images, results, direct } = await cut(source, [count(4)]);
    const shown = pixelAt(images[0][0], 50, 25);
    expect(Math.max(...colours[0].map((value, i) => Math.abs(value - shown[i])))).toBeLessThan(6);
    expect([results[0].blankFrames, direct]).toEqual([[1, 2], true]);
  }
});

test("damage is refused by name, and leaves no file", async () => {
  const path = await makeVideo(at("damaged.mp4"), `${H264} -bf 0 -vf noise=alls=20:allf=t`);
  const bytes = await readFile(path);
  await writeFile(path, bytes.fill(0, bytes.length >> 1, (bytes.length >> 1) + 4000));
  await expectRefusal(cut(path, [count(60)]), "UNREADABLE_VIDEO", "damaged.mp4", "damaged at or near");
  expect(await readdir(`${path}-clips`)).toEqual([]);

  await makeFolder(at("torn"), [1, 3]);
  await writeFile(at("torn", "2.png"), encodeImage(drawNumber(2), "png").subarray(0, 150));
  await expectRefusal(cut(at("torn"), [[1, 2, 3]]), "UNREADABLE_VIDEO", "2.png");
});

test("excluded frames and bad requests are refused", async () => {
  const source = await makeVideo(at("source.mp4"), H264, { frames: 30 });
  const before = await fingerprintOf(await openRecording(source));
  await writeManifest(at("source.surgkit.json"), { exclude: [{ from: 0.4, to: 0.8 }] });
  const recording = await openRecording(source);
  expect(await fingerprintOf(recording)).not.toBe(before);
  expect((await cut(source, [[8, 9, 20]])).numbers).toEqual([[8, 9, 20]]);
  const refused = (indices, phrase, path = at("refused.mp4")) => {
    const work = cutClips(recording, [{ path, frames: indices.map((index) => ({ index })), fps: 25 }], SMALL);
    return expectRefusal(work, "INVALID_ARGUMENT", phrase);
  };
  await refused([9, 10], "is excluded");
  await refused([2, 1], "ascending");
  await refused([], "at least one");
  await refused([1], "that is the recording", source);
  const signal = AbortSignal.timeout(20);
  const work = cutClips(recording, [{ path: at("refused.mp4"), frames: recording.sample(20), fps: 25 }], { signal });
  await expect(work).rejects.toHaveProperty("name", "TimeoutError");
  expect(existsSync(at("refused.mp4"))).toBe(false);
});
