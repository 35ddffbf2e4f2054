import { chmod, copyFile, cp, readFile, rename, stat, utimes, writeFile } from "node:fs/promises";
import { digestFrames, fingerprintOf, identifyRecording, openRecording } from "@surgkit/video";
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { digestPicture } from "../src/identity/picture-digest.js";
import {
  allIndices,
  count,
  expectRefusal,
  ffmpeg,
  H264,
  makeFolder,
  makeVideo,
  numbersAt,
  scratchFolder,
  writeManifest,
} from "./numbered.js";

const at = scratchFolder();
const idOf = async (path) => (await identifyRecording(path)).id;
const copyStream = async (from, to, before = "", after = "") => (
  await ffmpeg([before, "-i", [from], "-c copy", after, [to]]),
  to
);
async function picturesOf(path) {
  const recording = await openRecording(path);
  return (await digestFrames(recording, recording.sample(recording.frameCount))).map(({ picture }) => picture);
}

beforeAll(() => makeVideo(at("plain.mp4"), H264, { frames: 200 }));

test.each([
  ["H.264", H264, ["mkv", "ts", "mov", "flv", "h264"]],
  ["HEVC", "-c:v libx265 -preset ultrafast -pix_fmt yuv420p -x265-params log-level=none:keyint=20", ["mkv", "ts"]],
  ["MPEG-4", "-c:v mpeg4 -q:v 3 -g 20", ["avi", "mkv"]],
  ["MPEG-2", "-c:v mpeg2video -q:v 3 -bf 2", ["ts", "vob"]],
])("%s has one id in every container", async (name, codec, endings) => {
  const path = await makeVideo(at(`${name}.mp4`), codec, { frames: 45 });
  const copies = await Promise.all(endings.map((ending) => copyStream(path, at(`${name} copy.${ending}`))));
  const { id } = await openRecording(path);
  expect(await Promise.all([path, ...copies].map(idOf))).toEqual([path, ...copies].map(() => id));
  const pictures = await picturesOf(path);
  expect(new Set(pictures).size).toBe(45);
  expect(await picturesOf(copies[1])).toEqual(pictures);
});

test("the rule for ids never changes, and a version 1 record still hides its span", async () => {
  const [sample, id] = [`${import.meta.dirname}/fixtures/numbered.mp4`, "fa997f43cd886de25e5fd0dd"];
  expect(await idOf(sample)).toBe(id);
  await cp(`${import.meta.dirname}/fixtures/footage-v1.json`, `${process.env.SURGKIT_HOME}/footage/${id}.json`);
  const recording = await openRecording(sample);
  expect([allIndices(recording), recording.width]).toEqual([[...count(25), ...count(30, 50)], 40]);
});

test("a trimmed, turned, late or fragmented copy has the same id, and its frames are the same pictures", async () => {
  const [plain, pictures] = [at("plain.mp4"), await picturesOf(at("plain.mp4"))];
  const copies = await Promise.all([
    copyStream(plain, at("trimmed.mp4"), "-ss 0.52"),
    copyStream(plain, at("late.mp4"), "", "-output_ts_offset 10"),
    copyStream(plain, at("fragmented.mp4"), "", "-movflags frag_keyframe+empty_moov"),
  ]);
  for (const copy of copies) {
    const numbers = await numbersAt(await openRecording(copy));
    expect([await idOf(copy), await picturesOf(copy)]).toEqual([
      await idOf(plain),
      numbers.map((number) => pictures[number]),
    ]);
  }
  expect((await openRecording(copies[0])).frameCount).toBe(187);
  const prints = await Promise.all(
    [plain, ...copies.slice(0, 2)].map(async (path) => fingerprintOf(await openRecording(path))),
  );
  expect(prints[1]).not.toBe(prints[0]);
});

test("recordings that begin alike, or differ only in the middle or in length, have different ids", async () => {
  const blanked = (from, to) => `-vf drawbox=t=fill:enable='between(n,${from},${to})' ${H264}`;
  const others = await Promise.all([
    makeVideo(at("shorter.mp4"), H264, { frames: 180 }),
    makeVideo(at("middle.mp4"), blanked(100, 119), { frames: 200 }),
    makeVideo(at("end.mp4"), blanked(180, 199), { frames: 200 }),
  ]);
  expect(new Set(await Promise.all([at("plain.mp4"), ...others].map(idOf))).size).toBe(4);
});

test("a changed packet changes the digests of the frames that are decoded after it in its group, even where the id stays", async () => {
  const bytes = await readFile(at("plain.mp4"));
  const packets = (await ffmpeg(["-i", [at("plain.mp4")], "-c copy -f framecrc -"]))
    .toString()
    .split("\n")
    .filter((row) => /^0,/.test(row));
  const offset =
    bytes.indexOf("mdat") + 4 + packets.slice(0, 30).reduce((sum, row) => sum + Number(row.split(",")[4]), 0);
  bytes[offset - 2] ^= 0x10;
  await writeFile(at("edited.mp4"), bytes);
  const [before, after] = [await picturesOf(at("plain.mp4")), await picturesOf(at("edited.mp4"))];
  expect(await idOf(at("edited.mp4"))).toBe(await idOf(at("plain.mp4")));
  expect(count(200).filter((index) => before[index] !== after[index])).toEqual(count(11, 29));
});

test("a file that is replaced by another of equal size and time is known at once, and new permissions change nothing", async () => {
  const [a, b] = await Promise.all(
    [0, 100].map((first) => makeVideo(at(`raw-${first}.avi`), "-c:v rawvideo", { frames: 3, first })),
  );
  await copyFile(a, at("case.avi"));
  await utimes(at("case.avi"), 1e9, 1e9);
  const before = await openRecording(at("case.avi"));
  await chmod(at("case.avi"), 0o600);
  expect(await numbersAt(before)).toEqual([0, 1, 2]);
  await writeFile(at("case.avi"), await readFile(b));
  await utimes(at("case.avi"), 1e9, 1e9);
  expect((await stat(a)).size).toBe((await stat(b)).size);
  const after = await openRecording(at("case.avi"));
  expect([after.id, await fingerprintOf(after)]).toEqual([await idOf(b), await fingerprintOf(await openRecording(b))]);
  expect(await fingerprintOf(after)).not.toBe(await fingerprintOf(before));
  await expectRefusal(numbersAt(before), "UNREADABLE_VIDEO", "changed since it was opened");
});

test("a folder's id is of its images in order, and an operation's is of its files", async () => {
  const [a, b] = [await makeFolder(at("a"), [0, 1, 2]), await makeFolder(at("b"), [0, 1, 3])];
  await cp(a, at("c"), { recursive: true });
  await rename(at("c", "2.png"), at("c", "20.png"));
  expect(await idOf(at("c"))).toBe(await idOf(a));
  expect(await idOf(b)).not.toBe(await idOf(a));
  const whole = await openRecording(await writeManifest(at("ab.json"), { files: ["a", "b"] }));
  expect([whole.sourceIds, allIndices(whole)]).toEqual([
    [await idOf(a), await idOf(b)],
    [0, 1, 2, 3, 4, 6],
  ]);
  expect(await idOf(await writeManifest(at("cb.json"), { files: ["c", { path: "b", gap: 5 }] }))).toBe(whole.id);
  expect(await idOf(await writeManifest(at("ba.json"), { files: ["b", "a"] }))).not.toBe(whole.id);
});

test("a picture's digest is the same in either framing, with or without headers", () => {
  const payload = fc.array(fc.integer({ min: 2, max: 255 }), { minLength: 1, maxLength: 300 });
  const slice = fc
    .tuple(fc.constantFrom(0x65, 0x41, 0x01), payload)
    .map(([type, rest]) => Buffer.from([type, ...rest]));
  fc.assert(
    fc.property(fc.array(slice, { minLength: 1, maxLength: 4 }), payload, (slices, header) => {
      const counted = slices.flatMap((unit) => [Buffer.from([0, 0, unit.length >> 8, unit.length & 255]), unit]);
      const marked = [Buffer.from([0x09, 0xf0]), Buffer.from([0x67, ...header]), ...slices].flatMap((unit) => [
        Buffer.from([0, 0, 0, 1]),
        unit,
      ]);
      expect(digestPicture("h264", Buffer.concat(marked))).toEqual(digestPicture("h264", Buffer.concat(counted)));
    }),
  );
});
