import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { randomNormal } from "@surgkit/base/internal";
import { indexRecording } from "@surgkit/features";
import { openStudy } from "@surgkit/study";
import { changeExclusions, cutClips, openRecording } from "@surgkit/video";
import fc from "fast-check";
import { beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import {
  count,
  expectRefusal,
  framesAt,
  H264,
  makeFolder,
  makeVideo,
  readNumber,
  writeManifest,
} from "../../video/test/numbered.js";
import { bestOf, peaksOf } from "../src/find/peaks.js";
import { Lettering } from "../src/find/reel/lettering.js";

const scratch = scratchFolders();
const masters = scratch();
const WIDTH = 48;

/** Frames show their numbers, five a second: `a` from 0, `b` from 200 and `c` from 400, for 40 seconds each. */
const SCENES: [from: number, to: number, scene: number][] = [
  [25, 50, 1],
  [100, 115, 1],
  [250, 380, 1],
  [450, 470, 1],
  [500, 520, 2],
];
const noise = (purpose: string, seed: number) => randomNormal({ seed, purpose }, WIDTH);

/** Scene 2 is much like scene 1. Every other second is a scene of its own. */
function vectorOf(number: number): Float32Array {
  const scene = SCENES.find(([from, to]) => from <= number && number < to)?.[2];
  const [look, extra, own] = [noise("scene", scene ? 1 : 9 + number), noise("scene", 2), noise("frame", number)];
  return look.map((value, i) => 1 + value + (scene === 2 ? 0.7 * extra[i] : 0) + 0.1 * own[i]);
}

const encode = vi.fn(async ([frame]) => ({ data: vectorOf(readNumber(frame)), shape: [WIDTH] }));
const encoder = { id: "scenes", frames: 1, encode };
const cache = { directory: join(scratch(), "store") };
let folder: string;

beforeAll(() =>
  Promise.all(
    ["a", "b", "c"].map((name, i) =>
      makeVideo(join(masters, `${name}.mp4`), H264, { frames: 200, first: 200 * i, rate: "5" }),
    ),
  ),
);
beforeEach(() => {
  vi.stubEnv("SURGKIT_HOME", scratch());
  folder = scratch();
  for (const name of ["a.mp4", "b.mp4", "c.mp4"]) copyFileSync(join(masters, name), join(folder, name));
  return () => vi.unstubAllEnvs();
});

const find = async (query, options = {}) => (await openStudy(folder, { encoder, cache, ...options })).find(query);
const spansOf = ({ moments }) => moments.map(({ name, from, to }) => `${name} ${from}-${to}`);
const exclude = async (name: string, from: number, to: number) =>
  changeExclusions(await openRecording(join(folder, name)), (own) => ({
    ...own,
    exclude: [...own.exclude, { from, to }],
  }));

describe("by example", () => {
  test("each scene is one moment, and the example's own is none, in any copy of it", async () => {
    copyFileSync(join(folder, "a.mp4"), join(folder, "me@home.mp4"));
    await writeManifest(join(folder, "joined.surgkit.json"), { files: ["b.mp4", join(masters, "a.mp4")] });
    const recording = await openRecording(join(folder, "a.mp4"));
    await cutClips(recording, [{ frames: recording.at(count(50, 15)), fps: 5, path: join(folder, "clip.mp4") }]);
    const result = await find({ like: `${join(folder, "me@home.mp4")}@0:07.5`, top: 6 });
    expect(spansOf(result).slice(0, 5).sort()).toEqual([
      "a 20-23",
      "c 10-14",
      "joined 10-36",
      "joined 60-63",
      "me@home 20-23",
    ]);
    expect(spansOf(result)[5]).toBe("c 20-24");
    expect(result.moments[5]).toMatchObject({ recording: join(folder, "c.mp4") });
  });

  test("a counter-example takes its kind out, and a second search computes nothing", async () => {
    await makeFolder(join(folder, "stills"), count(6), 500);
    expect(spansOf(await find({ like: "a@6", top: 5 }))).toContain("stills 0-6");
    encode.mockClear();
    const { moments } = await find({ like: [{ recording: "A", time: 6 }], unlike: "c@21" });
    const strong = moments.filter(({ score }) => score > 0.6);
    expect(spansOf({ moments: strong }).sort()).toEqual(["a 20-23", "b 10-36", "c 10-14"]);
    expect(encode).not.toHaveBeenCalled();
  });

  test("an example may have its recording's file name, unless two have that", async () => {
    expect(await find({ like: "A.mp4@6" })).toEqual(await find({ like: "a@6" }));
    for (const ward of ["east", "west"]) {
      mkdirSync(join(folder, ward));
      copyFileSync(join(folder, "b.mp4"), join(folder, ward, "d.mp4"));
    }
    await expectRefusal(find({ like: "d.mp4@12" }), "INVALID_ARGUMENT", "one of east/d, west/d.");
  });

  test("a search that finds only the example says so", async () => {
    const alone = await makeFolder(join(scratch(), "alone"), count(6), 22);
    const { moments, notices } = await (await openStudy(alone, { encoder, cache })).find({ like: "alone@4" });
    expect([moments, notices.at(-1)]).toEqual([[], expect.stringContaining("own moments are left out")]);
  });

  test("scores are those of the formula, worked out with whole matrices", async () => {
    const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);
    const mix = (...terms) => count(WIDTH).map((i) => terms.reduce((sum, [by, row]) => sum + by * row[i], 0));
    const unit = (row) => mix([1 / Math.sqrt(dot(row, row)), row]);
    const mean = (rows) => mix(...rows.map((row) => [1 / rows.length, row]));
    const tracks: Record<string, number[][]> = {};
    for (const name of ["a", "b", "c"]) {
      const { vectors } = (await indexRecording(encoder, join(folder, `${name}.mp4`), { cache })).track;
      tracks[name] = count(40).map((step) => unit([...vectors.subarray(step * WIDTH, (step + 1) * WIDTH)]));
    }
    const average = mean(Object.values(tracks).flat());
    const centred = Object.values(tracks).flatMap((rows) => rows.map((row) => mix([1, row], [-1, average])));
    const own = tracks["a"].map((row) => mix([1, row], [-0.4, mean(tracks["a"])], [-0.6, average]));
    const nearest = own.map((row) => [dot(unit(row), unit(own[6])), row]).sort((x, y) => y[0] - x[0]);
    const wanted = mix(...nearest.slice(0, 11).filter(([cosine]) => cosine > 0));
    const ridge = (10 * dot(centred.flat(), centred.flat())) / centred.length / WIDTH;
    const rows = count(WIDTH).map((i) => [
      ...mean(centred.map((row) => mix([row[i], row]))).map((value, j) => value + (i === j ? ridge : 0)),
      wanted[i],
    ]);
    for (const i of count(WIDTH))
      for (const k of count(WIDTH).filter((k) => k !== i))
        rows[k] = rows[k].map((value, j, row) => value - (row[i] / rows[i][i]) * rows[i][j]);
    const direction = unit(rows.map((row, i) => row[WIDTH] / row[i]));
    const cosine = (row, offset = mix([1, row], [-1, average])) => dot(offset, direction) / Math.hypot(...offset, 0.01);
    const scoreAt = (name, step) => 1 - Math.abs(cosine(tracks[name][step]) / cosine(tracks["a"][6]) - 1);

    const { moments } = await find({ like: "a@6" });
    expect(moments).toHaveLength(4);
    for (const { name, time, score } of moments) {
      const beside = [time - 1, time + 1].filter((step) => step >= 0 && step < 40);
      const total = beside.reduce((sum, step) => sum + Math.max(0, scoreAt(name, step)), 2 * scoreAt(name, time));
      expect(score).toBeCloseTo(total / (2 + beside.length), 2);
    }
    expect(moments.map(({ score }) => score)).toEqual(moments.map(({ score }) => score).sort((x, y) => y - x));
  });

  test("an exclusion that is saved later splits a moment, even between two sampled seconds", async () => {
    await find({ like: "a@6" });
    await exclude("b.mp4", 20.3, 20.7);
    await exclude("c.mp4", 9, 15);
    const spans = spansOf(await find({ like: "a@6", top: 4 }));
    expect(spans.sort()).toEqual(["a 20-23", "b 10-20.3", "b 20.8-36", "c 20-24"]);
    await expectRefusal(find({ like: "b@20.35" }), "INVALID_ARGUMENT", "0:20.35 of b is excluded");
  });

  test("a new copy's manifest holds for the original in the very search that reads it", async () => {
    writeFileSync(join(folder, "broken.mp4"), "no video");
    copyFileSync(join(folder, "c.mp4"), join(folder, "z.mp4"));
    await writeManifest(join(folder, "z.surgkit.json"), { exclude: [{ from: 9, to: 12 }] });
    const result = await find({ like: "a@6" });
    expect(
      spansOf(result)
        .filter((span) => span.endsWith("-14"))
        .sort(),
    ).toEqual(["c 12-14", "z 12-14"]);
    expect(result.failed).toHaveLength(1);
  });

  test("a wrong request is refused before anything is indexed, and a broken recording stops no other", async () => {
    await makeFolder(join(folder, "sparse"), [0, 1, 2, 9], 700);
    const fresh = { cache: { directory: join(scratch(), "store") } };
    encode.mockClear();
    for (const [query, phrase] of [
      [{ like: ["a@1", "b@40"] }, "past its end, at 0:40"],
      [{ like: "a" }, "VIDEO@TIME"],
      [{ like: "a@soon" }, "is not a time"],
      [{ like: "d@1" }, "a, b, c"],
      [{ unlike: "a@1" }, "Say what to find"],
      [{ like: "a@1", label: "x" }, "not both"],
      [{ like: "a@1", top: 0 }, "top"],
      [{ label: "x" }, "needs labels"],
      [{ like: "a@1", reel: join(folder, "b.mp4") }, "is not a reel"],
      [{ like: "a@1", reel: join(folder, "sparse", "reel.mp4") }, "among the frames"],
    ] as const)
      await expectRefusal(find(query, fresh), "INVALID_ARGUMENT", phrase);
    expect(encode).not.toHaveBeenCalled();
    await expectRefusal(find({ like: "sparse@5" }), "INVALID_ARGUMENT", "Choose 0:02 or 0:09");
    writeFileSync(join(folder, "broken.mp4"), "no video");
    const { moments, failed } = await find({ like: "a@6", top: 3 });
    expect([moments.length, failed.map(({ name }) => name)]).toEqual([3, ["broken"]]);
  });

  test("moments and their order are those of a search through every step", () => {
    const step = fc.record({ score: fc.integer({ min: -3, max: 8 }), gap: fc.constantFrom(0, 0, 0, 0, 0, 1) });
    const property = fc.property(fc.array(step, { maxLength: 40 }), fc.integer({ min: 1, max: 6 }), (steps, top) => {
      let clock = 0;
      const times = Float64Array.from(steps, ({ gap }) => (clock += 1 + gap));
      const scores = Float32Array.from(steps, ({ score }) => score);
      const meet = (i, j) => Math.abs(times[i] - times[j]) === Math.abs(i - j);
      const steady = (i) => {
        const beside = [i - 1, i + 1].filter((j) => meet(i, j)).map((j) => Math.max(0, scores[j]));
        return Math.fround(beside.reduce((a, b) => a + b, 2 * scores[i]) / (2 + beside.length));
      };
      const expected = [...scores.keys()].flatMap((peak) => {
        const run = new Set([peak]);
        for (const i of run)
          for (const j of [i - 2, i - 1, i + 1, i + 2]) if (meet(i, j) && scores[j] >= scores[peak] / 2) run.add(j);
        const isBeaten = [...run].some((i) => scores[i] > scores[peak] || (scores[i] === scores[peak] && i < peak));
        if (isBeaten || scores[peak] <= 0) return [];
        const [first, last] = [Math.min(...run), Math.max(...run)];
        return { first, last, score: Math.max(...count(last + 1 - first, first).map(steady)) };
      });
      const peaks = peaksOf({ times, ends: times.map((time) => time + 1) }, scores, 0);
      expect(bestOf(peaks, top)).toMatchObject(expected.sort((a, b) => b.score - a.score).slice(0, top));
    });
    fc.assert(property, { seed: 1, numRuns: 400 });
  });
});

describe("by label, and reels", () => {
  const LABEL = 'Clip "100%" \\n: {x}';

  function labelsOf(...rows: [string, number, number, string?][]): { labels: string; encoder: undefined } {
    const lines = rows.map(
      ([name, from, to, label = LABEL]) => `${name},${from},${to},"${label.replaceAll('"', '""')}"`,
    );
    const file = join(scratch(), "phases.csv");
    writeFileSync(file, ["video,start,end,phase", ...lines].join("\n"));
    return { labels: `table=${file}`, encoder: undefined };
  }

  test("every moment is listed, in any spelling, and none holds excluded time", async () => {
    const many = count(11).map((i) => ["a", 3 * i, 3 * i + 1, "Calot triangle"] as [string, number, number, string]);
    const labels = labelsOf(...many, ["b", 5, 9, "Calot triangle"], ["b", 9, 12], ["gone", 1, 2, "Calot triangle"]);
    await exclude("b.mp4", 6.1, 7);
    const all = await find({ label: "calot_Triangle" }, labels);
    expect(spansOf(all).slice(10)).toEqual(["a 30-31", "b 5-6.1", "b 7-9"]);
    expect(all.moments[0]).toMatchObject({ label: "Calot triangle", task: "phase", predicted: false, score: 1 });
    expect(all.notices.join()).toMatch(/were not searched: c\..*not among the recordings: gone/);
    const cut = await find({ label: "CalotTriangle", top: 2 }, labels);
    expect([cut.moments.length, cut.total, cut.notices.at(-1)]).toEqual([2, 13, expect.stringContaining("2 of 13")]);
    await expectRefusal(find({ label: "constructor" }, labels), "INVALID_ARGUMENT", "phase: Calot triangle");
  });

  test("a model's moments are marked, with its validation, and come after a person's", async () => {
    const classes = { [LABEL]: { seconds: 60, precision: 70, recall: 80 } };
    const timelines = join(scratch(), "timelines");
    mkdirSync(timelines);
    const timeline = {
      ...{ format: "surgkit-timeline", version: 2, operation: "a", task: "phase", classes: [LABEL], multiLabel: false },
      segments: [{ span: { from: 2, to: 6 }, label: LABEL, confidence: 0.75, source: "predicted" }],
      ...{ steps: [], notices: [], validation: { operations: 4, accuracy: 90, balancedAccuracy: 85, classes } },
    };
    writeFileSync(join(timelines, "a.json"), JSON.stringify(timeline));
    const { moments } = await find({ label: LABEL }, { labels: [labelsOf(["c", 1, 2]).labels, timelines] });
    expect(moments).toMatchObject([
      { name: "c", predicted: false },
      { name: "a", from: 2, to: 6, score: 0.75, predicted: true, validation: { precision: 70, recall: 80 } },
    ]);
  });

  test("a reel shows its moments with context and captions, but nothing hidden, and is withdrawn with them", async () => {
    await makeFolder(join(folder, "Жёлчный 胆"), count(5), 900);
    await writeManifest(join(folder, "Жёлчный 胆.surgkit.json"), { masks: [{ x: 0, y: 0, width: 4, height: 64 }] });
    await exclude("a.mp4", 9, 9.6);
    const [labels, reel] = [labelsOf(["a", 10, 10.4], ["Жёлчный 胆", 2, 3]), join(folder, "reel.mp4")];
    await find({ label: LABEL, top: 1, reel }, labels);
    expect((await find({ label: LABEL, reel }, labels)).reel).toEqual({ path: reel, seconds: 6 });
    expect(readFileSync(reel).includes("avc1")).toBe(true);

    const frames = await framesAt(await openRecording(reel));
    const numbers = frames.map((frame) => readNumber({ ...frame, height: 214 }));
    expect(numbers).toHaveLength(150);
    expect([...new Set(numbers)]).toEqual([...count(15, 48), 901, 902, 903]);
    expect([frames[0].data[3 * 640 * 50] > 200, frames[149].data[3 * 640 * 50] > 200]).toEqual([true, false]);
    const band = { width: 640, height: 44, data: new Uint8Array(3 * 640 * 44) };
    const lettering = await Lettering.load();
    lettering.draw(band, ["2 of 2", "Жёлчный 胆"], { x: 8, y: 4, width: 624, scale: 1 });
    lettering.draw(band, ["0:00:03", LABEL], { x: 8, y: 24, width: 624, scale: 1 });
    const shown = frames[149].data.subarray(3 * 640 * 214);
    expect(shown.filter((value, i) => value > 128 !== band.data[i] > 128)).toHaveLength(0);

    await expectRefusal(find({ like: "b@20", unlike: `${reel}@1` }), "INVALID_ARGUMENT", "is a reel");
    expect((await find({ like: "b@20", top: 50 })).moments.map(({ recording }) => recording)).not.toContain(reel);
    await exclude("a.mp4", 12, 12.2);
    await expectRefusal(openRecording(reel), "EXCLUDED_FOOTAGE");
    const none = join(folder, "none.mp4");
    await find({ label: LABEL, reel: none }, labelsOf(["gone", 1, 2]));
    expect(existsSync(none)).toBe(false);
  });

  test("frames that are seconds apart have no gaps between them", async () => {
    const lapse = await makeFolder(join(scratch(), "lapse"), count(40), 240);
    const study = (options) => openStudy(lapse, { encoder, cache, fps: 0.5, every: 2, ...options });
    const byLabel = await (await study(labelsOf(["lapse", 3, 11]))).find({ label: LABEL });
    expect(spansOf(byLabel)).toEqual(["lapse 3-11"]);
    const stills = await makeFolder(join(folder, "stills"), count(5), 447);
    const both = await openStudy([lapse, stills], { encoder, cache, fps: 0.5, every: 2 });
    const { moments, reel } = await both.find({ like: "lapse@40", top: 1, reel: join(scratch(), "reel.mp4") });
    expect([spansOf({ moments }), reel.seconds]).toEqual([["stills 6-10"], 4]);
  });

  test("a moment that starts within a frame's time shows that frame", async () => {
    await makeFolder(join(folder, "stills"), count(3), 800);
    await writeManifest(join(folder, "stills.surgkit.json"), { exclude: [{ from: 2.2, to: 2.6 }] });
    const reel = join(scratch(), "reel.mp4");
    expect(spansOf(await find({ label: LABEL, reel }, labelsOf(["stills", 2.4, 3])))).toEqual(["stills 2.6-3"]);
    const recording = await openRecording(reel);
    expect(recording.duration).toBe(3);
    expect(readNumber({ ...(await framesAt(recording, [0]))[0], height: 214 })).toBe(802);
  });

  test("letters are those of the font, and a long name keeps both of its ends", async () => {
    const lettering = await Lettering.load();
    const drawn = (text: string, width = 80) => {
      const image = { width, height: 16, data: new Uint8Array(3 * width * 16) };
      lettering.draw(image, [text], { x: 0, y: 0, width, scale: 1 });
      return count(16).map((y) =>
        count(width)
          .map((x) => (image.data[3 * (y * width + x)] ? "#" : "."))
          .join(""),
      );
    };
    const stem = Array(9).fill(".#......");
    expect(drawn("L", 8)).toEqual([...Array(4).fill("........"), ...stem, ".######.", "........", "........"]);
    expect(drawn("case-from-the-ward-0012")).toEqual(drawn("case-…0012"));
    expect(drawn("a\nb")).toEqual(drawn("a b"));
    expect(drawn("אב", 16).map((row) => row.slice(8))).toEqual(drawn("א", 8));
    expect(drawn("胆")).not.toEqual(drawn("嚢"));
  });
});
