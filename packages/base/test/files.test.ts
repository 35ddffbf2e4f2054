import { existsSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createAtomically, withLock, writeAtomically } from "@surgkit/base/internal";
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

test("a lock lets one holder in at a time, and is released by a failure", async () => {
  const path = join(scratch(), "shared");
  await expect(withLock(path, {}, () => Promise.reject(new Error("failed")))).rejects.toThrow("failed");
  const events = [];
  const work = async () => {
    events.push("in");
    await sleep(20);
    events.push("out");
  };
  await Promise.all([withLock(path, {}, work), withLock(path, {}, work)]);
  expect(events).toEqual(["in", "out", "in", "out"]);
});

test("waiting for a lock can be aborted, and a dead holder's lock expires", async () => {
  const path = join(scratch(), "shared");
  mkdirSync(`${path}.lock`);
  const controller = new AbortController();
  const task = { signal: controller.signal, onProgress: () => controller.abort() };
  await expect(withLock(path, task, async () => 1)).rejects.toMatchObject({ name: "AbortError" });
  utimesSync(`${path}.lock`, 1, 1);
  expect(await withLock(path, {}, async () => 1)).toBe(1);
});
