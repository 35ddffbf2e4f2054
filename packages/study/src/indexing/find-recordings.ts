import { realpath, stat } from "node:fs/promises";
import { basename, dirname, join, resolve, sep } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import {
  badData,
  byNaturalOrder,
  fileError,
  getOrInsert,
  groupBy,
  inputFault,
  invalidArgument,
  keysAtHand,
} from "@surgkit/base/internal";
import { isManifest, isVideo, pathWithin, walk, withoutExtension } from "@surgkit/datasets/internal";
import { endsAsReel, findSubject, parseFrameName, readManifest } from "@surgkit/video/internal";

export interface NamedRecording {
  /** Its file's name without the extension, after its folder's if it is only `video` or the like. Where two have the same, each is its path below the folder that holds all, with `/`. */
  name: string;
  path: string;
}

const real = (path: string): Promise<string> => realpath(path).catch(() => resolve(path));

const COPY = /^(case-[0-9a-f]{16})\.mp4$/;

/** Without reels, and without a de-identified copy whose original is there too. Anywhere else, a copy is an operation. */
async function withoutDerived(paths: readonly string[]): Promise<string[]> {
  const pseudonymOf = (path: string): string | undefined => COPY.exec(basename(path))?.[1];
  const [key] = paths.some(pseudonymOf) ? await keysAtHand() : [];
  const all = new Set(key ? paths.map((path) => resolve(path)) : []);
  const isCopy = (path: string): boolean => all.has(key?.reveal(pseudonymOf(path) ?? "") ?? "");
  return paths.filter((path) => !isCopy(path) && !(/\.mp4$/i.test(path) && endsAsReel(path)));
}

/** Videos, manifests, and folders of numbered images, at any depth. Images beside videos are thumbnails. */
async function candidatesIn(folder: string, signal: AbortSignal | undefined): Promise<string[]> {
  const files = (await walk(folder, signal)).filter(({ isFolder }) => !isFolder);
  const videos = files.filter(({ name }) => isVideo(name)).map(({ path }) => path);
  const frameFolders = new Set(files.flatMap(({ name, path }) => (parseFrameName(name) ? dirname(path) : [])));
  for (const path of videos) frameFolders.delete(dirname(path));
  const manifests = files.flatMap(({ name, path }) => (isManifest(name) ? path : []));
  const found = await withoutDerived([...videos, ...frameFolders, ...manifests]);
  if (found.length > 0) return found.sort(byNaturalOrder);
  throw badData({ file: folder }, "It holds no video, manifest or numbered frames.", "Check the path.");
}

/** The files that a manifest joins, or else the one recording that it is about. Whatever is wrong is said on opening it. */
async function meaningOf(manifest: string): Promise<{ files?: string[]; subject?: string }> {
  const ifSound = <T>(work: Promise<T>): Promise<T | undefined> =>
    work.catch((error: unknown) => void inputFault(error));
  const files = (await ifSound(readManifest(manifest)))?.files?.map(({ path }) => path);
  return files ? { files } : { subject: await ifSound(findSubject(manifest)) };
}

function commonFolder(paths: readonly string[]): string {
  let folder = dirname(resolve(paths[0]!));
  for (const path of paths) while (!resolve(path).startsWith(join(folder, sep))) folder = dirname(folder);
  return folder;
}

const SAYS_NOTHING = /^(video|recording|capture|movie|output|frames|images)$/i;

function nameOf(path: string): string {
  const stem = withoutExtension(basename(path));
  return SAYS_NOTHING.test(stem) ? join(basename(dirname(path)), stem) : stem;
}

/** Recorders give the same name to a file in each case's folder. */
function named(paths: readonly string[]): NamedRecording[] {
  const recordings = paths.map((path) => ({ name: nameOf(resolve(path)), path }));
  const clashing = (): NamedRecording[] =>
    [...groupBy(recordings, ({ name }) => name.normalize().toLowerCase()).values()]
      .filter(({ length }) => length > 1)
      .flat();
  const within = (path: string, folder: string): string => pathWithin(folder, resolve(path));
  const root = clashing().length > 0 ? commonFolder(paths) : "";
  for (const recording of clashing()) recording.name = withoutExtension(within(recording.path, root));
  for (const recording of clashing()) recording.name = within(recording.path, root);
  const [first, second] = clashing();
  if (!first) return recordings;
  throw invalidArgument(
    `The names of ${first.path} and ${second!.path} differ only in letter case or accents. Rename one.`,
  );
}

/**
 * The recordings that these paths are or hold: videos, manifests and folders of frames, at any depth. An operation of
 * several files is its manifest, and those files are not listed beside it. Nor are the reels and copies that Surgkit
 * made of them, unless one is given alone. No video is decoded.
 */
export async function findRecordings(paths: readonly string[], options: TaskOptions = {}): Promise<NamedRecording[]> {
  if (paths.length === 0) throw invalidArgument("Give at least one recording, or a folder of them.");
  const [found, joined] = [new Map<string, string>(), new Set<string>()];
  const folders = new Map<string, Promise<string>>();
  for (const given of paths.length > 1 ? await withoutDerived(paths) : paths) {
    const status = await stat(given).catch((error: unknown) => {
      throw fileError(error, "read", given);
    });
    for (const candidate of status.isDirectory() ? await candidatesIn(given, options.signal) : [given]) {
      options.signal?.throwIfAborted();
      const isJson = /\.json$/i.test(candidate);
      const { files = [], subject: path = candidate } = isJson ? await meaningOf(candidate) : {};
      for (const file of files) joined.add(await real(file));
      // A link is kept beside its target, since each may have a manifest of its own.
      const folder = dirname(resolve(path));
      const place = join(await getOrInsert(folders, folder, () => real(folder)), basename(resolve(path)));
      if (!found.has(place)) found.set(place, path);
    }
  }
  const alone: string[] = [];
  for (const path of found.values()) if (joined.size === 0 || !joined.has(await real(path))) alone.push(path);
  return named(alone);
}
