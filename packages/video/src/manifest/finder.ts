import { existsSync, realpathSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, dirname, join, parse, resolve } from "node:path";
import { append, messageOf } from "@surgkit/base/internal";
import { throwFileError, unsupported } from "../errors.js";
import {
  MANIFEST_SUFFIX,
  readManifest,
  readManifestText,
  withoutEach,
  type Manifest,
  type SourcePath,
} from "./manifest.js";

/** A manifest that applies to a file. */
export interface ManifestMatch {
  manifest: Manifest;
  /** The file's rank in the manifest's list, or 0 if there is no list. */
  rank: number;
}

/** A manifest in some folder, whichever recording it is about. */
type ManifestFile = { path: string; text: string } & (ParsedManifest | { error: unknown });

/** `listed` holds the manifest's files in a form for comparing. */
interface ParsedManifest {
  manifest: Manifest;
  listed: string[];
}

/** Files that lie beside a recording under its name, without being recordings. */
const COMPANION = /\.(json|txt|csv|tsv|xlsx?|xml|srt|vtt|html?|pdf|md|log|png|jpe?g|thm|wav|bak)$/i;

// Names are compared as macOS and Windows do, so that a manifest keeps applying after a copy to Linux.
export const foldName = (name: string): string => name.normalize().toLowerCase();

const subjectOf = (manifestPath: string): string => foldName(basename(manifestPath).replace(MANIFEST_SUFFIX, ""));

function isNamedAfter(manifestPath: string, name: string, isFolder: boolean): boolean {
  const subject = subjectOf(manifestPath);
  return subject === foldName(name) || (!isFolder && subject === foldName(parse(name).name));
}

/** The path with links resolved, or as it is where nothing exists. The thread pool would take several times as long. */
export function canonical(path: string): Promise<string> {
  try {
    return Promise.resolve(realpathSync.native(path));
  } catch {
    return Promise.resolve(resolve(path));
  }
}

/** The same, except that a link at its end is kept, since manifests apply from beside a link too. */
export async function inRealFolder(path: string): Promise<string> {
  return join(await canonical(dirname(resolve(path))), basename(resolve(path)));
}

async function listFolder(folder: string, pattern = /^/): Promise<string[]> {
  const names = await readdir(folder).catch(throwFileError("read", folder));
  // macOS writes a binary "._" twin for each file that it copies to a USB drive.
  return names.filter((name) => pattern.test(name) && !name.startsWith("._")).sort();
}

/** The recording that a manifest without a list of files is named after. */
export async function findSubject(manifestPath: string): Promise<string> {
  const folder = dirname(manifestPath);
  const [subject, rival] = (await listFolder(folder)).filter(
    (name) => !COMPANION.test(name) && isNamedAfter(manifestPath, name, false),
  );
  if (subject !== undefined && rival === undefined) return join(folder, subject);
  const found =
    subject === undefined ? "no recording beside it has its name" : `both ${subject} and ${rival!} have its name`;
  throw unsupported(manifestPath, `it lists no files, and ${found}. Name the recording under "files".`);
}

async function readCandidate(path: string): Promise<ManifestFile> {
  let text = "";
  try {
    text = await readManifestText(path);
    const manifest = await readManifest(path, text);
    const listed = await Promise.all((manifest.files ?? []).map((file) => canonical(file.path).then(foldName)));
    return { path, text, manifest, listed };
  } catch (error) {
    return { path, text, error };
  }
}

/** Reads a folder's manifests once, and then tells at once which of them may concern a file, by its name and its real path. */
export async function surveyManifests(folder: string): Promise<(name: string, target: string) => string[]> {
  const [concerning, broken] = [new Map<string, string[]>(), [] as string[]];
  for (const name of await listFolder(folder, MANIFEST_SUFFIX)) {
    const found = await readCandidate(join(folder, name));
    if ("error" in found) broken.push(found.path);
    else for (const key of [subjectOf(name), ...found.listed]) append(concerning, key, found.path);
  }
  return (name, target) => [
    ...broken,
    ...[name, parse(name).name, target].flatMap((key) => concerning.get(foldName(key)) ?? []),
  ];
}

/** Finds the manifests that apply to a file, however it was reached. It reads each folder once. */
export class ManifestFinder {
  readonly notices = new Set<string>();
  readonly #folders = new Map<string, string[]>();
  readonly #manifests = new Map<string, ManifestFile>();
  readonly #matched = new Set<string>();

  constructor(private readonly signal?: AbortSignal) {}

  /** Those beside `path`, or beside what it links to, that are named after it or that list it. */
  async matchesFor(place: SourcePath, isFolder: boolean): Promise<ManifestMatch[]> {
    const names = await namesOf(place);
    const paths: string[] = [];
    for (const folder of new Set(names.map(dirname))) {
      const known = this.#folders.get(folder) ?? (await listFolder(folder, MANIFEST_SUFFIX));
      this.#folders.set(folder, known);
      paths.push(...known.map((name) => join(folder, name)));
    }
    return this.matchesAmong(paths, place, isFolder);
  }

  /** Those of these manifests, wherever they lie, that are about `place`. */
  async matchesAmong(manifests: Iterable<string>, place: SourcePath, isFolder: boolean): Promise<ManifestMatch[]> {
    const names = await namesOf(place);
    const matches: ManifestMatch[] = [];
    for (const path of manifests) {
      const candidate = await this.#read(path);
      const isOwn = names.some(
        (name) => dirname(name) === dirname(path) && isNamedAfter(path, basename(name), isFolder),
      );
      if ("manifest" in candidate) matches.push(...matchesIn(candidate, { ...place, path: names.at(-1)! }, isOwn));
      else if (isOwn || names.some((name) => foldName(candidate.text).includes(foldName(basename(name)))))
        throw candidate.error;
      else this.notices.add(`A manifest nearby was not applied. ${messageOf(candidate.error)}`);
    }
    for (const { manifest } of matches) this.#matched.add(manifest.path);
    return matches;
  }

  /** Takes over what `other` has read of manifests that matched nothing. A folder may hold thousands. */
  reuseUnmatched(other: ManifestFinder): void {
    for (const [path, candidate] of other.#manifests)
      if ("manifest" in candidate && !other.#matched.has(candidate.manifest.path)) this.#manifests.set(path, candidate);
  }

  /** Puts each manifest that another has copied from in the place of those copies, where it can still be used. */
  async withSources(matches: readonly ManifestMatch[], place: SourcePath, isFolder: boolean): Promise<ManifestMatch[]> {
    const [waiting, done] = [[...matches], new Map<string, ManifestMatch>()];
    for (const { manifest, rank } of waiting) {
      const key = `${rank} ${await canonical(manifest.path)}`;
      if (done.has(key)) continue;
      let own = manifest;
      for (const { source, exclude, masks, crop } of manifest.copied) {
        const found = existsSync(source) ? await this.matchesAmong([await inRealFolder(source)], place, isFolder) : [];
        if (found.length === 0 || !found.every(canBePlaced)) continue;
        waiting.push(...found);
        const [kept] = withoutEach(own.crop ? [own.crop] : [], crop ? [crop] : []);
        own = { ...own, exclude: withoutEach(own.exclude, exclude), masks: withoutEach(own.masks, masks), crop: kept };
      }
      done.set(key, { manifest: own, rank });
    }
    return [...done.values()];
  }

  async #read(path: string): Promise<ManifestFile> {
    this.signal?.throwIfAborted();
    if (!this.#manifests.has(path)) this.#manifests.set(path, await readCandidate(path));
    return this.#manifests.get(path)!;
  }
}

/** The link, if it is one, and then its target. */
const namesOf = async ({ path }: SourcePath): Promise<string[]> => [
  ...new Set([await inRealFolder(path), await canonical(path)]),
];

const canBePlaced = ({ manifest: { files = [], local }, rank }: ManifestMatch): boolean =>
  !local && files.slice(0, rank).every(({ path }) => existsSync(path));

/** Whether two prefixes can pick the same file. */
function overlap(a = "", b = ""): boolean {
  return foldName(a).startsWith(foldName(b)) || foldName(b).startsWith(foldName(a));
}

function matchesIn(
  { manifest, listed }: ParsedManifest,
  { path: target, prefix }: SourcePath,
  isOwn: boolean,
): ManifestMatch[] {
  if (!manifest.files) return isOwn ? [{ manifest, rank: 0 }] : [];
  const wanted = foldName(target);
  const matches = listed.flatMap((path, rank) => (path === wanted ? { manifest, rank } : []));
  if (matches.length > 0 || !isOwn) return matches.filter(({ rank }) => overlap(manifest.files![rank]!.prefix, prefix));
  throw unsupported(
    manifest.path,
    `it is named after ${target}, but does not list it. Add that under "files", or rename the manifest.`,
  );
}
