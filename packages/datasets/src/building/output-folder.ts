import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { fileError, invalidArgument, namesIn } from "@surgkit/base/internal";

/** Refuses a folder that holds somebody else's files. `isOwn` tells a builder's output, which `noun` names, by the names in it. */
export async function checkOutputFolder(
  folder: string,
  noun: string,
  isOwn: (names: string[]) => boolean,
): Promise<void> {
  if (!existsSync(folder)) return;
  const names = await readdir(folder).catch((error: unknown) => {
    throw fileError(error, "write", folder);
  });
  if (names.every((name) => name.startsWith(".")) || isOwn(names)) return;
  throw invalidArgument(`${folder} holds files that are not a ${noun}'s. Choose a new or empty folder.`);
}

/** Removes the files in `folder` whose names match `pattern`, other than the paths in `keep`. */
export async function removeFiles(folder: string, pattern: RegExp, keep: Iterable<string> = []): Promise<void> {
  const kept = new Set(keep);
  for (const name of await namesIn(folder)) {
    const file = join(folder, name);
    if (pattern.test(name) && !kept.has(file)) await rm(file, { force: true });
  }
}
