import { existsSync, readdirSync, readFileSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { encodeImage } from "@surgkit/video";
import { expect, test, vi } from "vitest";
import { count, drawNumber, makeFolder } from "../../../packages/video/test/numbered.js";
import { finish, json, run, scratch, start } from "./support.js";

/** Four operations in CholecT50's layout, each with two phases of two frames. */
async function cholecT50() {
  const source = scratch();
  const categories = {
    instrument: {},
    verb: {},
    target: {},
    triplet: {},
    phase: { 0: "preparation", 1: "gallbladder-dissection" },
  };
  const annotations = Object.fromEntries(count(4).map((frame) => [frame, [[...Array(14).fill(-1), frame >> 1]]]));
  await mkdir(join(source, "labels"));
  for (const [i, video] of ["VID01", "VID02", "VID03", "VID04"].entries()) {
    await makeFolder(join(source, "videos", video), count(4));
    // Equal footage would make one operation of them.
    await writeFile(join(source, "videos", video, "3.png"), encodeImage(drawNumber(100 + i), "png"));
    await writeFile(join(source, "labels", `${video}.json`), JSON.stringify({ categories, annotations }));
  }
  return source;
}

test("a killed build of SurgBench resumes with nothing lost or repeated", async () => {
  const out = join(scratch(), "out");
  const args = [
    "data",
    "build",
    "surgbench",
    "cholect50",
    await cholecT50(),
    "--out",
    out,
    "--jobs",
    "1",
    "--no-pretraining",
  ];
  const journal = join(out, ".build/journal.jsonl");
  const finished = () => (existsSync(journal) ? readFileSync(journal, "utf8").split("\n").length - 2 : 0);
  const child = start(args);
  const ended = finish(child);
  await vi.waitUntil(() => finished() >= 2, { timeout: 60_000, interval: 5 });
  process.kill(-child.pid, "SIGKILL");
  await ended;
  const before = finished();
  expect(existsSync(join(out, "build.json"))).toBe(false);

  const built = await json(args);
  expect(built).toMatchObject({ written: 8 - before, audits: { test: { passed: true, testRows: 4 } } });
  expect(built.manifests.train).toEqual({ rows: 4, clips: 4, operations: 2 });
  const listed = ["train", "test"].flatMap((part) =>
    readFileSync(join(out, `${part}.csv`), "utf8").match(/(?<=^clips\/)\S+/gm),
  );
  const present = readdirSync(join(out, "clips"), { recursive: true }).filter((name) => name.includes("."));
  expect(present.sort()).toEqual(listed.sort());
});

test("data build clips takes a file of folds, and prints what it built", async () => {
  const [folds, out] = [join(scratch(), "folds.json"), scratch()];
  const plan = { format: "surgkit-split", version: 1, folds: [["cholec/01"], ["cholec/02", "cholec/03"]] };
  await writeFile(folds, JSON.stringify(plan));
  const flags = ["--task", "phase", "--split", folds, "--fold", "1", "--short-side", "32", "--out", out];
  const { stdout, stderr, code } = await run(["data", "build", "clips", `cholect50=${await cholecT50()}`, ...flags]);
  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(/phase +preparation +2 +1\n/);
  expect(stdout).toMatch(/operation is not in the split +2 +clips\n/);
});

test("shards cut each clip once, into the build that one process would make", async () => {
  const [source, shared, alone] = [await cholecT50(), join(scratch(), "out"), join(scratch(), "out")];
  const build = (out, ...flags) =>
    json(["data", "build", "clips", "cholect50", source, "--task", "phase", "--out", out, ...flags]);
  const [first, second] = await Promise.all(["1/2", "2/2"].map((shard) => build(shared, "--shard", shard)));
  expect(first.written + second.written).toBe((await build(alone)).written);
  for (const name of ["train.jsonl", "build.json"])
    expect(readFileSync(join(shared, name), "utf8")).toBe(readFileSync(join(alone, name), "utf8"));
});
