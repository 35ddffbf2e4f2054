// The custom kernel is built against the packed packages, in tools/release/test.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeVideo } from "@surgkit/video";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { readyEngine, tinyModel } from "../../../packages/surgtemp/test/support.js";
import { scratchFolders } from "../../../tools/testing/scratch.js";

await readyEngine();
const scratch = scratchFolders();
const folder = scratch();
const model = ["--model", tinyModel("smolvlm")];
const run = (name, ...args) =>
  spawnSync(process.execPath, [join(import.meta.dirname, `../dist/${name}.js`), ...args], { encoding: "utf8" });

// One frame a second: red, then blue from 4 s, and red again from 11 s.
const clip = join(folder, "a.mp4");
const flat = (colour) => ({ width: 32, height: 32, data: new Uint8Array(32 * 32 * 3).map((_, i) => colour[i % 3]) });
await writeVideo(
  clip,
  Array.from({ length: 12 }, (_, i) => flat(i < 4 || i >= 11 ? [200, 0, 0] : [0, 0, 200])),
  { fps: 1 },
);

test("TEMP on typed arrays finds the planted frames", () => {
  expect(run("temp-on-arrays").stdout).toBe(
    `Selected frames 5 and 20, in a memory of ${2 * 7 * 8 + 2 * 32 - 1} tokens.\n`,
  );
});

test("the table has a row for each question, and one for a damaged recording", () => {
  writeFileSync(join(folder, "b.MP4"), "");
  const { stdout, status } = run("questions-table", ...model, folder, 'Is it "red", or not?', "=1+1");
  expect(parse(stdout, { columns: true })).toMatchObject([
    { recording: "a.mp4", question: 'Is it "red", or not?', notes: expect.stringContaining("no surgical training") },
    { recording: "a.mp4", question: "'=1+1" },
    { recording: "b.MP4", answer: "", notes: expect.stringContaining("b.MP4") },
  ]);
  expect(status).toBe(1);
});

test("the search finds the other red frames", () => {
  const [heading, ...rows] = run("similar-frames", ...model, clip, "0:11")
    .stdout.trim()
    .split("\n");
  expect(heading).toContain("at 11.0 s");
  expect(rows.map((row) => parseFloat(row) < 4)).toEqual([true, true, true]);
});

test("an encoder of one's own finds the two cuts", () => {
  expect(run("own-encoder", clip).stdout).toBe(
    "4.0 s  100% of the picture changed colour\n11.0 s  100% of the picture changed colour\n",
  );
});

test("the custom selector shows the two cuts", () => {
  expect(run("custom-selector", ...model, clip, "What?").stdout).toMatch(/^Shown the frames at 4\.0 and 11\.0 s\./);
});

test("the made-up cohort shows what was planted in it", () => {
  const { stdout } = run("made-up-cohort", scratch());
  expect(stdout).toMatch(/unusual: case8, case21.*surgeon B.*Exposure.*Locum.*shorter for Dissection/s);
});
