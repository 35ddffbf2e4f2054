import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buildClips, openDataset } from "@surgkit/datasets";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../../tools/testing/scratch.js";
import { layout, lines } from "../loaders/support.js";
import { projectIn } from "../project.js";

const scratch = scratchFolders();

test("a hospital's own clips are built for sharing only once their owner allows it", async () => {
  const { clips, at } = await projectIn(scratch());
  await expect(clips("refused", { share: true })).rejects.toThrow("only --share-own passes on");
  const { sources, warnings } = await clips("allowed", { shareOwn: true });
  expect(sources).toMatchObject([{ dataset: "table", licence: { redistributable: true } }]);
  expect(readFileSync(at("allowed", "LICENCES.txt"), "utf8") + warnings.join()).not.toMatch(/Do not pass|--share/);
});

test("a table needs no recording, but a build says which it lacks", async () => {
  const folder = layout({ "t.csv": lines("video,start,end,phase", "case7,0,9,access") });
  const building = buildClips([await openDataset("table", join(folder, "t.csv"))], { out: scratch() });
  await expect(building).rejects.toThrow(`Not found: ${join(folder, "case7")}`);
});
