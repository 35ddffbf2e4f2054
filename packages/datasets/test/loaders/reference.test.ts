// Which recording `mae classify --labels` takes a dataset's labels for.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../../tools/testing/scratch.js";
import { findReference } from "../../src/index.js";

const folder = scratchFolders()();
const at = (name) => join(folder, name);
const FILES = { A: ["a.mp4"], B: ["b1.mp4", "b2.mp4"], C: [{ path: "c.mp4", gap: 5 }] };
const records = Object.entries(FILES).map(([name, files]) => {
  const path = at(`${name}.surgkit.json`);
  writeFileSync(path, JSON.stringify({ format: "surgkit-recording", version: 1, files }));
  return { operation: `hospital/${name}`, footage: { kind: "video", path }, labels: { phase: ["one"] } };
});
const find = (video, operation) =>
  findReference({ path: "mapping.json", records: () => records }, at(video), { operation, task: "phase" });

test("an operation's only file is opened through its manifest", async () => {
  expect(await find("a.mp4")).toMatchObject({ operation: "hospital/A", video: at("A.surgkit.json") });
  expect(await find("B.surgkit.json")).toMatchObject({ operation: "hospital/B", video: at("B.surgkit.json") });
  expect(await find("joined.mp4", "hospital/B")).toMatchObject({ video: at("joined.mp4") });
});

test.each([
  ["b2.mp4", undefined, "B"],
  ["b1.mp4", "hospital/B", "B"],
  ["copies/b2.mp4", "hospital/B", "B"],
  ["c.mp4", undefined, "C"],
])("%s, which is on another clock than its labels, is refused", async (video, operation, name) => {
  await expect(find(video, operation)).rejects.toThrow(`timed by ${at(`${name}.surgkit.json`)}`);
});
