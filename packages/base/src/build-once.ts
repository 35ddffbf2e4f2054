import { existsSync } from "node:fs";
import { mkdtemp, readdir, rename, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { fileError } from "./errors.js";
import { withLock } from "./lock.js";
import type { TaskOptions } from "./task.js";

/**
 * Makes the file or folder `path`, unless it is there or another process makes it first. `build` works in an empty
 * folder and returns what to keep of it. `path` appears whole or not at all.
 */
export async function buildOnce(
  path: string,
  task: TaskOptions,
  build: (workFolder: string) => Promise<string>,
): Promise<void> {
  if (existsSync(path)) return;
  const prefix = `${basename(path)}.work-`;
  // Also those of a killed process. Each try has a folder of its own, since such a process's compiler may still run.
  const removeWorkFolders = async (): Promise<void> => {
    for (const name of await readdir(dirname(path))) {
      if (name.startsWith(prefix)) await rm(join(dirname(path), name), { recursive: true, force: true, maxRetries: 3 });
    }
  };
  await withLock(path, task, async () => {
    if (existsSync(path)) return;
    try {
      await removeWorkFolders();
      await rename(await build(await mkdtemp(join(dirname(path), prefix))), path);
    } catch (error) {
      throw fileError(error, "write", path);
    } finally {
      await removeWorkFolders();
    }
  });
}
