import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { buildClips, openDataset } from "@surgkit/datasets";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../../tools/testing/scratch.js";
import { rowsIn, sidesOf, SMALL, videoAt } from "./support.js";

const scratch = scratchFolders();

test("a given split parts clips that only their names tie, with a warning, but not copies", async () => {
  const root = scratch();
  const first = await videoAt(join(root, "a"), "clip001.mp4", { frames: 20 });
  const second = await videoAt(join(root, "a"), "clip002.mp4", { frames: 30 });
  const split = sidesOf({ "hospital/clip001": "train", "hospital/clip002": "test" });
  const build = async (out) => buildClips([await openDataset("folder", root)], { ...SMALL, out, split });
  const out = join(scratch(), "out");
  expect((await build(out)).warnings.join()).toMatch(/split is followed.*clip001.*patients\.csv/);
  expect((await rowsIn(out)).map(({ part, patient }) => [part, patient])).toEqual([
    ["train", undefined],
    ["test", undefined],
  ]);
  await copyFile(first, second);
  await expect(build(join(scratch(), "out"))).rejects.toThrow("share a patient or their footage");
});
