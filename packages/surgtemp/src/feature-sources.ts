// Which footage each entry of the feature cache came from, so that it can be removed without the model or the frames.
import { createHash } from "node:crypto";
import { mkdir, readdir, realpath, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileError, systemCode } from "@surgkit/base/internal";

export const entryPath = (directory: string, key: string): string => join(directory, `${key}.safetensors`);

/** It holds an empty file for each entry, named by its key. */
async function listOf(directory: string, source: string): Promise<string> {
  const path = await realpath(source).catch(() => resolve(source));
  return join(directory, ".sources", createHash("sha256").update(path).digest("hex").slice(0, 32));
}

export async function noteSources(directory: string, key: string, sources: readonly string[]): Promise<void> {
  for (const source of sources) {
    const list = await listOf(directory, source);
    await mkdir(list, { recursive: true });
    await writeFile(join(list, key), "");
  }
}

export async function removeEntriesOf(directory: string, source: string): Promise<void> {
  const list = await listOf(directory, source);
  try {
    for (const key of await readdir(list)) {
      await rm(entryPath(directory, key), { force: true });
      await rm(join(list, key), { force: true });
    }
  } catch (error) {
    if (systemCode(error) !== "ENOENT") throw fileError(error, "write", directory);
  }
}
