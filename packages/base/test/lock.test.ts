import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { withLock } from "@surgkit/base/internal";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";

const scratch = scratchFolders();
const BUILT = new URL("../dist/internal.js", import.meta.url).href;
const refuseAfter = { seconds: 0.2, what: "It", remedy: "End it." };

/** Another process, which has `withLock` and `path`. */
function run(path, code) {
  const program = `import { withLock } from "${BUILT}"; const path = ${JSON.stringify(path)}; ${code}`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", program], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  return child;
}

test("a lock lets one holder in at a time, is released by a failure, and leaves nothing", async () => {
  const folder = scratch();
  const path = join(folder, "shared");
  await expect(withLock(path, {}, () => Promise.reject(new Error("failed")))).rejects.toThrow("failed");
  const events = [];
  const work = async () => {
    events.push("in");
    await sleep(20);
    events.push("out");
  };
  await Promise.all([withLock(path, {}, work), withLock(path, {}, work)]);
  expect([events, readdirSync(folder)]).toEqual([["in", "out", "in", "out"], []]);
});

test("a suspended holder keeps its lock however old, and a killed one frees it though its child lives", async () => {
  const folder = scratch();
  const path = join(folder, "shared");
  const holder = run(
    path,
    `const { spawn } = await import("node:child_process");
     await withLock(path, {}, () => new Promise(() => console.log(String(spawn("sleep", ["60"]).pid))));`,
  );
  const orphan = Number(await once(holder.stdout, "data"));
  onTestFinished(() => void process.kill(orphan));
  holder.kill("SIGSTOP");
  utimesSync(`${path}.lock`, 1, 1);
  await expect(withLock(path, { refuseAfter }, async () => 1)).rejects.toMatchObject({
    code: "IN_USE",
    message: expect.stringContaining(`It is in use by process ${holder.pid} on `),
  });
  // Another user must be able to take over the file that a kill leaves.
  expect(statSync(`${path}.lock`).mode & 0o666).toBe(0o666);
  utimesSync(`${path}.lock`, new Date(), new Date());
  holder.kill("SIGKILL");
  await once(holder, "exit");
  expect(await withLock(path, { refuseAfter: { ...refuseAfter, seconds: 0 } }, async () => 1)).toBe(1);
  expect(readdirSync(folder)).toEqual([]);
});

test("processes that take turns lose no update, and one that exits while holding leaves no file", async () => {
  const folder = scratch();
  const path = join(folder, "count");
  writeFileSync(path, "0");
  const code = `const { readFile, writeFile } = await import("node:fs/promises");
    const add = () => withLock(path, {}, async () => writeFile(path, String(Number(await readFile(path, "utf8")) + 1)));
    for (let i = 0; i < 50; i++) await Promise.all([add(), add()]);
    await withLock(path, {}, async () => process.exit());`;
  await Promise.all([1, 2, 3].map(() => once(run(path, code), "exit")));
  expect([readFileSync(path, "utf8"), readdirSync(folder)]).toEqual(["300", ["count"]]);
});

test("an earlier release's lock is waited for while it is fresh, and then cleared", async () => {
  const folder = scratch();
  const path = join(folder, "shared");
  mkdirSync(`${path}.lock`);
  const controller = new AbortController();
  const task = { signal: controller.signal, onProgress: () => controller.abort() };
  await expect(withLock(path, task, async () => 1)).rejects.toMatchObject({ name: "AbortError" });
  utimesSync(`${path}.lock`, 1, 1);
  expect([await withLock(path, {}, async () => 1), readdirSync(folder)]).toEqual([1, []]);
});
