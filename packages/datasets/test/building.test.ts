import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { checkOutputFolder, removeFiles } from "../src/building/output-folder.js";
import { assignAvailable } from "../src/splits/split-groups.js";

const scratch = scratchFolders();

function folderWith(...names) {
  const folder = scratch();
  for (const name of names) writeFileSync(join(folder, name), "");
  return folder;
}

test("an output folder is absent, has only hidden files, or is the builder's own", async () => {
  const check = (folder) => checkOutputFolder(folder, "build", (names) => names.includes(".build"));
  for (const folder of [join(scratch(), "new"), folderWith(".DS_Store"), folderWith(".build", "a")])
    await check(folder);
  await expect(check(folderWith("notes.txt"))).rejects.toThrow("holds files that are not a build's");
});

test("only files that match, and are not kept, are removed", async () => {
  const folder = folderWith("a.mp4", "b.mp4", "notes.txt");
  await removeFiles(folder, /\.mp4$/, [join(folder, "b.mp4")]);
  expect(readdirSync(folder).sort()).toEqual(["b.mp4", "notes.txt"]);
  await removeFiles(join(folder, "absent"), /./);
});

test.each([
  [0, [], []],
  [1, ["train"], ["test", "val"]],
  [2, ["test", "train"], ["val"]],
  [3, ["test", "train", "val"], []],
])("%i groups fill %j, and leave %j", (length, filled, unfilled) => {
  const groups = Array.from({ length }, (_, i) => ({ operations: [`op${i}`], counts: new Map([["a", 1]]) }));
  const assigned = assignAvailable(groups, { train: 7, val: 1, test: 2 }, 0);
  expect([[...assigned.parts.values()].sort(), assigned.unfilled]).toEqual([filled, unfilled]);
});
