// The studio's state folder, which holds its labels, models, history and temporary files.
import { chmod, mkdir, mkdtemp, readdir, readFile, realpath, rm, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { fileError, messageOf, namesIn, systemCode } from "@surgkit/base/internal";
import { Folder } from "./folder/folder.js";

const PRIVATE = { file: 0o600, folder: 0o700 };
const UNWRITABLE: Record<string, string> = {
  EROFS: "the drive is read-only",
  EACCES: "you may not write there",
  ENOSPC: "the disk is full",
};

/** Some drives have no modes, and then the footage beside it has none either. */
async function setMode(path: string, mode: number): Promise<void> {
  await chmod(path, mode).catch((error: unknown) => {
    if (!["ENOENT", "ENOTSUP", "ENOSYS", "EPERM", "EROFS"].includes(systemCode(error)!)) throw error;
  });
}

/** With all that it holds. */
export async function makePrivate(folder: string): Promise<void> {
  await setMode(folder, PRIVATE.folder);
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) await makePrivate(path);
    else if (entry.isFile()) await setMode(path, PRIVATE.file);
  }
}

/** Removes the entries that `isOurs`, and then the folder if it is empty. */
async function clear(folder: string, isOurs: (name: string) => boolean): Promise<void> {
  for (const name of (await namesIn(folder)).filter(isOurs))
    await rm(join(folder, name), { recursive: true, force: true });
  await rmdir(folder).catch(() => undefined);
}

/** Another studio may be serving the same folder. */
function isAbandoned(name: string): boolean {
  const pid = /^scratch-(\d+)-\w{6}$/.exec(name)?.[1];
  try {
    return pid !== undefined && !process.kill(Number(pid), 0);
  } catch (error) {
    return systemCode(error) === "ESRCH";
  }
}

/** Gives `work` a folder that is then removed. What a kill leaves goes at the next start. */
export async function withScratch<T>(state: string, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(state, `scratch-${process.pid}-`)).catch((error: unknown) => {
    throw fileError(error, "write", state);
  });
  try {
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** The bytes of a file that `create` writes, and that is then removed. */
export function inScratch(state: string, ending: string, create: (path: string) => Promise<unknown>): Promise<Buffer> {
  return withScratch(state, async (folder) => {
    await create(join(folder, `made${ending}`));
    return readFile(join(folder, `made${ending}`));
  });
}

/** Returns its real path. A folder that the user names may hold other things, so only what is ours in it is changed. */
export async function prepareState(folder: string, given: string | undefined): Promise<string> {
  const state = given ?? join(folder, ".surgkit");
  try {
    if (given === undefined) {
      await new Folder(folder).checkLinks(folder, /^\.surgkit$/);
      await new Folder(folder).checkLinks(state);
    }
    await mkdir(join(state, "history"), { recursive: true, mode: PRIVATE.folder });
    if (given === undefined) await setMode(state, PRIVATE.folder);
    // Earlier releases left it open to every user.
    await makePrivate(join(state, "history"));
    await clear(state, isAbandoned);
    // Earlier releases kept previews here, where no exclusion but the studio's own could find them.
    await clear(join(state, "cache"), (name) => /^[0-9a-f]{24}$/.test(name));
    await clear(join(state, "purges"), (name) => /^[0-9a-f-]{36}(\.\d+)?$/.test(name));
    return await realpath(state);
  } catch (cause) {
    const reason = UNWRITABLE[systemCode(cause) ?? ""] ?? messageOf(cause);
    const message = `Cannot keep labels and history in ${state} (${reason}). Name another folder with --state.`;
    throw new SurgkitError("WRITE_FAILED", message, { cause });
  }
}
