import { readdir, readFile, writeFile } from "node:fs/promises";
import { encodeImage, openRecording, writeVideo } from "@surgkit/video";
import { expect, test } from "vitest";
import { count, drawNumber, expectRefusal, ffmpeg, framesAt, pixelAt, readNumber, scratchFolder } from "./numbered.js";

const at = scratchFolder();
const COLOUR = [200, 40, 60];
const flat = { width: 32, height: 16, data: Buffer.alloc(32 * 16 * 3, Buffer.from(COLOUR)) };

function decodeWithFfmpeg(bytes: Uint8Array): Promise<Buffer> {
  return ffmpeg(["-i - -f rawvideo -pix_fmt rgb24 -"], bytes);
}

function expectColour(pixel: number[]): void {
  expect(Math.max(...COLOUR.map((value, channel) => Math.abs(value - pixel[channel]!)))).toBeLessThan(5);
}

test("a PNG holds the exact pixels, also of a view into a larger buffer", async () => {
  const data = Uint8Array.from(count(7 * 5 * 3 + 2), (i) => i * 37).subarray(2);
  expect([...(await decodeWithFfmpeg(encodeImage({ width: 7, height: 5, data }, "png")))]).toEqual([...data]);
});

test("a JPEG keeps the picture and its colours", async () => {
  expect(readNumber({ ...drawNumber(0), data: await decodeWithFfmpeg(encodeImage(drawNumber(77), "jpeg")) })).toBe(77);
  expectColour(pixelAt({ ...flat, data: await decodeWithFfmpeg(encodeImage(flat, "jpeg")) }, 8, 8));
  expect(() => encodeImage(flat, "gif" as "png")).toThrow("png, jpeg");
});

test("a written video reads back with its frames, times and colours", async () => {
  const drawn = count(12).map((number) => drawNumber(number));
  await writeVideo(at("new", "-a: 100%d.mp4"), drawn, { fps: 8 });
  const frames = await framesAt(await openRecording(at("new", "-a: 100%d.mp4")));
  expect(frames.map(readNumber)).toEqual(count(12));
  expect(frames.map(({ time }) => time * 8)).toEqual(count(12));

  await writeVideo(at("flat.mp4"), [flat], { fps: 1 });
  expectColour(pixelAt((await framesAt(await openRecording(at("flat.mp4"))))[0]!, 8, 8));
});

test("a failed write keeps the file that was there", async () => {
  const path = at("kept.mp4");
  await writeFile(path, "earlier");
  await expectRefusal(writeVideo(path, [flat, drawNumber(1)], { fps: 1 }), "INVALID_ARGUMENT", "frame 1 is 192x64");
  await expectRefusal(writeVideo(path, [drawNumber(1, 25, 8)], { fps: 1 }), "INVALID_ARGUMENT", "even width");
  await expectRefusal(writeVideo(path, [], { fps: 1 }), "INVALID_ARGUMENT", "no frames");
  await expectRefusal(writeVideo(path, [flat], { fps: NaN }), "INVALID_ARGUMENT", "fps");
  await expectRefusal(writeVideo(at("kept.avi"), [flat], { fps: 1 }), "INVALID_ARGUMENT", ".mp4");
  await expectRefusal(writeVideo(at("kept.mp4", "a.mp4"), [flat], { fps: 1 }), "WRITE_FAILED", "is a file");
  expect(await readFile(path, "utf8")).toBe("earlier");
  expect((await readdir(at())).filter((name) => name.includes("kept"))).toEqual(["kept.mp4"]);
});
