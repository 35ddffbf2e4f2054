import { join } from "node:path";
import { readSplit, splitDatasets, writeSplit } from "@surgkit/datasets";
import fc from "fast-check";
import { expect, test } from "vitest";
import { datasetOf } from "../clips/support.js";
import { layout } from "../loaders/support.js";

const folder = layout({});
const recordOf = ({ operation, label = "x", ...rest }, i) => ({
  operation,
  path: join(folder, `${i}.mp4`),
  labels: { finding: [label] },
  ...rest,
});
const split = async (rows, options) => splitDatasets([await datasetOf(folder, rows.map(recordOf))], options);
const sidesOf = ({ train = [], val = [], test = [], folds = [] }) => [train, val, test, ...folds];
const numbered = (count, more = () => ({})) =>
  Array.from({ length: count }, (_, i) => ({ operation: `own/${i}`, ...more(i) }));

test("no operation, patient or chosen surgeon is on two sides, whatever the order of the rows", async () => {
  const name = (prefix, max) => fc.nat(max).map((number) => `${prefix}${number}`);
  const person = (prefix) => fc.option(name(prefix, 8), { nil: undefined });
  const row = fc.record({ operation: name("o", 20), patient: person("p"), surgeon: person("s"), label: name("c", 3) });
  const options = fc.record({
    seed: fc.nat(),
    folds: fc.constantFrom(undefined, 3),
    by: fc.constantFrom("patient", "surgeon"),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(row, { maxLength: 30 }), options, async (drawn, options) => {
      const rows = [...drawn, ...numbered(3, (i) => ({ surgeon: `own ${i}` }))];
      const { plan } = await split(rows, options);
      const sides = sidesOf(plan);
      expect(sides.flat().sort()).toEqual([...new Set(rows.map(({ operation }) => operation))].sort());
      expect(sides.filter(({ length }) => length > 0)).toHaveLength(3);
      const sideOf = ({ operation }) => sides.findIndex((side) => side.includes(operation));
      for (const key of new Set(["patient", options.by])) {
        for (const one of rows.filter((each) => each[key])) {
          expect(new Set(rows.filter((other) => other[key] === one[key]).map(sideOf)).size).toBe(1);
        }
      }
      expect((await split(rows.toReversed(), options)).plan).toEqual(plan);
    }),
  );
});

test("sides have their ratios, and every fold gets a rare class", async () => {
  const rows = numbered(40, (i) => ({ label: i < 5 ? "rare" : "common" }));
  expect((await split(rows)).sides.map(({ operations }) => operations)).toEqual([28, 4, 8]);
  for (const seed of [0, 1, 2]) {
    const { sides } = await split(rows, { folds: 5, seed });
    expect(sides.map(({ labels }) => labels.finding)).toEqual(Array(5).fill({ rare: 1, common: 7 }));
  }
});

test("a named test operation takes its patient's others with it, and too few operations are refused", async () => {
  const rows = numbered(4, (i) => ({ patient: i < 2 ? "P" : undefined }));
  const { plan, warnings } = await split(rows, { test: ["own/0"] });
  expect([plan.test, warnings.join()]).toEqual([["own/0", "own/1"], expect.stringContaining("Also in test")]);
  await expect(split(rows, { folds: 4 })).rejects.toThrow("there are 3");
});

test("an official split that leaks is mended towards the test side", async () => {
  const rows = [
    ["a", "train"],
    ["b", "train"],
    ["b", "test"],
  ].map(([operation, part]) => ({ operation, part }));
  const { plan, warnings } = await split(rows, { official: true });
  expect([plan.train, plan.test, warnings.join()]).toEqual([["a"], ["b"], expect.stringContaining("on two sides")]);
});

test("version 1 opens, and a fold is for validation when a test set is held out", async () => {
  const file = join(import.meta.dirname, "fixtures/split-v1.json");
  const { partOf } = await readSplit(file, { fold: 2 });
  expect([..."abcde"].map((operation) => partOf(operation))).toEqual(["train", "train", "val", "test", undefined]);
  await expect(readSplit(file)).rejects.toThrow("Choose one with --fold");
});

test.each([
  [{ train: ["a"], test: ["a"] }, "a is in both train and test"],
  [{ train: ["a"], test: ["b"], together: [["a", "b"]] }, "they share a patient"],
  [{ format: "surgkit-split", version: 2, train: ["a"] }, /upgrade/i],
  [{ train: ["a"], tset: ["b"] }, "tset"],
])("the edited split %j is refused", async (plan, message) => {
  await expect(readSplit(join(layout({ "s.json": plan }), "s.json"))).rejects.toThrow(message);
});

test("a different split is replaced only on request", async () => {
  const file = join(layout({}), "split.json");
  for (let again = 0; again < 2; again++) await writeSplit(file, { train: ["a"], test: ["b"] });
  await expect(writeSplit(file, { train: ["b"], test: ["a"] })).rejects.toThrow("is not this split");
  await writeSplit(file, { train: ["b"], test: ["a"] }, { replace: true });
  expect((await readSplit(file)).partOf("a")).toBe("test");
});

test("a split that leaves almost nothing to train on says so", async () => {
  const warningsOf = async (count, options) => (await split(numbered(count), options)).warnings.join();
  expect(await warningsOf(3)).toContain("Only 1 of the 3 operations is left to train on");
  expect((await warningsOf(3, { folds: 3 })) + (await warningsOf(10))).not.toContain("left to train on");
});
