import { copyFile, mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { encodeImage, openRecording } from "@surgkit/video";
import { describe, expect, test } from "vitest";
import {
  drawNumber,
  expectRefusal,
  ffmpeg,
  framesAt,
  makeFolder,
  makeVideo,
  numbersAt,
  readNumber,
  scratchFolder,
  writeManifest,
} from "./numbered.js";

const at = scratchFolder();

/** A folder whose only frame is number 5, as ffmpeg writes it. */
async function oneImage(name: string, args: string): Promise<string> {
  await mkdir(at(`in-${name}`));
  return makeVideo(at(`in-${name}`, name), args, { frames: 1, first: 5 });
}

test("the index is the file's number, and gaps stay gaps", async () => {
  const recording = await openRecording(await makeFolder(at("sparse"), [100, 2, 10, 9]));
  expect(recording).toMatchObject({ frameCount: 4, duration: 101, width: 192, height: 64 });
  expect(recording.notices).toEqual([expect.stringContaining("assume 1 frame a second")]);
  expect(recording.sample(64)).toEqual([2, 9, 10, 100].map((index) => ({ index, time: index })));
  expect((await framesAt(recording, [10]))[0]).toEqual({ index: 10, time: 10, ...drawNumber(10) });
  expect(() => recording.at([3])).toThrow("has no frame 3. Its frames run from 2 to 100, with gaps");
});

test("the frame rate comes from the caller or a manifest, who must agree", async () => {
  const path = await makeFolder(at("rated"), [25, 50]);
  expect(await openRecording(path, { fps: 25 })).toMatchObject({ duration: 2.04, notices: [] });
  await expectRefusal(openRecording(path, { fps: 0 }), "INVALID_ARGUMENT", "fps must be");
  await writeManifest(at("rated.surgkit.json"), { fps: 25, exclude: [{ from: 0, to: 1.5 }] });
  expect((await openRecording(`${path}/`)).sample(9)).toEqual([{ index: 50, time: 2 }]);
  await expectRefusal(openRecording(path, { fps: 1 }), "INVALID_ARGUMENT", "goes by 25");
  await writeManifest(at("rated.surgkit.json"), { exclude: [{ from: 20, to: 30 }] });
  await expectRefusal(openRecording(path, { fps: 25 }), "INVALID_ARGUMENT", "goes by 1");
});

test("mixed formats and sizes are read as they are, and other files get a notice", async () => {
  const path = at("mixed");
  await mkdir(path);
  await writeFile(join(path, "video01_000001.png"), encodeImage(drawNumber(1), "png"));
  await writeFile(join(path, "VIDEO01_000002.JPG"), encodeImage(drawNumber(2, 96, 32), "jpeg"));
  await writeFile(join(path, "video01_3.png"), encodeImage(drawNumber(3), "jpeg"));
  for (const name of [".DS_Store", "._video01_000001.png", "Thumbs.db", "1.txt"]) await writeFile(join(path, name), "");
  const recording = await openRecording(path, { fps: 1 });
  expect(recording.notices).toEqual([expect.stringContaining('(1 in all), such as "1.txt"')]);
  const frames = await framesAt(recording);
  expect(frames.map(readNumber)).toEqual([1, 2, 3]);
  expect(frames.map(({ width }) => width)).toEqual([192, 96, 192]);

  await writeManifest(at("mixed.surgkit.json"), { masks: [{ x: 0, y: 0, width: 9, height: 9 }] });
  await expectRefusal(framesAt(await openRecording(path)), "UNSUPPORTED_FORMAT", "from 192x64 to 96x32");
});

describe.concurrent("reads", () => {
  test.each([
    ["deep-5.png", "-pix_fmt rgb48be"],
    ["grey-5.png", "-pix_fmt gray"],
    ["deep-grey-5.png", "-pix_fmt gray16be"],
    ["palette-5.png", "-pix_fmt pal8"],
    ["5.jpeg", "-pix_fmt yuvj420p"],
    ["5.bmp", ""],
    ["5.tif", ""],
  ])("%s", async (name, args) => {
    await oneImage(name, args);
    expect(await numbersAt(await openRecording(at(`in-${name}`)))).toEqual([5]);
  });

  test.each([
    [2, "hflip"],
    [3, "hflip,vflip"],
    [4, "vflip"],
    [5, "transpose=cclock_flip"],
    [6, "transpose=cclock"],
    [7, "transpose=clock_flip"],
    [8, "transpose=clock"],
  ])("EXIF orientation %i upright", async (tag, stored) => {
    const path = await oneImage(`${tag}.jpg`, `-vf ${stored}`);
    // An APP1 segment that holds a big-endian TIFF directory with one entry.
    const exif = `ffe10022 457869660000 4d4d002a00000008 0001 0112000300000001000${tag}0000 00000000`;
    const bytes = await readFile(path);
    await writeFile(path, [bytes.subarray(0, 2), Buffer.from(exif.replaceAll(" ", ""), "hex"), bytes.subarray(2)]);
    const recording = await openRecording(at(`in-${tag}.jpg`));
    expect([recording.width, ...(await numbersAt(recording))]).toEqual([192, 5]);
  });

  test("transparent pixels as black", async () => {
    await mkdir(at("alpha"));
    const rgba = Buffer.from([200, 100, 50, 255, 200, 100, 50, 128, 200, 100, 50, 0]);
    await ffmpeg(["-f rawvideo -pixel_format rgba -s 3x1 -i -", [at("alpha", "0.png")]], rgba);
    const [frame] = await framesAt(await openRecording(at("alpha")));
    expect([...frame!.data]).toEqual([200, 100, 50, 100, 50, 25, 0, 0, 0]);
  });
});

describe("refuses", () => {
  test.each([
    ["007.jpg", "are both frame 7"],
    ["7 (1).png", "not of one numbered series"],
    ["165_8.png", "not of one numbered series"],
    ["inside.surgkit.json", "Move that beside the folder"],
  ])("a folder that also holds %s", async (name, cause) => {
    const path = await makeFolder(at(`with-${name}-too`), [7]);
    await copyFile(join(path, "7.png"), join(path, name));
    await expectRefusal(openRecording(path), "UNREADABLE_VIDEO", name, cause);
  });

  test("a folder with no frames", async () => {
    await expectRefusal(openRecording(await makeFolder(at("bare"), [])), "UNREADABLE_VIDEO", "no numbered images");
  });

  test.each(["png", "jpg", "bmp"])("a truncated or empty %s", async (extension) => {
    const bytes = await readFile(await oneImage(`whole-1.${extension}`, ""));
    const folder = await makeFolder(at(`cut-${extension}`), [0]);
    for (const length of [bytes.length >> 1, 0]) {
      await writeFile(join(folder, `1.${extension}`), bytes.subarray(0, length));
      await expectRefusal(framesAt(await openRecording(folder)), "UNREADABLE_VIDEO", `1.${extension}`, "damaged");
    }
  });

  test("an image over the size limit, before decoding it", async () => {
    const path = join(await makeFolder(at("huge"), [0]), "0.png");
    const bytes = await readFile(path);
    bytes.writeUInt32BE(100_000, 16);
    await writeFile(path, bytes);
    await expectRefusal(openRecording(at("huge")), "UNSUPPORTED_FORMAT", "100000x64");
  });
});
