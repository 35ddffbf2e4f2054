// Labels among other files, and labels that are spread over a folder.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { detectLoader, findLabelled, openDataset, readLabels } from "@surgkit/datasets";
import { expect, test } from "vitest";
import { addVideo, layout, lines } from "../loaders/support.js";
import { labelsAt, show } from "./support.js";

const tableOf = (...names) => lines("video,start,end,phase", ...names.map((name) => `${name},0,2400,a`));
const outline = ({ operations }) => operations.map(({ operation, footage }) => [operation, Boolean(footage)]).sort();

test("frames and figures that share a name with a few of the operations are not their recordings", async () => {
  const names = ["video01", "video02", "video03", "video04", "video05"];
  const strays = ["x/cholec80-video05-32s/1.png", "a/video01/1.png", "b/video01/1.png"];
  const folder = layout({ "t.csv": tableOf(...names), ...Object.fromEntries(strays.map((path) => [path, ""])) });
  const labels = await labelsAt("table", folder, "t.csv");
  expect(outline(labels)).toEqual(names.map((name) => [`hospital/${name}`, false]));
  expect(labels.warnings.join()).toContain("could be a/video01 or b/video01");
});

test("nor is a clip that the labels outlast, though a whole name that fits stays an error", async () => {
  const folder = layout({
    "t.csv": tableOf("video05"),
    "whole.csv": tableOf("cholec80-video05-32s"),
    "video05.vtt": lines("WEBVTT", "", "00:00:00.000 --> 00:40:00.000", "a", "Labelled phase"),
  });
  await addVideo(folder, "cholec80-video05-32s.mp4", 3, 1);
  for (const name of ["t.csv", "video05.vtt"]) {
    const labels = await labelsAt(await detectLoader(join(folder, name)), folder, name);
    expect(outline(labels)).toEqual([["hospital/video05", false]]);
    expect(show(findLabelled(labels, "video05.npy").labels.phase)).toEqual(["0-2400 a"]);
    expect(labels.warnings.join()).toContain("run past the end of cholec80-video05-32s.mp4");
  }
  await expect(labelsAt("table", folder, "whole.csv")).rejects.toThrow("is after the end");
});

test("an operation that is named by part of its recording's name is found by either", async () => {
  const labels = await labelsAt("table", layout({ "t.csv": tableOf("case1"), "case1_2024.mp4": "" }), "t.csv");
  expect(outline(labels)).toEqual([["hospital/case1", true]]);
  for (const name of ["case1.npy", "case1_2024.json"]) expect(findLabelled(labels, name)).toBe(labels.operations[0]);
});

test("a large tree is searched to its end only where a mapping names it", async () => {
  const mapping = { table: "t.csv", recordings: "all" };
  const folder = layout({ "t.csv": tableOf("case1"), "m.json": mapping, "all/z/case1.mp4": "" });
  for (let i = 0; i < 5000; i++) mkdirSync(join(folder, "all", String(i)));
  const near = await labelsAt("table", folder, "t.csv");
  expect(outline(near)).toEqual([["hospital/case1", false]]);
  expect(near.warnings.join()).toContain("holds too much to search");
  expect(outline(await labelsAt("table", folder, "m.json"))).toEqual([["hospital/case1", true]]);
});

test("a folder may have a table for each recording and task", async () => {
  const folder = layout({
    "recordings/case1.mp4": "",
    "labels/case1_phases.csv": lines("start,end,phase", "0,5,Access"),
    "labels/case2.csv": lines("Phase;From;To", "access;0;7"),
    "labels/tools case1.csv": lines("start,end,tool,patient", "1,2,hook,p1"),
    "labels/~$case2.xlsx": "",
  });
  expect(await detectLoader(join(folder, "labels"))).toBe("table");
  const { tasks, operations } = await labelsAt("table", folder, "labels");
  expect(tasks.phase.classes).toEqual(["Access"]);
  expect(
    operations.map(({ name, patient, labels }) => [name, patient, show(labels.phase), show(labels.instrument)]),
  ).toEqual([
    ["case1", "hospital/p1", ["0-5 Access"], ["0-1", "1-2 hook", "2-Infinity"]],
    ["case2", undefined, ["0-7 Access"], undefined],
  ]);
});

test("only a job that splits is told that no patient is named", async () => {
  const path = join(layout({ "t.csv": tableOf("case1") }), "t.csv");
  expect((await labelsAt("table", path)).warnings).toEqual([]);
  const { warnings } = await readLabels([await openDataset("table", path)], { splitting: true });
  expect(warnings.join()).toContain("No patient is named");
});

test("looking up each of many operations does not read them all each time", () => {
  let reads = 0;
  const operations = Array.from({ length: 200 }, (_, i) => ({
    get operation() {
      reads++;
      return `hospital/Case_${i}`;
    },
    name: `Case_${i}`,
    labels: {},
  }));
  for (const [i, own] of operations.entries()) expect(findLabelled({ operations }, `case ${i}.npy`)).toBe(own);
  expect(reads).toBeLessThan(10 * operations.length);
});
