// The file or folder that a row's path leads to.
import { statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { isAbsolute, posix, resolve } from "node:path";
import type { SurgkitError, TaskOptions } from "@surgkit/base";
import { distinct, inParallel, inputFault } from "@surgkit/base/internal";
import { findSubject, IMAGE_EXTENSION, readManifest } from "@surgkit/video/internal";
import { sourceOfPath, type NamedSource } from "../loaders/source-of-path.js";

/** Rows with one path share one of these. */
export interface Media {
  path: string;
  kind: "file" | "folder" | "absent";
  /** Two of these hold the same footage if they have a key in common. */
  keys: string[];
  source: NamedSource | undefined;
}

export const isImage = ({ kind, path }: Media): boolean => kind === "file" && IMAGE_EXTENSION.test(path);

/** The files and folders of these rows that exist, each once. */
export const existingMedia = (samples: readonly { media: Media }[]): Media[] =>
  distinct(samples.map(({ media }) => media)).filter(({ kind }) => kind !== "absent");

const spelling = (path: string): string => posix.normalize(path).replace(/\/$/, "").normalize().toLowerCase();

/** A file that exists is known by its inode, which sees through links. */
function identify(path: string): { kind: Media["kind"]; key: string } {
  try {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    if (stats)
      return { kind: stats.isDirectory() ? "folder" : "file", key: stats.ino ? `${stats.dev}:${stats.ino}` : path };
  } catch {
    // A path from another machine may not even be valid here. It is counted among those not found.
  }
  return { kind: "absent", key: spelling(path) };
}

export async function locate(video: string, base: string | undefined): Promise<Media> {
  const path = resolve(base ?? "", video);
  const { kind, key } = identify(path);
  const media = { path, kind, keys: [key], source: sourceOfPath(path) };
  // Two lists in two folders may well start from a third.
  if (kind === "absent" && base !== undefined && !isAbsolute(video)) media.keys.push(spelling(video));
  if (kind !== "file" || !/\.json$/i.test(path)) return media;
  const { files = [{ path: await findSubject(path), prefix: "" }] } = await readManifest(path);
  for (const file of files) {
    media.keys.push(identify(file.path).key + (file.prefix ? `/${file.prefix}` : ""));
    media.source ??= sourceOfPath(file.prefix ? `${file.path}/${file.prefix}` : file.path);
  }
  return media;
}

/** Reads each, several at a time. One that cannot be read gives a failure, in the order of `all`, and does not end the audit. */
export async function readEach<T>(
  all: readonly Media[],
  stage: string,
  { signal, onProgress }: TaskOptions,
  read: (media: Media, signal: AbortSignal) => Promise<T>,
): Promise<{ results: Map<Media, T>; failures: string[] }> {
  const [results, errors] = [new Map<Media, T>(), new Map<Media, SurgkitError>()];
  await inParallel(all, { jobs: availableParallelism(), signal }, async (media, signal) => {
    await read(media, signal).then(
      (result) => results.set(media, result),
      (error: unknown) => errors.set(media, inputFault(error)),
    );
    onProgress?.({ stage, done: results.size + errors.size, total: all.length, unit: "files" });
  });
  return { results, failures: all.flatMap((media) => errors.get(media)?.message ?? []) };
}
