// Every path that a request or a user's file names passes through here before it is read.
import { existsSync, realpathSync, statSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { isPastClockTick } from "@surgkit/base/internal";
import { listSources } from "@surgkit/video";
import { ApiError } from "../api-error.js";
import { signatureOf } from "../signature.js";

export const MANIFEST = /\.surgkit\.json$/i;

const outside = (what: string): ApiError =>
  new ApiError(
    403,
    "OUTSIDE_FOLDER",
    `${what} outside the served folder. Move it in, or serve a folder that holds both.`,
  );

export class Folder {
  /** By path, the signature of each folder of frames that had no stray link. */
  readonly #checkedFolders = new Map<string, string>();

  /** `root` is a real path. */
  constructor(readonly root: string) {}

  /** By its spelling alone. */
  holds(path: string): boolean {
    const steps = relative(this.root, path);
    return steps.split(sep)[0] !== ".." && !isAbsolute(steps);
  }

  /** False for a link that leads outside, or nowhere. */
  leadsInside(path: string): boolean {
    return existsSync(path) && this.holds(realpathSync.native(path));
  }

  /** As the API names it, or null for what lies outside. */
  nameOf(path: string): string | null {
    return this.holds(path) ? relative(this.root, path) : null;
  }

  /** Names the folder's files in a message as the API does. */
  shorten(message: string): string {
    return this.root === sep ? message : message.replaceAll(this.root + sep, "");
  }

  /** What lies outside is refused alike whether it exists or not. The path that is returned may still be a link. */
  locate(name: string): string {
    const path = resolve(this.root, name);
    if (!this.holds(path)) throw outside(`${name} is`);
    const real = existsSync(path) ? realpathSync.native(path) : undefined;
    if (!real)
      throw new ApiError(404, "FILE_NOT_FOUND", `There is no ${name} in the served folder. It may have been moved.`);
    if (!this.holds(real)) throw outside(`${name} leads`);
    return path;
  }

  /** Refuses a folder in which a link leads outside, or nowhere. Returns the paths of its entries that match. */
  async checkLinks(folder: string, pattern = /^/): Promise<string[]> {
    const entries = existsSync(folder) ? await readdir(folder, { withFileTypes: true }) : [];
    const matching = entries.filter(({ name }) => pattern.test(name));
    for (const entry of matching)
      if (entry.isSymbolicLink()) this.locate(relative(this.root, join(folder, entry.name)));
    return matching.map(({ name }) => join(folder, name));
  }

  /** A recording, with every file that decides what it shows. All of them lie within the folder. */
  async locateRecording(name: string): Promise<{ path: string; sources: string[]; manifests: string[] }> {
    const path = this.locate(name);
    const [listed, sources, manifests]: [string[], string[], string[]] = [await listSources(path), [], [path]];
    for (const source of listed) {
      const own = this.nameOf(source);
      if (own === null) throw outside(`The footage of ${name} is`);
      const real = realpathSync.native(this.locate(own));
      if (real === this.root) throw outside(`The manifest of ${name} would be`);
      if (statSync(real).isDirectory()) await this.#checkFrames(real);
      sources.push(real);
    }
    for (const folder of new Set([...listed, ...sources].map((source) => dirname(source)))) {
      manifests.push(...(await this.checkLinks(folder, MANIFEST)));
    }
    return { path, sources, manifests };
  }

  /** A watched folder is checked several times a second, and may hold a million files. */
  async #checkFrames(folder: string): Promise<void> {
    const signature = signatureOf([folder]);
    if (this.#checkedFolders.get(folder) === signature) return;
    const isSettled = isPastClockTick((await stat(folder)).ctimeMs);
    const entries = await readdir(folder, { withFileTypes: true });
    // What a link leads to can change while the folder does not.
    if (entries.some((entry) => entry.isSymbolicLink())) await this.checkLinks(folder);
    else if (isSettled) this.#checkedFolders.set(folder, signature);
  }
}
