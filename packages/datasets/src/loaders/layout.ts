import { readdir, stat } from "node:fs/promises";
import { basename, dirname, join, parse } from "node:path";
import { badData, byCodeUnit, fileError } from "@surgkit/base/internal";

/** Archives often unpack into a folder of their own name, and sometimes twice. */
const MAX_DEPTH = 5;
const CLUTTER = /^(\..*|__MACOSX|node_modules|lost\+found|thumbs\.db|desktop\.ini)$/i;

export const VIDEO_EXTENSION = /\.(mp4|avi|mov|mkv|webm|mpe?g|m4v|wmv)$/i;

/** Matches the name of a video whose stem matches `stem`. */
export const videoNamed = (stem: string): RegExp => new RegExp(`^${stem}${VIDEO_EXTENSION.source}`, "i");

export interface Entry {
  name: string;
  path: string;
  isFolder: boolean;
}

export const isFolder = (path: string): Promise<boolean> =>
  stat(path).then(
    (stats) => stats.isDirectory(),
    () => false,
  );

/** What a folder holds, by name, less what file managers leave. Nothing, if there is no such folder. */
export async function list(folder: string): Promise<Entry[]> {
  if (!(await isFolder(folder))) return [];
  const found = await readdir(folder, { withFileTypes: true }).catch((error: unknown) => {
    throw fileError(error, "read", folder);
  });
  const entries: Entry[] = [];
  for (const entry of found.filter(({ name }) => !CLUTTER.test(name))) {
    const path = join(folder, entry.name);
    entries.push({
      name: entry.name,
      path,
      isFolder: entry.isSymbolicLink() ? await isFolder(path) : entry.isDirectory(),
    });
  }
  return entries.sort((a, b) => byCodeUnit(a.name, b.name));
}

/** Finds a dataset's files by their names, wherever a copy keeps them. */
export class Layout {
  readonly #levels: Entry[][] = [];

  /** `root` is the folder to search. `given` is what the user named: that folder, or one file in it. */
  constructor(
    readonly root: string,
    private readonly given = root,
  ) {}

  static async of(path: string): Promise<Layout> {
    return new Layout((await isFolder(path)) ? path : dirname(path), path);
  }

  async #level(depth: number): Promise<Entry[]> {
    const known = this.#levels[depth];
    if (known) return known;
    const above = depth === 0 ? [{ path: this.root, isFolder: true }] : await this.#level(depth - 1);
    const listings: Entry[][] = [];
    for (const entry of above) if (entry.isFolder) listings.push(await list(entry.path));
    return (this.#levels[depth] = listings.flat());
  }

  /** The paths whose last name matches, at the shallowest depth that has any. A matching file that was named stands alone. */
  async find(name: RegExp): Promise<string[]> {
    if (this.given !== this.root && name.test(basename(this.given))) return [this.given];
    for (let depth = 0; depth <= MAX_DEPTH; depth++) {
      const found = (await this.#level(depth)).filter((entry) => name.test(entry.name));
      if (found.length > 0) return found.map(({ path }) => path);
    }
    return [];
  }

  /** The matches at every depth, shallowest first. */
  async everywhere(name: Pick<RegExp, "test">): Promise<Entry[]> {
    const levels: Entry[][] = [];
    for (let depth = 0; depth <= MAX_DEPTH; depth++) levels.push(await this.#level(depth));
    return levels.flat().filter((entry) => name.test(entry.name));
  }

  /** Every video by its name without the extension. Of two with one name, the shallower is taken. */
  async videosByStem(): Promise<Map<string, string>> {
    const videos = await this.everywhere(VIDEO_EXTENSION);
    return new Map(videos.reverse().map(({ name, path }) => [parse(name).name, path]));
  }

  async one(name: RegExp): Promise<string | undefined> {
    const [path, another] = await this.find(name);
    if (another !== undefined) throw this.#twice(path!, another);
    return path;
  }

  /** The matches by the number in the first group of `name`, ascending. */
  async numbered(name: RegExp): Promise<Map<number, string>> {
    const found = new Map<number, string>();
    for (const path of await this.find(name)) {
      const number = Number(name.exec(basename(path))![1]);
      if (found.has(number)) throw this.#twice(found.get(number)!, path);
      found.set(number, path);
    }
    return new Map([...found].sort(([a], [b]) => a - b));
  }

  /** The error for a folder that lacks `example`, such as `labels/VID01.json`. */
  lacks(example: string): Error {
    return badData({ file: this.given }, `It holds nothing like ${example}.`, "Check the path and the dataset's name.");
  }

  #twice(path: string, another: string): Error {
    const problem = `It holds both ${path} and ${another}.`;
    return badData({ file: this.given }, problem, "Give the folder of one copy of the dataset.");
  }
}
