import { join } from "node:path";
import { embed } from "@surgkit/features";
import { changeExclusions, openRecording, whyWithdrawn } from "@surgkit/video";
import { beforeAll, expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { count, expectRefusal, makeFolder, makeVideo, pixelAt } from "../../video/test/numbered.js";
import { numberEncoder } from "./support.js";

const scratch = scratchFolders();
/** 70 frames, at 25 a second. */
const video = join(scratch(), "case.mp4");
const newCache = () => ({ directory: join(scratch(), "store") });
const timesOf = ({ steps }) => steps.map(({ time }) => time);
const numbersOf = ({ steps }) => steps.map(({ vector }) => [...vector].map(Math.floor));

beforeAll(() => makeVideo(video));

test("a frame is embedded every second, or a count of them within a span", async () => {
  const progress = [];
  const everySecond = await embed(numberEncoder(), video, { cache: false, onProgress: (at) => progress.push(at) });
  expect(timesOf(everySecond)).toEqual([0, 1, 2]);
  expect(numbersOf(everySecond)).toEqual([[0], [25], [50]]);
  expect(progress.at(-1)).toMatchObject({ stage: "Embedding", done: 3, total: 3 });
  const counted = await embed(numberEncoder(), video, { cache: false, frames: 3, from: 1, to: 2 });
  expect(timesOf(counted)).toEqual([1, 1.48, 1.96]);
  expect(numbersOf(counted)).toEqual([[25], [37], [49]]);
});

test("what is stored is not encoded again, and a store that is too small is reported", async () => {
  const [encoder, cache] = [numberEncoder(), newCache()];
  await embed(encoder, video, { cache, every: 2 });
  expect(numbersOf(await embed(encoder, video, { cache }))).toEqual([[0], [25], [50]]);
  expect(encoder.shown).toEqual([0, 50, 25]);
  const { notices } = await embed(encoder, video, { cache: { ...newCache(), maxBytes: 1 } });
  expect(notices.join()).toContain("did not fit the store");
});

test("a window is spaced by frameSeconds, and never crosses an exclusion", async () => {
  const encoder = { ...numberEncoder(3), frameSeconds: 0.2 };
  const exclude = [
    { from: 1.2, to: 1.24 },
    { from: 1.4, to: 2 },
  ];
  const result = await embed(encoder, video, { cache: false, every: 0.56, exclude });
  expect(timesOf(result)).toEqual([0, 0.56, 1.12, 1.24, 2, 2.56]);
  expect(numbersOf(result)).toEqual([
    [0, 5, 10],
    [9, 14, 19],
    [19, 24, 29],
    [31, 31, 34],
    [50, 55, 60],
    [59, 64, 69],
  ]);
  const neighbours = await embed(numberEncoder(4), video, { cache: false, frames: 3 });
  expect(numbersOf(neighbours)).toEqual([count(4), count(4, 32), count(4, 66)]);
});

test("saved exclusions and masks hold, also over what was stored before them", async () => {
  const [folder, cache] = [await makeFolder(join(scratch(), "case"), count(4), 500), newCache()];
  const corner = {
    id: "corner",
    frames: 1,
    encode: async ([frame]) => ({ data: Float32Array.from(pixelAt(frame, 0, 0)), shape: [3] }),
  };
  const before = await embed(corner, folder, { cache });
  expect(numbersOf(before)).toEqual(Array(4).fill([255, 255, 255]));
  await changeExclusions(await openRecording(folder), () => ({
    exclude: [{ from: 1, to: 3 }],
    masks: [{ x: 0, y: 0, width: 4, height: 4 }],
  }));
  const after = await embed(corner, folder, { cache });
  expect(timesOf(after)).toEqual([0, 3]);
  expect(numbersOf(after)).toEqual(Array(2).fill([0, 0, 0]));
  expect(await whyWithdrawn(before.footage)).toBeDefined();
  expect(await whyWithdrawn(after.footage)).toBeUndefined();
});

test("an encoder may be an instance of a class, and may reuse its buffer", async () => {
  class Clock {
    id = "clock";
    frames = 1;
    #data = new Float32Array(1);
    async encode([{ time }]) {
      return { data: this.#data.fill(time), shape: [1] };
    }
  }
  expect(numbersOf(await embed(new Clock(), video, { cache: false }))).toEqual([[0], [1], [2]]);
});

test("an abort stops the job", async () => {
  const [encoder, controller] = [numberEncoder(), new AbortController()];
  const onProgress = ({ stage }) => stage === "Embedding" && controller.abort(new Error("stopped"));
  const job = embed(encoder, video, { cache: false, signal: controller.signal, onProgress });
  await expect(job).rejects.toThrow("stopped");
  expect(encoder.shown).toEqual([0]);
});

test.each([
  [{ id: undefined }, {}, "an object with an id"],
  [{ frames: 0 }, {}, "An encoder's frames"],
  [{ frameSeconds: -1 }, {}, "An encoder's frameSeconds"],
  [{ encode: () => undefined }, {}, "must return { data, shape }"],
  [{ encode: () => new Float32Array(2) }, {}, "must return { data, shape }"],
  [{ encode: () => ({ data: [1], shape: [1] }) }, {}, "Float32Array of the shape"],
  [{ encode: () => ({ data: Float32Array.of(NaN), shape: [1] }) }, {}, "NaN or infinity at 0 s"],
  [{ encode: ([{ time }]) => ({ data: new Float32Array(time + 1), shape: [time + 1] }) }, {}, "2 numbers at 1 s"],
  [{}, { frames: 2, every: 1 }, "not both"],
  [{}, { every: 0 }, "every must be"],
])("a faulty encoder or option is refused: %#", async (fields, options, phrase) => {
  const job = embed({ ...numberEncoder(), ...fields }, video, { cache: false, ...options });
  await expectRefusal(job, "INVALID_ARGUMENT", phrase);
});
