import { SURGBENCH_TASKS } from "@surgkit/datasets";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { dropScarceAndCap, repeatRare, shortenRare } from "../../src/clips/balance.js";
import { contextFor } from "../../src/clips/options.js";
import { presetFor } from "../../src/clips/presets.js";
import { chooseSides } from "../../src/clips/sides.js";
import { fourStages } from "../../src/clips/stages.js";

const CLASSES = Array.from({ length: 8 }, (_, id) => ({ id, task: "phase", label: String(id) }));
const times = (length, make) => Array.from({ length }, make);
const samplesOf = (sizes) =>
  sizes.flatMap((size, id) =>
    ["train", "test"].flatMap((part, side) => times(size[side], (_, clip) => ({ clip, part, classes: [CLASSES[id]] }))),
  );
const sizesIn = (samples, side) =>
  CLASSES.map((of) => samples.filter(({ part, classes }) => part === side && classes[0] === of).length);
const segmentOf = (length, rest) => ({
  length,
  seconds: 10,
  sampling: { fps: 25, interval: 0.04 },
  labelRule: { task: "phase" },
  ...rest,
});
const size = fc.oneof(fc.nat(4), fc.nat(300));
const sizes = fc.array(fc.tuple(size, size), { maxLength: CLASSES.length });

test("the taxonomy is 6C-10S-72T, with table 3's sizes and both numberings", () => {
  const distinct = (key) => new Set(SURGBENCH_TASKS.map((row) => row[key])).size;
  expect(["category", "code", "id", "listId"].map(distinct)).toEqual([6, 10, 72, 72]);
  const counts = times(10, (_, i) => SURGBENCH_TASKS.filter(({ code }) => code === `T${i + 1}`).length);
  expect(counts).toEqual([7, 6, 12, 7, 2, 19, 2, 2, 13, 2]);
  expect(SURGBENCH_TASKS[44]).toMatchObject({ source: "jigsaws", label: "G1", listId: 28 });
});

test("every class of the taxonomy can be reached through a preset", () => {
  for (const { source, task, label } of SURGBENCH_TASKS) {
    const rule = presetFor(source, task);
    expect([rule.source, rule.task, rule.classOf(label)]).toEqual([source, task, label]);
    expect(rule.seconds >= 1 && rule.seconds <= 10).toBe(true);
  }
  const phaseOf = (label) =>
    SURGBENCH_TASKS.find((row) => row.label === presetFor("folder", "class").classOf(label))?.id;
  const stem = "dissection_of_the_posterior_peritoneal_space";
  expect([`2_${stem}`, `4_${stem}`, stem, "Opening", "3"].map(phaseOf)).toEqual([
    67,
    69,
    undefined,
    undefined,
    undefined,
  ]);
  expect(presetFor("kvasir-capsule", "finding").classOf("Ileo-cecal valve")).toBe("Ileocecal valve");
  expect(presetFor("cholect50", "triplet")).toBeUndefined();
});

describe("SurgBench's balancing", () => {
  test("leaves the same classes on each side, within a factor of 10, and accounts for every sample", () => {
    fc.assert(
      fc.property(sizes, (given) => {
        const samples = samplesOf([[1, 1], ...given.slice(1)]);
        const { chosen, rejected } = dropScarceAndCap(samples);
        const [train, test] = [sizesIn(chosen, "train"), sizesIn(chosen, "test")];
        expect(train.map(Boolean)).toEqual(test.map(Boolean));
        for (const side of [train, test])
          expect(Math.max(...side)).toBeLessThanOrEqual(10 * Math.min(...side.filter(Boolean)));
        expect(chosen.length + rejected.length).toBe(samples.length);
      }),
    );
  });

  test("drops one scarce class rather than cap all the others to it", () => {
    const { chosen } = dropScarceAndCap(
      samplesOf([
        [900, 900],
        [60, 50],
        [40, 40],
        [2, 2],
      ]),
    );
    expect(sizesIn(chosen, "train").slice(0, 4)).toEqual([400, 60, 40, 0]);
  });

  test("shortens the clips of a rare class, unless its label needs the whole clip", () => {
    const [common, rare, whole] = [segmentOf(250 * 100), segmentOf(250 * 3), segmentOf(250, { indivisible: true })];
    const secondsOf = shortenRare(
      new Map([
        ["common", [common]],
        ["rare", [rare]],
        ["whole", [whole]],
      ]),
    );
    expect([secondsOf(common, "common"), secondsOf(rare, "rare"), secondsOf(whole, "whole")]).toEqual([10, 2.5, 10]);
  });
});

test("a user's own clips all stay, and training alone is evened out", () => {
  fc.assert(
    fc.property(sizes, fc.integer({ min: 1, max: 10 }), (given, imbalance) => {
      const samples = samplesOf(given);
      const { chosen } = repeatRare(samples, imbalance);
      const train = sizesIn(chosen, "train");
      expect(sizesIn(chosen, "test")).toEqual(sizesIn(samples, "test"));
      expect(
        sizesIn(
          chosen.filter(({ repeat }) => !repeat),
          "train",
        ),
      ).toEqual(sizesIn(samples, "train"));
      expect(Math.max(...train)).toBeLessThanOrEqual(imbalance * Math.min(...train.filter(Boolean)));
    }),
  );
});

test("the four stages take all, filter, raise, and end at the labelled clips' mixture", () => {
  const from = (counts) =>
    Object.entries(counts).flatMap(([dataset, length]) =>
      times(length, () => ({ part: "train", clip: { segment: { source: { dataset } } } })),
    );
  const all = { avos: 5000, cholec80: 3000, heichole: 400, jigsaws: 300, cholect50: 20 };
  const stages = fourStages(from(all), from({ heichole: 30, jigsaws: 10 }));
  const mixOf = (samples) =>
    Object.keys(all).map((name) => samples.filter(({ clip }) => clip.segment.source.dataset === name).length);
  expect([...stages.values()].map(mixOf)).toEqual([
    [5000, 3000, 400, 300, 20],
    [400, 1600, 400, 300, 20],
    [400, 1600, 400, 400, 80],
    [0, 0, 1156, 386, 0],
  ]);
});

test("no operation, patient or file is on two sides, or in pretraining while held out", () => {
  const source = fc.record({
    operation: fc.nat(11),
    patient: fc.option(fc.nat(5)),
    file: fc.nat(30),
    labelled: fc.boolean(),
  });
  fc.assert(
    fc.property(fc.array(source, { minLength: 1, maxLength: 14 }), fc.nat(), (given, seed) => {
      const sources = given.map(({ operation, patient, file, labelled }) => ({
        operation: `o${operation}`,
        patient: patient === null ? undefined : `p${patient}`,
        sourceIds: [],
        files: [`f${file}`],
        segments: labelled ? [segmentOf(500, { labels: [String(file % 3)] })] : [],
      }));
      const { parts, heldOut } = chooseSides(
        sources,
        contextFor({ out: "unused", seed }, { ratios: { train: 5, test: 5 } }),
      );
      for (const a of sources) {
        if (a.segments.length > 0) expect(heldOut.has(a.operation)).toBe(parts.get(a.operation) === "test");
        const tied = sources.filter((b) => (a.patient && a.patient === b.patient) || a.files[0] === b.files[0]);
        expect(new Set(tied.map(({ operation }) => `${parts.get(operation)} ${heldOut.has(operation)}`)).size).toBe(1);
      }
    }),
  );
});
