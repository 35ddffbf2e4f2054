import { readFile, writeFile } from "node:fs/promises";
import { cutClips, digestFrames, identifyRecording, openRecording, resize, sharesPlayerClock } from "@surgkit/video";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { readHeader } from "../src/file/header.js";
import { Reader } from "../src/libav/reader.js";
import { internalsOf } from "../src/recording.js";
import { count, drawNumber, expectRefusal, ffmpeg, framesAt, H264, makeVideo, numbersAt } from "./numbered.js";
import { pixelAt, scratchFolder, writeManifest } from "./numbered.js";
import { FRAGMENTED, HAS_XVID, INTERLACED, NOISY, PACKED, PATIENT, tagsOfHdr, wrapInDicom } from "./recorders.js";

const at = scratchFolder();
const decodingOf = (recording) => internalsOf(recording).parts[0].source.decoding;
const jobsOf = (spy, job) => spy.mock.calls.filter(([name]) => name === job).map(([, first]) => first);

describe.concurrent("a recording that lost power is read up to the cut", () => {
  async function expectCut(path: string, least: number): Promise<void> {
    const recording = await openRecording(path);
    const { frameCount, notices } = recording;
    expect(frameCount).toBeGreaterThanOrEqual(least);
    expect(frameCount).toBeLessThan(70);
    expect(notices).toEqual([expect.stringContaining(`is cut off at ${frameCount / 25} s`)]);
    expect(await numbersAt(recording)).toEqual(count(frameCount));
    expect(await numbersAt(recording, [frameCount - 1])).toEqual([frameCount - 1]);
  }

  test.each([
    ["mkv", `${H264} -live 1`],
    ["mp4", `${H264} ${FRAGMENTED}`],
    ["ts", H264],
    ["m2ts", `${H264} -bf 0`],
    ["mpg", "-c:v mpeg2video -bf 2"],
  ])("in %s", async (ending, args) => {
    const whole = await readFile(await makeVideo(at(`whole.${ending}`), `${args} ${NOISY}`));
    for (const share of [0.7, 0.74, 0.78]) {
      await writeFile(at(`${share}.${ending}`), whole.subarray(0, Math.floor(whole.length * share) | 101));
      await expectCut(at(`${share}.${ending}`), 25);
    }
  });

  test("in a fragment's own header", async () => {
    const whole = await readFile(await makeVideo(at("fragments.mp4"), `${H264} ${FRAGMENTED}`));
    await writeFile(at("in-header.mp4"), whole.subarray(0, whole.lastIndexOf("trun") + 30));
    await expectCut(at("in-header.mp4"), 60);
  });

  test("where the rest of the file is zeros", async () => {
    const whole = await readFile(await makeVideo(at("zeros.mkv"), `${H264} -live 1 ${NOISY}`));
    await writeFile(at("zeros.mkv"), whole.fill(0, Math.floor(whole.length * 0.7)));
    await expectCut(at("zeros.mkv"), 25);
  });

  test("but not past a hole in its middle", async () => {
    const whole = await readFile(await makeVideo(at("hole.mkv"), `${H264} -live 1 -cluster_time_limit 300 ${NOISY}`));
    await writeFile(at("hole.mkv"), whole.fill(0, whole.length >> 2, whole.length >> 1));
    await expectRefusal(openRecording(at("hole.mkv")), "UNREADABLE_VIDEO", "some frames are missing");
  });
});

describe.concurrent("DICOM", () => {
  test.each([
    ["mp4", `${H264} -metadata creation_time=2024-03-15T14:05:30Z`, "1.2.840.10008.1.2.4.102.1", 1000],
    ["ts", "-c:v mpeg2video -q:v 3 -bf 2", "1.2.840.10008.1.2.4.100", 1e9],
  ])("that wraps %s is the same footage, and tells nothing of its patient", async (ending, args, syntax, bytes) => {
    const [inner, path] = [await makeVideo(at(`inner.${ending}`), args), at(`IM-${ending}`)];
    await writeFile(path, wrapInDicom(await readFile(inner), syntax, bytes));
    const recording = await openRecording(path);
    expect(recording).toMatchObject({ id: (await identifyRecording(inner)).id, frameCount: 70, notices: [] });
    expect(await numbersAt(recording, [69, 3, 41])).toEqual([69, 3, 41]);
    expect(await sharesPlayerClock(recording)).toBe(false);
    const header = await readHeader(path, undefined);
    expect(JSON.stringify(header)).not.toMatch(/Doe|2024/);
    await cutClips(recording, [{ path: `${path}.mp4`, frames: recording.sample(3), fps: 25 }], { shortSide: 32 });
    expect([(await readFile(path)).includes(PATIENT), (await readFile(`${path}.mp4`)).includes("Doe")]).toEqual([
      true,
      false,
    ]);
  });

  test("that is truncated, or holds no video, is refused", async () => {
    const video = await readFile(await makeVideo(at("refused.ts")));
    await writeFile(at("short.dcm"), wrapInDicom(video).subarray(0, -2000));
    await expectRefusal(openRecording(at("short.dcm")), "UNREADABLE_VIDEO", "short.dcm", "truncated");
    await writeFile(at("still.dcm"), wrapInDicom(video, "1.2.840.10008.1.2.4.50"));
    await expectRefusal(openRecording(at("still.dcm")), "UNSUPPORTED_FORMAT", "still.dcm", "not one of MPEG-2");
  });
});

describe.concurrent("HDR is tone-mapped", () => {
  // The signals of black, an 18% grey card, diffuse white and the peak, from ITU-R BT.2408, table 1.
  test.each([
    ["smpte2084", "PQ", [0, 0.38, 0.58, 1]],
    ["arib-std-b67", "HLG", [0, 0.38, 0.75, 1]],
  ])("from %s", async (transfer, name, signals) => {
    const [path, samples] = [at(`${name}.mkv`), new Uint16Array(signals.length * 3 * 256).fill(512)];
    signals.forEach((signal, i) => samples.fill(Math.round(64 + 876 * signal), i * 768, i * 768 + 256));
    const input = "-f rawvideo -pixel_format yuv444p10le -s 16x16";
    await ffmpeg(
      [input, tagsOfHdr(transfer), "-i - -c:v ffv1", tagsOfHdr(transfer), [path]],
      Buffer.from(samples.buffer),
    );
    const recording = await openRecording(path);
    const pixels = (await framesAt(recording)).map((frame) => pixelAt(frame, 8, 8));
    // The card is 26 cd/m² where white is 203, which BT.1886 shows at 108. White is on the curve's shoulder, at 0.75.
    for (const [i, level] of [0, 108, 226, 252].entries())
      for (const channel of pixels[i]!) expect(Math.abs(channel - level)).toBeLessThan(4);
    expect(recording.notices).toEqual([expect.stringContaining(`is HDR video (${name})`)]);
    expect(decodingOf(recording)).toContain(`tone-mapped ${name}`);
  });
});

describe("interlaced video", () => {
  /** The fields of frame n show 2n and 2n + 1. */
  const interlace = (path, order) =>
    makeVideo(path, `${H264} -crf 8 ${INTERLACED} -vf interlace=${order}:lowpass=off`, { frames: 40, rate: "50" });

  test.each(["tff", "bff"])("gives each frame's earlier field alone, when that is %s", async (order) => {
    const recording = await openRecording(await interlace(at(`${order}.ts`), order));
    expect(recording.notices).toEqual([expect.stringContaining("is deinterlaced")]);
    expect(decodingOf(recording)).toContain("earlier field");
    const frames = await framesAt(recording);
    expect(frames.map(({ time }) => time)).toEqual(count(20).map((i) => i / 25));
    for (const { index, data } of frames) {
      const expected = drawNumber(2 * index).data;
      // One row lies between the two halves of the pattern.
      expect(data.filter((value, i) => Math.abs(value - expected[i]!) > 60).length).toBeLessThanOrEqual(192 * 3);
    }
  });

  test("mixes no hidden row into one that is shown", async () => {
    const path = at("hidden-rows.mkv");
    // White in rows 0 to 4 and 10 to 12, each run ending in a row of the field that is kept.
    const rows = count(32).map((y) => Buffer.alloc(32, y <= 4 || (y >= 10 && y <= 12) ? 255 : 0));
    await ffmpeg(
      ["-f rawvideo -pixel_format gray -s 32x32 -i - -vf setfield=tff -c:v ffv1", INTERLACED, [path]],
      Buffer.concat(rows),
    );
    expect(pixelAt((await framesAt(await openRecording(path)))[0]!, 3, 13)).toEqual([128, 128, 128]);
    const hidden = { crop: { x: 0, y: 5, width: 32, height: 27 }, masks: [{ x: 0, y: 10, width: 32, height: 3 }] };
    await writeManifest(`${path}.surgkit.json`, hidden);
    expect(Math.max(...(await framesAt(await openRecording(path)))[0]!.data)).toBe(0);
  });
});

describe("stereo video", () => {
  /** The left half shows the frame's number, and the right half its negative. */
  const makeStereo = (name, tag) =>
    makeVideo(at(name), `${H264}${tag} -filter_complex split[a][b];[b]negate[c];[a][c]hstack`, { frames: 5 });

  test.each([
    ["in its container.mkv", " -metadata:s:v stereo_mode=left_right"],
    ["in its pictures.mp4", ":frame-packing=3"],
  ])("that is tagged %s gives the left eye", async (name, tag) => {
    const recording = await openRecording(await makeStereo(name, tag));
    expect(recording).toMatchObject({ width: 192, height: 64, notices: [expect.stringContaining("left eye")] });
    expect(await numbersAt(recording)).toEqual(count(5));
  });

  test("keeps masks and crops where they were measured, on the whole frame", async () => {
    const [plain, path] = [
      await makeStereo("untagged.mkv", ""),
      await makeStereo("swapped.mkv", " -metadata:s:v stereo_mode=right_left"),
    ];
    const keyOf = async (file) => (await digestFrames(await openRecording(file), [{ index: 3 }]))[0];
    const [untagged, tagged] = [await keyOf(plain), await keyOf(path)];
    expect([tagged.picture === untagged.picture, tagged.pixels === untagged.pixels]).toEqual([true, false]);

    await writeManifest(`${path}.surgkit.json`, { masks: [{ x: 376, y: 0, width: 8, height: 8 }] });
    const [frame] = await framesAt(await openRecording(path), [3]);
    expect([frame.width, pixelAt(frame, 188, 4)[0], pixelAt(frame, 188, 12)[0] > 240]).toEqual([192, 0, true]);
    await writeManifest(`${path}.surgkit.json`, { crop: { x: 0, y: 0, width: 192, height: 64 } });
    expect(await numbersAt(await openRecording(path), [3])).toEqual([3]);
  });
});

test.skipIf(!HAS_XVID)("an AVI with packed B-frames is opened without decoding it, and seeks", async () => {
  const path = await makeVideo(at("packed.avi"), PACKED, { frames: 200 });
  using queueing = vi.spyOn(Reader.prototype, "queue");
  const recording = await openRecording(path);
  expect([recording.notices, Math.max(...jobsOf(queueing, "frames"))]).toEqual([[], 24]);
  const [earlier, later] = recording.at([50, 150]);
  expect(later.time - earlier.time).toBeCloseTo(4, 9);
  const backwards = count(30, 140).reverse();
  expect(await numbersAt(recording, backwards)).toEqual(backwards);
  expect(jobsOf(queueing, "begin").map(({ key }) => key > 120)).toEqual(backwards.map(() => true));
});

test.each([
  ["plain", "", ""],
  ["trimmed", "-ss 0.52", "-t 25"],
])("a %s MP4 is opened by its index, to the same frames as by reading through", async (name, before, after) => {
  const whole = await makeVideo(at(`long ${name}.mp4`), `${H264} -s 96x32`, { frames: 1000 });
  const path = at(`indexed ${name}.mp4`);
  await ffmpeg([before, "-i", [whole], "-c copy", after, [path]]);
  const describeFrames = async () => {
    using queueing = vi.spyOn(Reader.prototype, "queue");
    const recording = await openRecording(path);
    const refs = recording.sample(1000);
    const found = [refs, recording.duration, await digestFrames(recording, refs)];
    return { found, wasScanned: jobsOf(queueing, "packets").some((most) => most > 300) };
  };
  const indexed = await describeFrames();
  // An index that lists nothing is not trusted, and a file that has been written to is indexed again.
  await writeFile(path, await readFile(path));
  const run = Reader.prototype.run;
  using _ = vi.spyOn(Reader.prototype, "run").mockImplementation(function (job, ...args) {
    return job === "index" ? Promise.resolve({ rows: new Float64Array() }) : run.call(this, job, ...args);
  });
  expect(await describeFrames()).toEqual({ found: indexed.found, wasScanned: true });
  expect(indexed.wasScanned).toBe(false);
});

test("frames that are resized as they are read have the bytes that `resize` gives, after rotation, masks and crop", async () => {
  const path = await makeVideo(at("noise.mp4"), `${H264} -vf noise=alls=100,scale=70:90,setsar=1`, { frames: 1 });
  const bytes = await readFile(path);
  for (const [i, value] of [0, -1, 0, 1, 0].entries())
    bytes.writeInt32BE(value * 65536, bytes.lastIndexOf("tkhd") + 44 + 4 * i);
  await writeFile(path, bytes);
  const [whole] = await framesAt(await openRecording(path));
  await writeManifest(at("noise.surgkit.json"), {
    crop: { x: 3, y: 5, width: 83, height: 61 },
    masks: [{ x: 9, y: 2, width: 11, height: 17 }],
  });
  const recording = await openRecording(path);
  const [shown] = await framesAt(recording);
  const isMasked = (x, y) => x >= 9 && x < 20 && y < 19;
  const expected = count(61, 5).flatMap((y) =>
    count(83, 3).flatMap((x) => (isMasked(x, y) ? [0, 0, 0] : pixelAt(whole, x, y))),
  );
  expect(Buffer.from(expected).equals(shown.data)).toBe(true);

  const side = fc.oneof(fc.integer({ min: 1, max: 150 }), fc.constantFrom(83, 61));
  const step = fc.record({ width: side, height: side, filter: fc.constantFrom("bilinear", "bicubic", "lanczos") });
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 2 }), async (steps) => {
      const frames = recording.frames([shown], { resize: () => steps });
      const { value } = await frames[Symbol.asyncIterator]().next();
      const wanted = steps.reduce((image, options) => resize(image, options), shown);
      return value.width === wanted.width && Buffer.from(wanted.data).equals(value.data);
    }),
    { numRuns: 60 },
  );
  const refused = recording.frames([shown], { resize: { width: 0, height: 4, filter: "bicubic" } });
  await expectRefusal(refused[Symbol.asyncIterator]().next(), "INVALID_ARGUMENT", "width");
});
