import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createAtomically, writeAtomically } from "@surgkit/base/internal";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";

const scratch = scratchFolders();

test("a write makes its folder and replaces the file", async () => {
  const path = join(scratch(), "a", "b", "n".repeat(250));
  await writeAtomically(path, "old");
  await writeAtomically(path, [Buffer.from("ne"), Buffer.from("w")]);
  expect(readFileSync(path, "utf8")).toBe("new");
});

test.skipIf(!existsSync("/dev/full"))("a full disk is named, and leaves the old file and nothing else", async () => {
  const folder = scratch();
  const path = join(folder, "result.txt");
  writeFileSync(path, "old");
  const writing = createAtomically(path, async (temporary) => {
    await writeFile(temporary, "half");
    await writeFile("/dev/full", "the rest");
  });
  await expect(writing).rejects.toMatchObject({ code: "DISK_FULL", message: expect.stringContaining(path) });
  expect(readdirSync(folder)).toEqual(["result.txt"]);
  expect(readFileSync(path, "utf8")).toBe("old");
});

test("a path through a file, or onto a folder, is explained", async () => {
  const folder = scratch();
  writeFileSync(join(folder, "file"), "");
  await expect(writeAtomically(join(folder, "file", "below"), "")).rejects.toThrow("is a file, not a folder");
  await expect(writeAtomically(folder, "")).rejects.toThrow("it is a folder");
});
