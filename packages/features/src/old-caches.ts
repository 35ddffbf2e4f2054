// Earlier releases kept features where no exclusion could find them, and where every user could read them.
import { rm, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { cachePath, namesIn } from "@surgkit/base/internal";
import { storeIndex } from "@surgkit/video/internal";

const { defaultStore, sourcesFolder } = storeIndex;

const FEATURES = /^[0-9a-f]{64}\.safetensors$|^\.[0-9a-f]{64}\..*\.tmp$/;
const EMBEDDINGS = /^[0-9a-f]{64}$|^\.[0-9a-f]{64}\..*\.tmp$/;

async function removeMatching(folder: string, pattern: RegExp): Promise<void> {
  for (const name of (await namesIn(folder)).filter((name) => pattern.test(name)))
    await rm(join(folder, name), { recursive: true, force: true });
}

async function removeFrom(directory: string): Promise<void> {
  await removeMatching(directory, FEATURES);
  await removeMatching(sourcesFolder(directory), /^[0-9a-f]{32}$/);
  for (const shard of (await namesIn(directory)).filter((name) => /^[0-9a-f]{2}$/.test(name))) {
    await removeMatching(join(directory, shard), EMBEDDINGS);
    // It stays if it holds anything else.
    await rmdir(join(directory, shard)).catch(() => undefined);
  }
}

/** Those in Surgkit's cache, and one in the folder that the user named. */
export async function removeOldCaches(directory: string): Promise<void> {
  for (const folder of new Set([directory, defaultStore(), cachePath("embeddings")])) await removeFrom(folder);
  await rmdir(cachePath("embeddings")).catch(() => undefined);
}
