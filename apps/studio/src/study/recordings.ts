import { lstatSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { getOrInsert } from "@surgkit/base/internal";
import { findRecordings, type NamedRecording } from "@surgkit/study";
import { Folder, MANIFEST } from "../folder/folder.js";
import { listContents } from "../folder/listing.js";
import { Coalescer } from "../jobs/coalescer.js";
import { perStudio } from "../labels/per-studio.js";
import type { Config } from "../options.js";
import { signatureOf } from "../signature.js";
import { OWN_FOLDERS, placeOf } from "./places.js";

const RELIST_SHARE = 0.01;
const PREVIEW = /\.surgkit-preview\.mp4$/;

/** Two names that differ only in letter case cannot both be given, but must not keep the others from being listed. */
function withoutNamesakes(paths: readonly string[]): string[] {
  const first = new Map<string, string>();
  return paths.filter((path) => getOrInsert(first, path.normalize().toLowerCase(), () => path) === path);
}

class Operations {
  readonly #folder: Folder;
  /** Folders that hold only what the studio has made. */
  readonly #own: string[];
  #last: { key: string; operations: NamedRecording[]; time: number; took: number } | undefined;
  readonly #listings = new Coalescer<NamedRecording[]>();

  constructor(config: Config) {
    this.#folder = new Folder(config.folder);
    const holdsRecordings = new Folder(config.state).holds(config.folder);
    const own = holdsRecordings ? OWN_FOLDERS.map((name) => placeOf(config, name)) : [config.state];
    this.#own = own.map((path) => `${path}/`);
  }

  async list(maxAge: number): Promise<NamedRecording[]> {
    const last = this.#last;
    // A folder that is slow to list is listed less often.
    if (last && maxAge > 0 && performance.now() - last.time < maxAge + last.took / RELIST_SHARE) return last.operations;
    return this.#listings.next("", () => this.#list());
  }

  async #list(): Promise<NamedRecording[]> {
    const time = performance.now();
    const { recordings, notices } = await listContents(this.#folder);
    const listed = recordings.map((name) => join(this.#folder.root, name));
    const paths = listed.filter((path) => !PREVIEW.test(path) && !this.#own.some((own) => `${path}/`.startsWith(own)));
    const took = performance.now() - time;
    // A link that leads outside shows only in the notices.
    const key = `${[...paths, ...notices].join("\0")}\0${signatureOf(paths.filter((path) => MANIFEST.test(path)))}`;
    const operations = this.#last?.key === key ? this.#last.operations : await this.#name(paths);
    this.#last = { key, operations, time, took };
    return operations;
  }

  async #name(paths: readonly string[]): Promise<NamedRecording[]> {
    const sound: string[] = [];
    const checked = new Map<string, Promise<unknown>>();
    for (const path of withoutNamesakes(paths)) if (await this.#isSound(path, checked)) sound.push(path);
    const wanted = new Set(sound);
    return sound.length > 0 ? (await findRecordings(sound)).filter(({ path }) => wanted.has(path)) : [];
  }

  /** The listing has checked the links to videos, but not their manifests, or what a folder of frames leads to. */
  async #isSound(path: string, checked: Map<string, Promise<unknown>>): Promise<boolean> {
    try {
      const isFolder = statSync(path).isDirectory();
      if (isFolder || MANIFEST.test(path)) await this.#folder.locateRecording(this.#folder.nameOf(path)!);
      for (const beside of [dirname(path), dirname(lstatSync(path).isSymbolicLink() ? realpathSync(path) : path)])
        await getOrInsert(checked, beside, () => this.#folder.checkLinks(beside, MANIFEST));
      if (isFolder) await findRecordings([path]);
      return true;
    } catch {
      return false;
    }
  }
}

const operationsOf = perStudio((config) => new Operations(config));

/**
 * The folder's operations, under the names that their labels and predictions go by. All lie within it. While nothing has
 * changed it gives the same list, which must not be changed. A list that is under `maxAge` milliseconds old, or somewhat more of a large folder, may do.
 */
export function listOperations(config: Config, maxAge = 0): Promise<NamedRecording[]> {
  return operationsOf(config).list(maxAge);
}
