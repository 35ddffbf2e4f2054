import { readdir, readFile, writeFile } from "node:fs/promises";
import { openRecording, provenanceOf, writeVideo, type Recording, type RgbImage, type Span } from "@surgkit/video";
import { CopyClock, internalsOf, writeCopy } from "@surgkit/video/internal";
import { expect, test } from "vitest";
import {
  count,
  expectRefusal,
  ffmpeg,
  framesAt,
  H264,
  makeFolder,
  makeVideo,
  numbersAt,
  pixelAt,
  readNumber,
  scratchFolder,
  writeManifest,
} from "./numbered.js";
import { PATIENT, wrapInDicom } from "./recorders.js";

const at = scratchFolder();
type Masks = Parameters<typeof writeCopy>[3]["masks"];

async function copyOf(path: string, removed: Span[] = [], masks: Masks = []): Promise<[Recording, CopyClock]> {
  const recording = internalsOf(await openRecording(path));
  const clock = new CopyClock(recording, removed);
  await writeCopy(`${path}.copy.mp4`, recording, clock, { masks });
  const copy = await openRecording(`${path}.copy.mp4`);
  // The clock is what labels go by.
  for (const { index, time } of copy.sample(copy.frameCount))
    expect(clock.spanOf({ from: clock.originalTimes[index]!, to: Infinity }).from).toBeCloseTo(time, 6);
  return [copy, clock];
}

const timesOf = (recording: Recording): number[] => recording.sample(recording.frameCount).map(({ time }) => time);

test("a copy has exactly the frames outside hundreds of spans, at the original's rate", async () => {
  const path = await makeVideo(at("ntsc.mkv"), H264, { frames: 900, rate: "30000/1001" });
  const times = timesOf(await openRecording(path));
  await writeManifest(`${path}.surgkit.json`, { exclude: [{ from: times[100], to: times[200] }] });
  const removed = count(300).map((i) => ({ from: times[3 * i]!, to: times[3 * i + 1]! }));
  const [copy, clock] = await copyOf(path, removed);
  const kept = count(900).filter((number) => number % 3 > 0 && (number < 100 || number >= 200));
  expect(await numbersAt(copy)).toEqual(kept);
  expect(copy.duration).toBeCloseTo((kept.length * 1001) / 30000, 6);
  expect(clock.stretches).toHaveLength(267);
  expect((await readFile(copy.path)).toString("latin1")).not.toMatch(/x264|Lav[cf]/);
});

test("uneven frames keep their lengths, and a long pause is closed up", async () => {
  const retime = "-vf settb=1/1000,setpts='(N*40+gte(N,10)*(N-9)*60-gte(N,20)*(N-19)*60+gte(N,30)*60000)'";
  const path = await makeVideo(at("uneven.mp4"), `${retime} -vsync passthrough -enc_time_base 1:1000 ${H264}`, {
    frames: 40,
    first: 1,
  });
  const [copy] = await copyOf(path, [{ from: 0.2, to: 0.3 }]);
  const kept = count(40).filter((position) => position < 5 || position > 7);
  expect(await numbersAt(copy)).toEqual(kept.map((position) => position + 1));
  const times = timesOf(copy);
  const waits = times.slice(1).map((time, i) => Math.round(1000 * (time - times[i]!)));
  expect(waits).toEqual(kept.slice(0, -1).map((position) => (position >= 9 && position < 19 ? 100 : 40)));
  expect(copy.duration - times.at(-1)!).toBeCloseTo(0.04, 1);
});

test.each([
  ["odd", "-vf scale=191:63 -c:v ffv1 -pix_fmt yuv444p", "mkv", [192, 64]],
  ["anamorphic", `-vf scale=96:64,setsar=2 ${H264}`, "mp4", [192, 64]],
  ["hdr", `${H264} -color_trc arib-std-b67 -color_primaries bt2020 -colorspace bt2020nc`, "mp4", [192, 64]],
])("%s footage is copied as it is displayed", async (name, args, ending, size) => {
  const [copy] = await copyOf(await makeVideo(at(`${name}.${ending}`), args, { frames: 5, first: 50 }));
  expect([copy.width, copy.height]).toEqual(size);
  expect(await numbersAt(copy)).toEqual(count(5, 50));
});

test("a copy of a DICOM file has its frames, and nothing of its patient", async () => {
  const inner = await makeVideo(at("inner.mp4"), H264, { frames: 5, first: 60 });
  await writeFile(at("study.dcm"), wrapInDicom(await readFile(inner)));
  const [copy] = await copyOf(at("study.dcm"));
  expect(await numbersAt(copy)).toEqual(count(5, 60));
  expect((await readFile(copy.path)).includes(PATIENT)).toBe(false);
});

test.each([
  ["videos", []],
  ["videos and a folder", [{ path: "images", gap: 1 }]],
])("%s of differing sizes and rates, with gaps, make one copy", async (name, more) => {
  await makeVideo(at("wide.mp4"), H264, { frames: 5, first: 100 });
  await makeVideo(at("square.mp4"), `-vf scale=48:32,setsar=1 ${H264}`, { frames: 5, first: 105, rate: "10" });
  await makeFolder(at("images"), count(2), 110);
  const files = [{ path: "wide.mp4" }, { path: "square.mp4", gap: 60 }, ...more];
  const [copy] = await copyOf(await writeManifest(at(`${name}.surgkit.json`), { files }));
  const frames = await framesAt(copy);
  const middle = ({ data }: RgbImage): RgbImage => {
    const rows = count(64).map((row) => data.subarray((row * 192 + 48) * 3, (row * 192 + 144) * 3));
    return { width: 96, height: 64, data: Buffer.concat(rows) };
  };
  const numbers = frames.map((frame, i) => readNumber(i >= 5 && i < 10 ? middle(frame) : frame));
  expect(numbers).toEqual(count(10 + 2 * more.length, 100));
  expect(Math.max(...pixelAt(frames[7]!, 20, 30))).toBeLessThan(8);
  expect(frames[9]!.time).toBeCloseTo(0.2 + 0.4, 6);
});

test("no colour from under a mask shows, in a turned and cropped copy", async () => {
  const boxes = "drawbox=21:11:15:9:red:fill,drawbox=61:31:15:9:blue:fill";
  await ffmpeg([`-f lavfi -i color=gray:128x64:d=0.2,format=yuv444p,${boxes}`, H264, "-qp 0", [at("boxes.mp4")]]);
  await ffmpeg(["-i", [at("boxes.mp4")], "-c copy -metadata:s:v rotate=90", [at("turned.mp4")]]);
  const [first] = await framesAt(await openRecording(at("turned.mp4")));
  const [red, blue] = [0, 2].map((channel) => {
    const points = count(64 * 128).filter((i) => first!.data[3 * i + channel]! - first!.data[3 * i + 1]! > 150);
    const [x, y] = [Math.min(...points.map((i) => i % 64)), points[0]! >> 6];
    return { x, y, width: 9, height: 15 };
  });
  const crop = { x: 3, y: 5, width: 58, height: 120 };
  await writeManifest(at("turned.mp4.surgkit.json"), { masks: [red], crop });
  const [copy] = await copyOf(at("turned.mp4"), [], [{ ...blue!, seen: { from: 0, to: 1 } }]);
  expect([copy.width, copy.height]).toEqual([58, 120]);
  for (const frame of await framesAt(copy)) {
    const spreads = count(58 * 120).map((i) => Math.abs(frame.data[3 * i]! - frame.data[3 * i + 2]!));
    expect(Math.max(...spreads)).toBeLessThan(4);
    expect(Math.max(...pixelAt(frame, blue!.x, blue!.y))).toBeLessThan(16);
    expect(pixelAt(frame, 50, 5)[0]).toBeGreaterThan(110);
  }
  // Accepting the further mask hides nothing more, and an exclusion does.
  await writeManifest(at("turned.mp4.surgkit.json"), { masks: [red, blue], crop });
  await openRecording(copy.path);
  await writeManifest(at("turned.mp4.surgkit.json"), { masks: [red], crop, exclude: [{ from: 0, to: 0.1 }] });
  await expectRefusal(openRecording(copy.path), "EXCLUDED_FOOTAGE", "excluded");
});

test("a video of footage that is excluded while it is written never appears", async () => {
  const recording = await openRecording(await makeVideo(at("shown.mp4"), H264, { frames: 5, first: 700 }));
  const [frames, madeFrom] = [await framesAt(recording), [await provenanceOf(recording)]];
  await writeVideo(at("reel", "early.mp4"), frames, { fps: 5, madeFrom });
  expect((await openRecording(at("reel", "early.mp4"))).sourceIds).toContain(recording.id);
  async function* excludedAtTheEnd(): AsyncGenerator<RgbImage> {
    yield* frames;
    await writeManifest(at("shown.mp4.surgkit.json"), { exclude: [{ from: 0, to: 0.1 }] });
  }
  const writing = writeVideo(at("reel", "late.mp4"), excludedAtTheEnd(), { fps: 5, madeFrom });
  await expectRefusal(writing, "EXCLUDED_FOOTAGE", "excluded");
  expect(await readdir(at("reel"))).toEqual(["early.mp4"]);
});
