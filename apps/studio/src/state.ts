// The folder in which a studio keeps what is its own.
import { chmod, mkdir, readdir, realpath } from "node:fs/promises";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { Folder } from "./folder/folder.js";

export const PRIVATE = { file: 0o600, folder: 0o700 };

/** Some drives have no modes, and then the footage beside it has none either. */
async function setMode(path: string, mode: number): Promise<void> {
  await chmod(path, mode).catch((error: unknown) => {
    if (!["ENOENT", "ENOTSUP", "ENOSYS", "EPERM"].includes((error as NodeJS.ErrnoException).code!)) throw error;
  });
}

/** Earlier releases left it open to every user. */
async function makePrivate(folder: string): Promise<void> {
  await setMode(folder, PRIVATE.folder);
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) await makePrivate(path);
    else if (entry.isFile()) await setMode(path, PRIVATE.file);
  }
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
    await makePrivate(join(state, "history"));
    return await realpath(state);
  } catch (cause) {
    const message = `Cannot keep history in ${state} (${(cause as Error).message}). Name another folder with --state.`;
    throw new SurgkitError("WRITE_FAILED", message, { cause });
  }
}
