import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createEngine, setup } from "@surgkit/engine-torch";
import { openStudy } from "@surgkit/study";
import { openRecording, writeVideo } from "@surgkit/video";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { count, expectRefusal, writeManifest } from "../../video/test/numbered.js";
import { withMargins } from "../src/privacy/outside.js";
import { screenerOf } from "../src/privacy/screen.js";
import { loadDetector } from "../src/privacy/trained-detector.js";

const scratch = scratchFolders();
const FPS = 10;
const [TISSUE, ROOM, DRAPE] = [
  [200, 40, 40],
  [40, 60, 200],
  [200, 150, 30],
];

/** A frame's vector is its mean colour. Sentences about the inside of the body are red, and all others blue. */
function colourEncoder({ hasText = true } = {}) {
  const encoder = {
    id: "colour-1",
    frames: 1,
    calls: 0,
    encode([{ data }]) {
      encoder.calls++;
      const sums = new Float32Array(3);
      data.forEach((level, i) => (sums[i % 3] += (3 * level) / data.length));
      return Promise.resolve({ data: sums, shape: [3] });
    },
  };
  const encodeText = (sentences) =>
    Promise.resolve(sentences.map((text) => Float32Array.from(/scop/.test(text) ? [1, 0, 0] : [0, 0, 1])));
  return hasText ? Object.assign(encoder, { encodeText }) : encoder;
}

let made = 0;
/** Each has pictures of its own, so that no exclusion follows to another. */
async function draw(seconds, colourAt, path = join(scratch(), "case.mp4")) {
  const mark = 12 * made++;
  const frames = count(seconds * FPS).map((frame) => {
    const data = Buffer.alloc(64 * 32 * 3, Uint8Array.from(colourAt(frame)));
    return { width: 64, height: 32, data: data.fill(0, mark * 3, mark * 3 + 24) };
  });
  await writeVideo(path, frames, { fps: FPS });
  return path;
}

const newCache = () => ({ directory: join(scratch(), "store") });
async function screen(path, encoder = colourEncoder(), cache = newCache(), detector = undefined) {
  const screener = screenerOf(await loadDetector(encoder, detector, {}), cache);
  return (await screener.screen(await openRecording(path), {})).outside;
}

test("index suggests spans with margins, and says where it could not look", async () => {
  const path = await draw(12, (frame) => (frame >= 40 && frame < 60 ? ROOM : TISSUE));
  const index = async (encoder) => (await openStudy(path, { encoder, cache: newCache() })).index();
  const [found, blind] = [await index(colourEncoder()), await index(colourEncoder({ hasText: false }))];
  expect(found).toMatchObject({ lookedOutside: true, recordings: [{ outside: [{ from: 3, to: 7 }], masks: [] }] });
  expect(found.caveat).toContain("never been tested with this encoder");
  expect(blind).toMatchObject({ lookedOutside: false, recordings: [{ outside: [] }] });
  expect(blind.caveat).toContain("not looked for");
  await expectRefusal(screen(path, colourEncoder({ hasText: false })), "INVALID_ARGUMENT", "no text tower");
});

test("one frame between the steps is found, also at the ends and in the dark, and nothing is judged twice", async () => {
  const dim = (colour) => colour.map((level) => level / 8);
  const path = await draw(70, (frame) => {
    const colour = [1, 205, 406, 639, 699].includes(frame) ? ROOM : TISSUE;
    return frame >= 300 && frame < 500 ? dim(colour) : colour;
  });
  const [encoder, cache] = [colourEncoder(), newCache()];
  const expected = [
    [0, 1.2],
    [19.5, 21.6],
    [39.6, 41.7],
    [62.9, 65],
    [68.9, 70],
  ].map(([from, to]) => ({ from, to }));
  expect(await screen(path, encoder, cache)).toEqual(expected);
  // The steps, the five, and the frames after them that are not steps.
  expect(encoder.calls).toBe(70 + 5 + 3);
  expect(await screen(path, encoder, cache)).toEqual(expected);
  expect(encoder.calls).toBe(78);
});

test("a slow dissolve between two steps is found, though no frame differs much from the one before", async () => {
  const path = join(scratch(), "fast.mp4");
  const frames = count(300).map((frame) => {
    const share = Math.max(0, 1 - Math.abs(frame - 150) / 45);
    const colour = TISSUE.map((level, i) => level + share * (ROOM[i] - level));
    return { width: 64, height: 32, data: Buffer.alloc(64 * 32 * 3, Uint8Array.from(colour)) };
  });
  await writeVideo(path, frames, { fps: 100 });
  const [span, ...others] = await screen(path);
  expect([span.from < 1.05, span.to > 1.95, others]).toEqual([true, true, []]);
});

test("a red-out that is flagged goes alone, on a step or between two", async () => {
  const path = await draw(12, (frame) => ([20, 21, 55].includes(frame) ? [220, 0, 0] : frame === 95 ? ROOM : TISSUE));
  const plain = colourEncoder();
  const encode = async (frames) => {
    const { data, shape } = await plain.encode(frames);
    return { data: data[1] < 10 ? data.reverse() : data, shape };
  };
  expect(await screen(path, { ...plain, encode })).toEqual([
    { from: 2, to: 2.2 },
    { from: 5.5, to: 5.6 },
    { from: 8.5, to: 10.6 },
  ]);
});

test("excluded frames are never judged, and those beside them are", async () => {
  const path = await draw(20, (frame) => ((frame >= 50 && frame < 70) || frame === 135 ? ROOM : TISSUE));
  const [encoder, cache] = [colourEncoder(), newCache()];
  expect(await screen(path, encoder, cache)).toHaveLength(2);
  const exclude = [
    { from: 5, to: 7 },
    { from: 12.2, to: 13.5 },
  ];
  await writeManifest(path.replace(".mp4", ".surgkit.json"), { exclude });
  expect(await screen(path, encoder, cache)).toEqual([{ from: 12.5, to: 14.6 }]);
});

test("margins cover every flagged stretch, stay in the recording, and leave no sliver", () => {
  const stretch = fc.tuple(fc.integer({ min: 0, max: 589 }), fc.integer({ min: 1, max: 10 }));
  fc.assert(
    fc.property(fc.array(stretch, { maxLength: 12 }), (tenths) => {
      const flagged = tenths.map(([from, length]) => ({ from: from / 10, to: (from + length) / 10 }));
      const spans = withMargins(flagged, 60);
      const covers = ({ from, to }) =>
        spans.some((span) => span.from <= Math.max(0, from - 1) + 1e-6 && span.to >= Math.min(60, to + 1) - 1e-6);
      expect(flagged.every(covers)).toBe(true);
      expect(spans.every(({ from, to }, i) => from >= (i > 0 ? spans[i - 1].to + 2 - 1e-6 : 0) && to <= 60)).toBe(true);
      expect(spans.every(({ from }) => from === 0 || flagged.some((own) => Math.abs(own.from - 1 - from) < 1e-6))).toBe(
        true,
      );
    }),
  );
});

test("a trained detector finds what the untrained one misses, and still finds what it was never shown", async () => {
  await setup();
  const [folder, engine, cache] = [scratch(), await createEngine({ dtype: "float32" }), newCache()];
  const rows = [];
  for (const number of [1, 2, 3]) {
    const colourAt = (frame) => (frame >= 10 * number && frame < 10 * number + 30 ? DRAPE : TISSUE);
    await draw(10, (frame) => colourAt(frame).map((level) => level + 5 * number), join(folder, `case${number}.mp4`));
    rows.push(`case${number},${number},${number + 3},Out of body`);
  }
  const [labels, out] = [join(folder, "labels.csv"), join(scratch(), "detector.json")];
  const train = async (lines, options = {}) => {
    writeFileSync(labels, ["case,start,end,event", ...lines].join("\n"));
    const study = await openStudy(folder, { labels, engine, encoder: colourEncoder(), cache });
    return study.trainDetector({ out, ...options });
  };
  await expectRefusal(train(rows.slice(0, 1)), "BAD_DATA", "at least two");
  await expectRefusal(train(rows, { label: "smoke" }), "INVALID_ARGUMENT", "Out of body");
  await expectRefusal(train(rows, { out: labels }), "INVALID_ARGUMENT", "would be lost");
  expect((await train(rows)).validation).toEqual({
    ...{ operations: 3, outside: 9, inside: 21, missed: 0, falseAlarms: 0 },
    untrained: { missed: 9, falseAlarms: 0 },
  });
  expect(readFileSync(out, "utf8")).not.toMatch(/case\d/);

  const unseen = await draw(20, (frame) => (frame === 45 ? DRAPE : frame === 145 ? ROOM : TISSUE));
  expect(await screen(unseen)).toEqual([{ from: 13.5, to: 15.6 }]);
  for (const file of [out, join(import.meta.dirname, "fixtures/detector-1.json")]) {
    expect(await screen(unseen, colourEncoder(), cache, file)).toEqual([
      { from: 3.5, to: 5.6 },
      { from: 13.5, to: 15.6 },
    ]);
  }
  const other = { ...colourEncoder(), id: "other" };
  await expectRefusal(screen(unseen, other, cache, out), "INVALID_ARGUMENT", "another encoder");
});

test("a study trains and predicts, loads its encoder once and when needed, and frees it", async () => {
  await setup();
  const [folder, engine, events] = [scratch(), await createEngine({ dtype: "float32" }), []];
  for (const [number, seconds] of Object.entries({ 1: 4, 2: 6, 3: 5 }))
    await draw(12, (frame) => (frame < seconds * FPS ? TISSUE : DRAPE), join(folder, `case${number}.mp4`));
  const labels = join(folder, "phases.csv");
  writeFileSync(labels, "case,start,end,phase\ncase1,0,4,cut\ncase1,4,12,close\ncase2,0,6,cut\ncase2,6,12,close\n");
  const encoder = () => {
    events.push("loaded");
    return Promise.resolve({ ...colourEncoder(), [Symbol.dispose]: () => events.push("freed") });
  };
  const [cases, options] = [
    join(folder, "cases.csv"),
    { engine, encoder, cache: newCache(), onWarning: () => undefined },
  ];
  writeFileSync(cases, "case,patient,ASA\ncase1,P1,2\ncase2,P2,3\n");
  const study = await openStudy(folder, { ...options, labels: [labels, cases] });
  expect((await study.operations()).operations.map(({ name }) => name)).toEqual(["case1", "case2"]);
  expect(events).toEqual([]);
  const { timelines } = await study.predict(await study.train({ task: "phase" }), { out: scratch() });
  expect(timelines[2].segments.map(({ label, from, to }) => [label, from, to])).toEqual([
    ["cut", 0, 5],
    ["close", 5, 12],
  ]);
  expect(await study.ask("case2", "When did close start?")).toMatchObject({ source: "labels", value: 6 });
  expect(await study.ask("case3", "When did close start?")).toMatchObject({ source: "timeline", value: 5 });
  const predicted = await openStudy(folder, { ...options, labels: timelines[2].path });
  await expectRefusal(predicted.train(), "INVALID_ARGUMENT", "Nothing trains on predictions");
  writeFileSync(cases, "case,patient,ASA\ncase1,P1,2\ncase2,P1,3\n");
  await expectRefusal(study.train(), "BAD_DATA", "only one operation or patient");
  await study[Symbol.asyncDispose]();
  expect(events).toEqual(["loaded", "freed"]);
  await expectRefusal(study.index(), "DISPOSED");
  await expectRefusal(openStudy(join(folder, "absent")), "FILE_NOT_FOUND");
  await expectRefusal((await openStudy(folder)).train(), "INVALID_ARGUMENT", "needs labels");
});
