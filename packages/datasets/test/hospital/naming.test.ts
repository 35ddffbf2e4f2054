// Which recording a table's rows are of.
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { layout, lines, load } from "../loaders/support.js";

async function loadBeside(videos, rows, name = "t.csv") {
  const folder = layout({ ...Object.fromEntries(videos.map((video) => [video, ""])), [name]: lines(...rows) });
  const { records, warnings } = await load("table", join(folder, name));
  return { paths: records.map(({ footage }) => relative(folder, footage.path)), warnings };
}
const naming = (videos, ...names) => loadBeside(videos, ["video,label", ...names.map((name) => `${name},a`)]);

test.each([
  ["case1", "recordings/case1.mp4"],
  ["case1", "case1_2024-03-15.mp4"],
  ["Case 01", "2024-03-15 case1 cam.mov"],
  ["case1.avi", "case1.mp4"],
  ["1", "video01.mp4"],
  ["1043", "2024-03-15_1043.mp4"],
  ["case1", "case1/REC_A.mp4"],
])("%s is %s", async (name, video) => {
  expect((await naming([video, "case10_b.mp4", "other_7.mp4"], name)).paths).toEqual([video]);
});

test("part of a name is refused where it fits two recordings, or two names fit one", async () => {
  await expect(naming(["case1_a.mp4", "case1_b.mp4"], "case1")).rejects.toThrow("could be case1_a.mp4 or case1_b.mp4");
  await expect(naming(["case1_cam2.mp4"], "case1", "cam2")).rejects.toThrow('fits case1_cam2, and so does "case1"');
});

test("a name takes no recording that another names in full, nor one for a day in its date", async () => {
  expect((await naming(["case1_b.mp4"], "case1", "case1_b")).paths).toEqual(["case1", "case1_b.mp4"]);
  expect((await naming(["case1_2024-03-15.mp4"], "3")).paths).toEqual(["3"]);
});

test("a mistyped name is reported beside the recording that nothing names", async () => {
  const { warnings } = await naming(["case1.mp4", "case2.mp4"], "case1", "csae2");
  expect(warnings).toMatch(/No row names these recordings: case2[^]*csae2 is missing/);
});

test.each([
  ["case1_phases.csv", ["case1.mp4", "case10.mp4"], "case1.mp4"],
  ["case1.csv", ["case1_2024.mp4", "case2_2024.mp4"], "case1_2024.mp4"],
  ["case1_b-phase.txt", ["case1.mp4", "case1_b.mp4"], "case1_b.mp4"],
  ["phases.csv", ["rec.mp4"], "rec.mp4"],
  ["case2_phases.csv", ["case1.mp4"], "case2"],
])("%s, with no column of recordings, beside %j", async (name, videos, expected) => {
  expect((await loadBeside(videos, ["Our phases", "phase,note", "a,"], name)).paths).toEqual([expected]);
});

test("a table that could be of several recordings is refused", async () => {
  await expect(loadBeside(["a.mp4", "b.mp4"], ["phase", "x"], "phases.csv")).rejects.toThrow(
    "Nothing in it names a recording, and its own name is none of a, b.",
  );
  await expect(loadBeside(["t.mp4"], ["surgery,phase", "1,x", "2,y"])).rejects.toThrow('no column "recording"');
});
