import { copyFileSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { embed, indexRecording, purge } from "@surgkit/features";
import { changeExclusions, encodeImage, openRecording, whyWithdrawn } from "@surgkit/video";
import fc from "fast-check";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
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
import { filesUnder, numberEncoder, numbersUnder } from "./support.js";

const scratch = scratchFolders();
/** 100 frames at 25 a second, 600 at one a second, and 100 at 29.97. */
const [video, long, ntsc] = ["case.mp4", "long.mp4", "ntsc.mp4"].map((name) => join(scratch(), name));
const newCache = () => ({ directory: join(scratch(), "store") });
const entriesIn = ({ directory }) => readdirSync(directory).filter((name) => !name.startsWith("."));
const spansOf = ({ times, ends }) => [...times].map((time, i) => [time, ends[i]]);
const rowsOf = ({ times, width, vectors }) =>
  count(times.length).map((row) => [...vectors.subarray(row * width, (row + 1) * width)].map(Math.floor));
const windowed = (frames, frameSeconds) => ({ ...numberEncoder(frames), frameSeconds });
const trackOf = async (encoder, path, options) =>
  (await indexRecording(encoder, path, { cache: false, ...options })).track;

function copyOf(path) {
  const copy = join(scratch(), "copy.mp4");
  copyFileSync(path, copy);
  return copy;
}

const exclude = async (path, ...spans) =>
  changeExclusions(await openRecording(path), (own) => ({ ...own, exclude: [...own.exclude, ...spans] }));

beforeAll(() =>
  Promise.all([
    makeVideo(video, H264, { frames: 100 }),
    makeVideo(long, H264, { frames: 600, rate: "1", first: 200 }),
    makeVideo(ntsc, H264, { frames: 100, rate: "30000/1001", first: 900 }),
  ]),
);

test("steps lie on the clock, and an exclusion only cuts those that it falls in", async () => {
  const [encoder, { sourceIds }] = [numberEncoder(), await openRecording(video)];
  const whole = await trackOf(encoder, video);
  expect(whole).toMatchObject({ encoder: encoder.id, every: 1, width: 1, sourceIds });
  expect(spansOf(whole)).toEqual(count(4).map((second) => [second, second + 1]));
  expect(rowsOf(whole).flat()).toEqual([0, 25, 50, 75]);
  const cut = await trackOf(encoder, video, {
    exclude: [
      { from: 0.2, to: 0.4 },
      { from: 1, to: 2.6 },
    ],
  });
  expect(spansOf(cut)).toEqual([
    [0, 0.2],
    [0.4, 1],
    [2.6, 3],
    [3, 4],
  ]);
  expect(rowsOf(cut).flat()).toEqual([0, 10, 65, 75]);
  const drifting = await trackOf(encoder, ntsc, { exclude: [{ from: 1, to: 2 }] });
  expect(spansOf(drifting)).toEqual([
    [0, 1],
    [2, 3],
    [3, 3.336667],
  ]);
});

test("a sparse folder has a step for each frame, and a gap between files has none", async () => {
  const folder = await makeFolder(join(scratch(), "case"), [16, 23, 24, 25, 90]);
  const sparse = await trackOf(windowed(2, 1), folder);
  expect(spansOf(sparse)).toEqual([16, 23, 24, 25, 90].map((time) => [time, time + 1]));
  expect(rowsOf(sparse)).toEqual([
    [16, 16],
    [23, 23],
    [23, 24],
    [24, 25],
    [90, 90],
  ]);
  const files = [{ path: copyOf(video) }, { path: copyOf(ntsc), gap: 2.5 }];
  const joined = await trackOf(windowed(2, 1), await writeManifest(join(scratch(), "case.surgkit.json"), { files }));
  expect([...joined.times]).toEqual([0, 1, 2, 3, 6.5, 7, 8, 9]);
  expect(rowsOf(joined).slice(3, 5)).toEqual([
    [74, 99],
    [900, 914],
  ]);
});

test("a window neither passes its step's end nor crosses an exclusion, and later footage changes no earlier row", async () => {
  const frameAt = fc.integer({ min: 1, max: 99 });
  const settings = fc.record({
    frames: fc.integer({ min: 1, max: 6 }),
    stride: fc.integer({ min: 1, max: 12 }),
    every: fc.constantFrom(0.3, 1, 2),
  });
  await fc.assert(
    fc.asyncProperty(
      settings,
      frameAt,
      fc.integer({ min: 1, max: 30 }),
      frameAt,
      async ({ frames, stride, every }, start, length, last) => {
        const options = { every, exclude: [{ from: start / 25, to: (start + length) / 25 }] };
        const whole = await trackOf(windowed(frames, stride / 25), video, options);
        const [rows, spans] = [rowsOf(whole), spansOf(whole)];
        for (const [i, [from, to]] of spans.entries()) {
          const [first, final] = [rows[i][0], rows[i].at(-1)];
          expect(final / 25).toBeLessThan(to);
          expect(final / 25).toBeGreaterThanOrEqual(from);
          expect(final < start || first >= start + length).toBe(true);
        }
        const early = await trackOf(windowed(frames, stride / 25), video, { ...options, to: last / 25 });
        const ended = spans.filter(([, to]) => to <= last / 25).length;
        expect(rowsOf(early).slice(0, ended)).toEqual(rows.slice(0, ended));
        expect(spansOf(early).slice(0, ended)).toEqual(spans.slice(0, ended));
      },
    ),
    { numRuns: 25 },
  );
});

test("a track takes few files, and a copy, a span or a coarser track computes nothing", async () => {
  const [encoder, cache] = [numberEncoder(), newCache()];
  const first = await indexRecording(encoder, long, { cache });
  expect([first.computed, entriesIn(cache).length]).toEqual([600, 3]);
  expect(rowsOf(first.track).flat()).toEqual(count(600, 200));
  for (const file of filesUnder(cache.directory)) expect(statSync(file).mode & 0o077).toBe(0);
  expect(await indexRecording(encoder, copyOf(long), { cache })).toEqual({ ...first, computed: 0 });
  const coarse = await indexRecording(encoder, long, { cache, every: 5, from: 250, to: 270 });
  expect(rowsOf(coarse.track).flat()).toEqual([450, 455, 460, 465]);
  expect(encoder.shown).toHaveLength(600);
});

test("an exclusion removes its own rows from the disk at once, and no others are computed again", async () => {
  const [encoder, cache, path] = [numberEncoder(), newCache(), copyOf(long)];
  const before = await indexRecording(encoder, path, { cache });
  await exclude(path, { from: 250, to: 260 });
  await exclude(path, { from: 100, to: 101 }, { from: 512, to: 600 });
  const kept = count(512, 200).filter((number) => number !== 300 && (number < 450 || number >= 460));
  expect(numbersUnder(cache.directory, count(600, 200))).toEqual(kept);
  expect(entriesIn(cache)).toHaveLength(2);
  const after = await indexRecording(encoder, path, { cache });
  expect([after.computed, rowsOf(after.track).flat()]).toEqual([0, kept]);
  expect([await whyWithdrawn(before.track.footage), await whyWithdrawn(after.track.footage)]).toEqual([
    "excluded",
    undefined,
  ]);

  expect(await purge([path], { span: { from: 0, to: 3 } })).toBeGreaterThan(0);
  expect(numbersUnder(cache.directory, count(600, 200))).toEqual(kept.slice(3));
  expect((await indexRecording(encoder, path, { cache })).computed).toBe(3);
  await purge([path]);
  expect(filesUnder(cache.directory)).toEqual([]);
});

test("a window goes with any of its frames, and a mask takes the whole track", async () => {
  const [encoder, cache, path] = [windowed(2, 1), newCache(), copyOf(video)];
  expect(rowsOf(await trackOf(encoder, path, { cache }))).toEqual([
    [0, 24],
    [24, 49],
    [49, 74],
    [74, 99],
  ]);
  await exclude(path, { from: 0.96, to: 1 });
  expect(numbersUnder(cache.directory, [0, 24, 49, 74, 99])).toEqual([49, 74, 99]);
  expect((await indexRecording(encoder, path, { cache })).computed).toBe(2);
  await changeExclusions(await openRecording(path), (own) => ({
    ...own,
    masks: [{ x: 0, y: 0, width: 2, height: 2 }],
  }));
  expect(filesUnder(cache.directory)).toEqual([]);
});

test("a row that is excluded in one place still serves the same pictures in another", async () => {
  const [encoder, cache, folder] = [numberEncoder(), newCache(), await makeFolder(join(scratch(), "case"), count(3))];
  for (const number of count(3)) copyFileSync(join(folder, `${number}.png`), join(folder, `${256 + number}.png`));
  const computed = async () => (await indexRecording(encoder, folder, { cache })).computed;
  expect(await computed()).toBe(3);
  await exclude(folder, { from: 1, to: 2 });
  expect(await computed()).toBe(1);
  await purge();
  expect(await computed()).toBe(0);
});

test("a table whose marker was left empty goes whole", async () => {
  const [cache, path] = [newCache(), copyOf(video)];
  await indexRecording(numberEncoder(), path, { cache });
  for (const marker of filesUnder(join(cache.directory, ".sources"))) writeFileSync(marker, "");
  await exclude(path, { from: 1, to: 2 });
  expect(filesUnder(cache.directory)).toEqual([]);
});

test("an exclusion that is saved meanwhile stops the job, and leaves nothing of its span", async () => {
  const [inner, cache, path] = [numberEncoder(), newCache(), copyOf(video)];
  const encode = async (frames) => {
    if (frames[0].time === 2) await exclude(path, { from: 0, to: 1 });
    return inner.encode(frames);
  };
  await expectRefusal(indexRecording({ ...inner, encode }, path, { cache }), "EXCLUDED_FOOTAGE");
  expect(numbersUnder(cache.directory, [0])).toEqual([]);
});

test("work is on the disk within seconds, and a stopped job resumes", async () => {
  const [inner, cache, controller] = [numberEncoder(), newCache(), new AbortController()];
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  let saved;
  const encode = async (frames) => {
    vi.advanceTimersByTime(1000);
    if (frames[0].time === 6) {
      saved = numbersUnder(cache.directory, count(7, 200));
      controller.abort(new Error("stopped"));
    }
    return inner.encode(frames);
  };
  await expect(indexRecording({ ...inner, encode }, long, { cache, signal: controller.signal })).rejects.toThrow(
    "stopped",
  );
  expect(saved).toEqual(count(6, 200));
  vi.useRealTimers();
  expect((await indexRecording(inner, long, { cache })).computed).toBe(593);
  expect(inner.shown).toEqual(count(600, 200));
});

test("a damaged row is computed again, and so is an image that was replaced", async () => {
  const [encoder, cache] = [numberEncoder(), newCache()];
  const folder = await makeFolder(join(scratch(), "case"), count(40));
  await indexRecording(encoder, folder, { cache });
  const entry = join(cache.directory, entriesIn(cache)[0]);
  const bytes = readFileSync(entry);
  bytes[bytes.length - 1] ^= 1;
  writeFileSync(entry, bytes);
  // A folder's id samples 17 images, and this is not one of them.
  writeFileSync(join(folder, "1.png"), encodeImage(drawNumber(77), "png"));
  const { track, computed } = await indexRecording(encoder, folder, { cache });
  expect([computed, rowsOf(track).flat()]).toEqual([2, count(40).with(1, 77)]);
});

test("a track is evicted last, and a store that is too small for it is reported", async () => {
  const [encoder, cache] = [numberEncoder(1, 100), { ...newCache(), maxBytes: 4000 }];
  await indexRecording(encoder, video, { cache });
  await embed(encoder, video, { cache, every: 0.2 });
  expect((await indexRecording(encoder, video, { cache })).computed).toBe(0);
  const { track, notices } = await indexRecording(encoder, long, { cache, to: 20 });
  expect([track.times.length, notices.join()]).toEqual([20, expect.stringContaining("too small")]);
});

test("a faulty encoder is refused, and its numbers are not stored", async () => {
  const cache = newCache();
  const giving = (make) => ({
    id: "faulty",
    frames: 1,
    encode: async ([{ time }]) => ({ data: make(time), shape: [make(time).length] }),
  });
  await expectRefusal(
    indexRecording(
      giving(() => Float32Array.of(NaN)),
      video,
      { cache },
    ),
    "INVALID_ARGUMENT",
    "NaN",
  );
  await expectRefusal(
    indexRecording(
      giving((time) => new Float32Array(time + 1)),
      video,
      { cache },
    ),
    "INVALID_ARGUMENT",
    "same length",
  );
  await expectRefusal(
    indexRecording(
      giving(() => new Float32Array(3)),
      video,
      { cache },
    ),
    "INVALID_ARGUMENT",
    "change its id",
  );
  await expectRefusal(indexRecording(numberEncoder(), video, { every: 0 }), "INVALID_ARGUMENT", "every");
});
