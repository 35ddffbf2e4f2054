import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../../tools/testing/scratch.js";
import { projectIn } from "../project.js";

const scratch = scratchFolders();

test("a hospital's own clips are built for sharing only once their owner allows it", async () => {
  const { clips, at } = await projectIn(scratch());
  await expect(clips("refused", { share: true })).rejects.toThrow("only --share-own passes on");
  const { sources, warnings } = await clips("allowed", { shareOwn: true });
  expect(sources).toMatchObject([{ dataset: "table", licence: { redistributable: true } }]);
  expect(readFileSync(at("allowed", "LICENCES.txt"), "utf8") + warnings.join()).not.toMatch(/Do not pass|--share/);
});
