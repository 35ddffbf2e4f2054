import { basename, dirname, join, resolve } from "node:path";
import { append, some } from "@surgkit/base/internal";
import type { Entry } from "../../loaders/layout.js";
import type { Footage } from "../../records/record.js";
import type { Row } from "../../tables/row.js";
import { isVideo, listings, pathWithin, walk, withoutExtension, type Listing } from "../archive.js";
import { isRegister, readRegister, type Registered } from "../import/register.js";
import { plainId } from "../values.js";
import { IMAGE_EXTENSION } from "@surgkit/video/internal";

/** One video, frame folder or manifest that rows can name. */
export interface Shelved {
  name: string;
  footage: Footage;
  files: { path: string; gap: number }[];
  registered?: Registered;
}

/** A recording, and which of its files was named, if one was. */
export interface Reference {
  recording: Shelved;
  rank?: number;
}

/** A path by each of its endings, such as `a/b.mp4` and `b.mp4`. */
const endings = (path: string): string[] => path.split("/").map((_, i, parts) => parts.slice(i).join("/"));

/** Finds recordings by what people call them: a path, a file's name with or without its extension, or an operation. */
export class Library {
  readonly #operations = new Map<string, Reference[]>();
  readonly #files = new Map<string, Reference[]>();
  readonly #videoFolders = new Set<string>();
  readonly #found = new Map<string, Reference>();
  readonly #all: Shelved[] = [];

  private constructor(private readonly root: string) {}

  static async open(root: string, fps: number | undefined, signal: AbortSignal | undefined): Promise<Library> {
    const entries = await walk(root, signal);
    const registers = entries.filter(({ name }) => isRegister(name)).map(({ path }) => readRegister(dirname(path)));
    const registered = new Map((await Promise.all(registers)).flat().map((entry) => [entry.manifest, entry]));
    const library = new Library(root);
    const manifests = await listings(entries);
    for (const manifest of manifests) library.#addManifest(manifest, registered.get(manifest.path));
    const listed = new Set(manifests.flatMap(({ files }) => files.map(({ path }) => path)));
    library.#addLoose(entries, listed, fps);
    library.#tellApart();
    return library;
  }

  /** Those that no row has named. */
  get unused(): Shelved[] {
    const used = new Set([...this.#found.values()].map(({ recording }) => recording));
    return this.#all.filter((recording) => !used.has(recording) && recording.footage.kind === "video");
  }

  /** A recording that is absent is given a place, so that its labels still load. */
  find(row: Row, column: string): Reference {
    const text = row.text(column);
    let found = this.#found.get(text);
    if (!found)
      this.#found.set(text, (found = this.#search(row, column, text.replaceAll("\\", "/").replace(/^\.\//, ""))));
    return found;
  }

  /** Which of a recording's files a cell names. */
  rankIn({ name, files }: Shelved, row: Row, column: string): number {
    const key = plainId(row.text(column));
    const ranks = files.flatMap(({ path }, rank) => (this.#keysOf(path).includes(key) ? rank : []));
    if (ranks.length === 1) return ranks[0]!;
    const names = some(files.map(({ path }) => basename(path)));
    throw row.error(
      column,
      `is not one file of ${name}, which has ${names}`,
      'Correct it, or join the files with "surgkit data import".',
    );
  }

  #search(row: Row, column: string, text: string): Reference {
    const key = plainId(text);
    // A table that was made on another machine may give whole paths.
    const keys = /^(\/|[a-z]:\/)/i.test(text) ? endings(text).map(plainId) : [key];
    const [match, rival] = this.#operations.get(key) ?? keys.map((own) => this.#files.get(own)).find(Boolean) ?? [];
    if (match && !rival) return match;
    if (match && rival) {
      const [first, second] = [match, rival].map(({ recording, rank }) => {
        const { path } = rank === undefined ? recording.footage : recording.files[rank]!;
        return `${pathWithin(this.root, path)}${path === recording.footage.path ? "" : ` of ${recording.name}`}`;
      });
      throw row.error(column, `could be ${first!} or ${second!}`, "Write its path, or remove one of those.");
    }
    if (this.#videoFolders.has(key)) {
      throw row.error(column, "is a folder of videos", 'Join them into one operation with "surgkit data import".');
    }
    const path = resolve(this.root, text);
    const absent = {
      recording: { name: withoutExtension(text), footage: { path, kind: "video" as const }, files: [{ path, gap: 0 }] },
    };
    for (const own of new Set([key, plainId(withoutExtension(text))]))
      if (!this.#files.has(own)) this.#files.set(own, [absent]);
    return absent;
  }

  #keysOf(path: string): string[] {
    const names = endings(join(basename(this.root), pathWithin(this.root, path)).replaceAll("\\", "/"));
    return [...new Set(names.flatMap((name) => [name, withoutExtension(name)]).map(plainId))];
  }

  #addManifest({ path, files }: Listing, registered: Registered | undefined): void {
    const recording: Shelved = {
      name: withoutExtension(basename(path)),
      footage: { path, kind: "video" },
      files,
      registered,
    };
    this.#all.push(recording);
    for (const key of this.#keysOf(path)) append(this.#operations, key, { recording });
    for (const [rank, file] of files.entries()) {
      for (const key of this.#keysOf(file.path)) append(this.#files, key, { recording, rank });
    }
  }

  #addLoose(entries: readonly Entry[], listed: ReadonlySet<string>, fps: number | undefined): void {
    const files = entries.filter(({ isFolder }) => !isFolder);
    const videos = files.filter(({ name }) => isVideo(name)).map(({ path }) => path);
    const videoFolders = new Set(videos.map((path) => dirname(path)));
    for (const folder of videoFolders) for (const key of this.#keysOf(folder)) this.#videoFolders.add(key);
    const imageFolders = new Set(
      files.filter(({ name }) => IMAGE_EXTENSION.test(name)).map(({ path }) => dirname(path)),
    );
    const footages = [
      ...videos.map((path): Footage => ({ path, kind: "video" })),
      ...[...imageFolders]
        .filter((path) => !videoFolders.has(path))
        .map((path): Footage => ({ path, kind: "frames", fps })),
    ];
    for (const footage of footages.filter(({ path }) => !listed.has(path))) {
      const { path } = footage;
      const recording = { name: withoutExtension(basename(path)), footage, files: [{ path, gap: 0 }] };
      this.#all.push(recording);
      for (const key of this.#keysOf(path)) append(this.#files, key, { recording, rank: 0 });
    }
  }

  /** Recorders give the same name to a file in each case's folder. */
  #tellApart(): void {
    const namesakes = new Map<string, Shelved[]>();
    for (const recording of this.#all) append(namesakes, plainId(recording.name), recording);
    for (const recording of [...namesakes.values()].filter(({ length }) => length > 1).flat()) {
      recording.name = withoutExtension(pathWithin(this.root, recording.footage.path));
    }
  }
}
