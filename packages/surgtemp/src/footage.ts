// Two ways to tell recordings apart: by where their files are, and by what a model is shown of them.
import { createHash } from "node:crypto";
import { realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { fileError } from "@surgkit/base/internal";
import type { Recording } from "@surgkit/video";
import { timelineOf } from "@surgkit/video/internal";

export const shortDigest = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);

const reading = <T>(path: string, read: (path: string) => Promise<T>): Promise<T> =>
  read(path).catch((error: unknown) => {
    throw fileError(error, "read", path);
  });

/** A key for each source, whatever link or manifest leads to it. Adapters get passed on, so it is not the path itself. */
export function sourceKeys(recording: Recording): Promise<string[]> {
  // A folder's first frame stands for it, since one folder may hold many operations' frames.
  const files = timelineOf(recording).parts.map(({ source }) => join(source.path, source.names?.[0] ?? ""));
  return Promise.all(files.map(async (file) => shortDigest(await reading(file, (path) => realpath(path)))));
}

/** Follows the masks, crop, exclusions and the files' sizes. Copying or moving the files leaves it as it is. */
export async function contentDigest(recording: Recording): Promise<string> {
  const parts: unknown[] = [];
  for (const { source, place, allowed, masks, crop } of timelineOf(recording).parts) {
    const files = source.names?.map((name) => join(source.path, name)) ?? [source.path];
    const sizes = await Promise.all(files.map((file) => reading(file, async (path) => (await stat(path)).size)));
    parts.push([place, allowed, masks, crop, sizes]);
  }
  return shortDigest(parts);
}
