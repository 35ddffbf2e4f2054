import { openRecording, parseTime } from "@surgkit/video";
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { spread } from "../src/ranges.js";
import { count, expectRefusal, framesAt, makeFolder, readNumber, scratchFolder } from "./numbered.js";

const at = scratchFolder();
const FRAMES = 154;

beforeAll(() => makeFolder(at("frames"), count(FRAMES)));

test("samples as LLaVA-Video does, float64 rounding included", async () => {
  const indices = (await openRecording(at("frames"))).sample(64).map(({ index }) => index);
  // Exact division would give 51 in the middle.
  expect([indices[0], indices[1], indices[21], indices[63]]).toEqual([0, 2, 50, 153]);
});

test("a spread is distinct, even, and reaches both ends", () => {
  fc.assert(
    fc.property(fc.integer({ min: 2, max: 1e7 }), fc.integer({ min: 2, max: 300 }), (total, wanted) => {
      const ranks = spread(total, wanted);
      const steps = ranks.slice(1).map((rank, i) => rank - ranks[i]!);
      expect([ranks.length, ranks[0], ranks.at(-1)]).toEqual([Math.min(total, wanted), 0, total - 1]);
      expect(Math.min(...steps)).toBeGreaterThan(0);
      expect(Math.max(...steps) - Math.min(...steps)).toBeLessThanOrEqual(2);
    }),
  );
});

test("only frames in the span and outside every exclusion can be had", async () => {
  // In fiftieths of a second, so that ends fall both on frames and between them.
  const ticks = fc.tuple(fc.nat(300), fc.integer({ min: 1, max: 150 }));
  const span = ticks.map(([start, length]) => ({ from: start / 50, to: (start + length) / 50 }));
  const holds = ({ from, to }: { from: number; to: number }, i: number): boolean => i / 25 >= from && i / 25 < to;
  await fc.assert(
    fc.asyncProperty(
      span,
      fc.array(span, { maxLength: 4 }),
      fc.integer({ min: 1, max: 80 }),
      async (range, exclude, n) => {
        const allowed = count(FRAMES).filter((i) => holds(range, i) && !exclude.some((hole) => holds(hole, i)));
        const opening = openRecording(at("frames"), { fps: 25, ...range, exclude });
        if (allowed.length === 0) return void (await expectRefusal(opening, "INVALID_ARGUMENT", "has no frames from"));
        const recording = await opening;
        expect(recording.sample(n).map(({ index }) => index)).toEqual(spread(allowed.length, n).map((i) => allowed[i]));
        for (const index of count(FRAMES).filter((i) => !allowed.includes(i))) {
          expect(() => recording.at([index])).toThrow(`Frame ${index} of`);
        }
      },
    ),
  );
});

test("a made-up reference does not reach an excluded frame", async () => {
  const recording = await openRecording(at("frames"), { to: 1000, exclude: [{ from: 10, to: 20 }] });
  expect(recording).toMatchObject({ frameCount: FRAMES, span: { from: 0, to: FRAMES } });
  const frames = recording.frames([{ index: 0 }, { index: 15 }])[Symbol.asyncIterator]();
  await expectRefusal(frames.next(), "INVALID_ARGUMENT", "Frame 15", "is excluded");
});

test("frames come in the order asked for, and a repeated one has pixels of its own", async () => {
  const frames = await framesAt(await openRecording(at("frames")), [7, 7, 2, 7]);
  expect(frames.map(readNumber)).toEqual([7, 7, 2, 7]);
  expect(new Set(frames.map(({ data }) => data.buffer)).size).toBe(4);
});

test("refuses impossible spans, counts and indices", async () => {
  for (const options of [{ from: -1 }, { from: 5, to: 5 }, { to: NaN }, { exclude: [{ from: 9, to: 3 }] }]) {
    await expectRefusal(openRecording(at("frames"), options), "INVALID_ARGUMENT", "end after it starts");
  }
  await expectRefusal(openRecording(at("frames"), { from: FRAMES }), "INVALID_ARGUMENT", "ends at 154 s");
  const recording = await openRecording(at("frames"), { from: 5 });
  expect(() => recording.sample(0)).toThrow("at least 1");
  expect(() => recording.at([1.5])).toThrow("whole number");
  expect(() => recording.at([4])).toThrow("is outside 5 s to 154 s");
  expect(() => recording.at([FRAMES])).toThrow("has no frame 154. Its frames run from 0 to 153.");
});

test("the three spellings of a time agree", () => {
  const two = (value: number): string => String(value).padStart(2, "0");
  fc.assert(
    fc.property(fc.nat(400_000), fc.constantFrom("", ".5", ".1", ".033"), (whole, fraction) => {
      const [hours, minutes, seconds] = [Math.floor(whole / 3600), Math.floor(whole / 60), two(whole % 60)];
      for (const text of [`${whole}`, `${minutes}:${seconds}`, `${two(hours)}:${two(minutes % 60)}:${seconds}`]) {
        expect(parseTime(text + fraction)).toBe(Number(`${whole}${fraction}`));
      }
    }),
  );
});

test.each(["", "-1", "1:60", "1:5", "1,5", "1e3", "0x10", "1.5:00", "1:00:00:12", "90s"])("%j is no time", (text) => {
  expect(() => parseTime(text)).toThrow(`"${text}" is not a time. Write seconds`);
});
