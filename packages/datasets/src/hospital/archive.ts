// What a folder of a hospital's recordings holds.
import { access, constants, realpath } from "node:fs/promises";
import { relative, sep } from "node:path";
import { badData } from "@surgkit/base/internal";
import { openVideoFile, parseManifest, readHeader, readManifestText, type Manifest } from "@surgkit/video/internal";
import { list, VIDEO_EXTENSION, type Entry } from "../loaders/layout.js";
import { restricted } from "../loaders/loader.js";

export const MANIFEST_ENDING = ".surgkit.json";
/** Of the copy that a report's page plays. It is no operation's recording, so labels and indexing pass over it. */
export const PREVIEW_ENDING = ".surgkit-preview.mp4";
const RECORDER_EXTENSION = /\.(m2?ts|ts|vob|mxf|flv|dv|m2v|asf|ogv|h26[45]|dcm)$/i;
const MAX_ENTRIES = 1e6;

export const HOSPITAL_LOADERS = ["folder", "table", "anvil", "boris", "elan", "label-studio", "timelines"];

export const OWN_DATA = restricted(
  "private",
  "Your own data, under the consent and approvals that it was collected with.",
  "The institution that recorded and labelled it.",
);

/** The prefix of operations, patients and surgeons, unless a mapping gives another. */
export const DEFAULT_SITE = "hospital";

export const isVideo = (name: string): boolean =>
  (VIDEO_EXTENSION.test(name) || RECORDER_EXTENSION.test(name)) && !name.endsWith(PREVIEW_ENDING);
export const isManifest = (name: string): boolean => name.toLowerCase().endsWith(MANIFEST_ENDING);
export const withoutExtension = (name: string): string =>
  name
    .replace(/\.surgkit\.json$/i, "")
    .replace(VIDEO_EXTENSION, "")
    .replace(RECORDER_EXTENSION, "");

export const pathWithin = (folder: string, path: string): string => relative(folder, path).replaceAll(sep, "/");

export const isLocked = (folder: string): Promise<boolean> =>
  access(folder, constants.R_OK | constants.X_OK).then(
    () => false,
    () => true,
  );

/**
 * Every file and folder below `root`. A folder that links lead to twice is entered once. `skipLocked` passes over the
 * folders that belong to other people. With `limit`, it gives the nearest entries of a tree that is too large, and calls
 * `onReached`.
 */
export async function walk(
  root: string,
  signal: AbortSignal | undefined,
  { skipLocked = false, limit }: { skipLocked?: boolean; limit?: { folders: number; onReached(): void } } = {},
): Promise<Entry[]> {
  const entries: Entry[] = [];
  const entered = new Set<string>();
  const folders = [root];
  for (const folder of folders) {
    signal?.throwIfAborted();
    if (limit && (entered.size >= limit.folders || entries.length > MAX_ENTRIES)) {
      limit.onReached();
      break;
    }
    if (skipLocked && folder !== root && (await isLocked(folder))) continue;
    const real = await realpath(folder);
    if (entered.has(real)) continue;
    entered.add(real);
    for (const entry of await list(folder)) {
      entries.push(entry);
      if (entry.isFolder) folders.push(entry.path);
    }
    if (entries.length > MAX_ENTRIES && !limit)
      throw badData({ file: root }, "It holds over a million files.", "Give a folder within it.");
  }
  return entries;
}

export const readManifest = async (path: string): Promise<Manifest> =>
  parseManifest(path, await readManifestText(path));

type FileListManifest = Manifest & Required<Pick<Manifest, "files">>;

/** The manifests among `entries` that list their files. */
export async function readFileLists(entries: readonly Entry[]): Promise<FileListManifest[]> {
  const found: FileListManifest[] = [];
  for (const { path } of entries.filter(({ name, isFolder }) => !isFolder && isManifest(name))) {
    const manifest = await readManifest(path);
    if (manifest.files) found.push({ ...manifest, files: manifest.files });
  }
  return found;
}

export const filesListedIn = (manifests: readonly FileListManifest[]): Set<string> =>
  new Set(manifests.flatMap(({ files }) => files.map(({ path }) => path)));

/** The length that a recording gives this file, which takes reading it through. */
export const exactDuration = async (path: string, signal: AbortSignal | undefined): Promise<number> =>
  (await openVideoFile(path, { signal })).duration;

export interface Header {
  duration: number;
  created?: string;
}

/** What a file's header says, which is quick to read. */
export async function probe(path: string, signal: AbortSignal | undefined): Promise<Header> {
  const { statedDuration, created } = await readHeader(path, signal);
  return { duration: statedDuration ?? (await exactDuration(path, signal)), created };
}
