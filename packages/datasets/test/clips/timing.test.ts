import { execFileSync } from "node:child_process";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { buildClips, buildSurgBench, openDataset } from "@surgkit/datasets";
import { encodeImage } from "@surgkit/video";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../../tools/testing/scratch.js";
import { count, makeFolder, pixelAt, writeManifest } from "../../../video/test/numbered.js";
import { samplingFor, subsample } from "../../src/clips/sampling.js";
import { datasetOf, droppedIn, numbersIn, play, rowsIn, sidesOf, SMALL, videoAt } from "./support.js";

const scratch = scratchFolders();

function probe(path) {
  const args = [..."-v error -show_streams -of json".split(" "), path];
  return JSON.parse(execFileSync("ffprobe", args)).streams;
}

test.each([
  { rate: "25", fps: 25, every: 1 },
  { rate: "30000/1001", fps: 30000 / 1001, every: 1 },
  { rate: "50", fps: 50, every: 2 },
])("at $rate fps, no clip holds a frame outside its label", async ({ rate, fps, every }) => {
  const [source, out] = [scratch(), scratch()];
  const path = await videoAt(source, "case.mp4", { rate, frames: Math.ceil(7 * fps) });
  // One boundary falls between frames, one on a frame, and one has unlabelled frames beside it.
  const spans = { a: { from: 0.31, to: 3.5 }, b: { from: 3.5, to: 150 / 30 }, c: { from: 6.006, to: 6.5 } };
  const toolAt = (frame) => (frame < 61 ? "hook" : "clip");
  const records = [
    ...Object.entries(spans).map(([phase, span]) => ({ span, labels: { phase: [phase] } })),
    ...count(101, 20).map((frame) => ({ frame, labels: { tool: [toolAt(frame)] } })),
  ].map((record) => ({ path, operation: "one", ...record }));
  await buildClips([await datasetOf(source, records)], { out, ...SMALL, seconds: 2 });

  const clips = await rowsIn(out);
  const shown = await numbersIn(clips, scratch());
  const holds = (label, n) =>
    spans[label]
      ? n / fps >= spans[label].from - 1e-9 && n / fps < spans[label].to - 1e-9
      : n >= 20 && n <= 120 && toolAt(n) === label;
  for (const [i, clip] of clips.entries()) {
    const { first, last } = clip.sourceFrames;
    const real = count(clip.frames - clip.padding).map((step) => first + every * step);
    expect(shown[i]).toEqual([...real, ...Array(clip.padding).fill(last)]);
    expect(shown[i].filter((n) => !holds(clip.labels[0], n))).toEqual([]);
    expect(clip.frameSeconds).toBeCloseTo(every / fps, 5);
    expect(clip.fps).toBeCloseTo(fps / every, 2);
    expect(clip.frames / clip.fps).toBeGreaterThanOrEqual(1);
    expect(clip.frames / clip.fps).toBeLessThanOrEqual(2);
  }
  const starts = (label) =>
    clips.filter(({ labels }) => labels[0] === label).map(({ sourceFrames }) => sourceFrames.first);
  for (const [label, { from }] of Object.entries(spans)) expect(starts(label)[0]).toBe(Math.ceil(from * fps - 1e-9));
  expect([starts("a").length, starts("hook")[0], starts("clip")[0]]).toEqual([2, 20, 61]);
});

test("any rate plays at 20 to 30 fps, with steps that differ by a frame at most", () => {
  fc.assert(
    fc.property(fc.double({ min: 2.1, max: 240, noNaN: true }), fc.constantFrom(1, 3), (rate, speed) => {
      const sampling = samplingFor(1 / rate, speed);
      const taken = subsample(
        count(600).map((index) => ({ index, time: index / rate })),
        sampling,
      );
      const steps = taken.slice(1).map(({ index }, i) => index - taken[i].index);
      const isBetween = rate * speed > 30 && rate * speed < 40;
      expect(sampling.fps >= 20 && sampling.fps <= 30).toBe(true);
      expect(Math.max(...steps) - Math.min(...steps)).toBeLessThanOrEqual(isBetween ? 1 : 0);
      expect(Math.abs(taken.length - 600 / rate / sampling.step)).toBeLessThanOrEqual(2);
    }),
  );
});

test("CholecT50's frames play at 10 fps, short runs are padded to 1 s, and no clip crosses a gap", async () => {
  const [source, out] = [scratch(), scratch()];
  const frames = [...count(53), 70, 71, 72, 90];
  await makeFolder(join(source, "videos/VID01"), frames);
  const categories = { instrument: {}, verb: {}, target: {}, triplet: {}, phase: { 0: "preparation" } };
  const annotations = Object.fromEntries(frames.map((frame) => [frame, [[...Array(14).fill(-1), 0]]]));
  await mkdir(join(source, "labels"));
  await writeFile(join(source, "labels/VID01.json"), JSON.stringify({ categories, fps: 1, annotations }));
  await buildSurgBench([await openDataset("cholect50", source)], { out, pretraining: false });

  const clips = await rowsIn(out);
  const padded = (numbers) => [...numbers, ...Array(10 - numbers.length).fill(numbers.at(-1))];
  expect(await numbersIn(clips, scratch())).toEqual([
    count(50),
    padded([50, 51, 52]),
    padded([70, 71, 72]),
    padded([90]),
  ]);
  expect(clips[1]).toMatchObject({ fps: 10, frameSeconds: 1, padding: 7, classIds: [20], subset: "T3" });
  expect(clips[1].sourceSpan).toEqual({ from: 50, to: 53 });
  expect(probe(clips[1].video)).toMatchObject([
    { codec_name: "h264", height: 320, r_frame_rate: "10/1", duration: "1.000000" },
  ]);
});

test("AutoLaparo's rows are seconds, so its clips come from the whole operation", async () => {
  const [source, out] = [scratch(), scratch()];
  await videoAt(join(source, "videos"), "01.mp4", { frames: 200 });
  await mkdir(join(source, "labels"));
  const rows = [1, 1, 1, 6, 6, 7, 7, 7].map((phase, i) => `${i + 1}\t${phase}\n`);
  await writeFile(join(source, "labels/label_01.txt"), `Frame\tPhase\n${rows.join("")}`);
  await buildSurgBench([await openDataset("autolaparo", source)], { out, pretraining: false });
  const clips = await rowsIn(out);
  expect(clips.map(({ labels }) => labels[0])).toEqual(["Preparation", "Suturing", "Washing"]);
  // Between two rows that differ, nobody knows the phase.
  expect(await numbersIn(clips, scratch())).toEqual([count(51), count(26, 75), count(51, 125)]);
});

test("excluded spans and masked regions reach no clip, labelled or not", async () => {
  const [source, out] = [scratch(), scratch()];
  const path = await videoAt(source, "case.mp4", { frames: 100 });
  const withdrawn = await makeFolder(join(source, "withdrawn"), [0, 1]);
  await writeManifest(join(source, "case.surgkit.json"), { exclude: [{ from: 1.2, to: 2.4 }] });
  await writeManifest(join(source, "withdrawn.surgkit.json"), { exclude: [{ from: 0, to: 9 }] });
  const labels = { phase: ["a"] };
  const datasets = [
    await datasetOf(source, [
      { path, operation: "one", labels },
      { path: withdrawn, kind: "frames", operation: "two", labels },
    ]),
  ];
  const options = { out, ...SMALL, pretraining: true };
  expect(droppedIn(await buildClips(datasets, options))).toEqual({ "every frame is excluded": 1 });
  const clips = await rowsIn(out, ["train", "pretrain"]);
  expect(await numbersIn(clips, scratch())).toEqual([count(30), count(40, 60), count(30), count(40, 60)]);

  // The left column of a numbered frame is white.
  const masks = [{ x: 0, y: 0, width: 16, height: 64 }];
  await writeManifest(join(source, "case.surgkit.json"), { exclude: [{ from: 1.2, to: 2.4 }], masks });
  await expect(buildClips(datasets, options)).rejects.toThrow(/other recordings, labels, masks or sides.*--rebuild/);
  await buildClips(datasets, { ...options, rebuild: true });
  const frames = (await play(await rowsIn(out), scratch())).flat();
  expect(Math.max(...frames.map((frame) => pixelAt(frame, 3, 16)[1]))).toBeLessThan(30);
});

test("black frames are trimmed off and counted, unless they are wanted", async () => {
  const source = scratch();
  const path = await makeFolder(join(source, "frames"), count(12));
  const black = encodeImage({ width: 192, height: 64, data: new Uint8Array(192 * 64 * 3) }, "png");
  for (const frame of [2, 10, 11]) await writeFile(join(path, `${frame}.png`), black);
  const records = count(12).map((frame) => ({
    path,
    kind: "frames",
    fps: 1,
    operation: "one",
    frame,
    labels: { phase: [frame < 10 ? "in" : "out"] },
  }));
  const datasets = [await datasetOf(source, records)];
  const options = { out: scratch(), ...SMALL, split: sidesOf({ one: "test" }) };
  expect(droppedIn(await buildClips(datasets, options))).toEqual({
    "black or white": 1,
    "black or white, trimmed off": 3,
  });
  expect(await numbersIn(await rowsIn(options.out), scratch())).toEqual([[...count(7, 3), 9, 9, 9]]);
  expect((await buildClips(datasets, options)).written).toBe(0);

  await buildClips(datasets, { ...options, keepBlank: true, rebuild: true });
  expect((await rowsIn(options.out)).map(({ frames, padding }) => frames - padding)).toEqual([10, 2]);
});
