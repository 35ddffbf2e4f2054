import { basename, dirname, join, resolve } from "node:path";
import { append, distinct, getOrInsert, groupBy, some } from "@surgkit/base/internal";
import { IMAGE_EXTENSION } from "@surgkit/video/internal";
import type { Entry } from "../../loaders/layout.js";
import type { Footage } from "../../records/record.js";
import type { Row } from "../../tables/row.js";
import { filesListedIn, isVideo, pathWithin, readFileLists, walk, withoutExtension } from "../archive.js";
import { IMPORT_RECORD_NAME, readImportRecords, type ImportRecord } from "../import/import-record.js";
import { plainId } from "../values.js";

/** One video, frame folder or manifest that rows can name. */
export interface IndexedRecording {
  name: string;
  footage: Footage;
  files: { path: string; gap: number }[];
  imported?: ImportRecord;
}

/** A recording, and which of its files was named, if one was. */
interface RecordingMatch {
  recording: IndexedRecording;
  fileIndex?: number;
}

/** A path by each of its endings, such as `a/b.mp4` and `b.mp4`. */
const endings = (path: string): string[] => path.split("/").map((_, i, parts) => parts.slice(i).join("/"));

/** Finds recordings by what people call them: a path, a file's name with or without its extension, or an operation. */
export class RecordingIndex {
  readonly #operations = new Map<string, RecordingMatch[]>();
  readonly #files = new Map<string, RecordingMatch[]>();
  readonly #videoFolders = new Set<string>();
  readonly #found = new Map<string, RecordingMatch>();
  readonly #all: IndexedRecording[] = [];

  private constructor(private readonly root: string) {}

  static async open(root: string, fps: number | undefined, signal: AbortSignal | undefined): Promise<RecordingIndex> {
    const entries = await walk(root, signal);
    const records = entries
      .filter(({ name }) => name === IMPORT_RECORD_NAME)
      .map(({ path }) => readImportRecords(dirname(path)));
    const imported = new Map((await Promise.all(records)).flat().map((entry) => [entry.manifest, entry]));
    const recordings = new RecordingIndex(root);
    const manifests = await readFileLists(entries);
    for (const { path, files } of manifests) {
      const recording = recordings.#add({ path, kind: "video" }, files, imported.get(path));
      for (const key of recordings.#keysOf(path)) append(recordings.#operations, key, { recording });
    }
    recordings.#addUnlisted(entries, filesListedIn(manifests), fps);
    recordings.#disambiguateNames();
    return recordings;
  }

  /** Those that no row has named. */
  get unused(): IndexedRecording[] {
    const used = new Set([...this.#found.values()].map(({ recording }) => recording));
    return this.#all.filter((recording) => !used.has(recording) && recording.footage.kind === "video");
  }

  /** A recording that is absent is given the path that it would have, so that its labels still load. */
  find(row: Row, column: string): RecordingMatch {
    const text = row.text(column);
    return getOrInsert(this.#found, text, () =>
      this.#search(row, column, text.replaceAll("\\", "/").replace(/^\.\//, "")),
    );
  }

  /** Which of a recording's files a cell names. */
  fileIndexIn({ name, files }: IndexedRecording, row: Row, column: string): number {
    const key = plainId(row.text(column));
    const fileIndices = files.flatMap(({ path }, fileIndex) => (this.#keysOf(path).includes(key) ? fileIndex : []));
    if (fileIndices.length === 1) return fileIndices[0]!;
    const names = some(files.map(({ path }) => basename(path)));
    throw row.error(
      column,
      `is not one file of ${name}, which has ${names}`,
      'Correct it, or join the files with "surgkit data import".',
    );
  }

  #search(row: Row, column: string, text: string): RecordingMatch {
    const key = plainId(text);
    // A table that was made on another machine may give whole paths.
    const keys = /^(\/|[a-z]:\/)/i.test(text) ? endings(text).map(plainId) : [key];
    const [match, another] = this.#operations.get(key) ?? keys.map((own) => this.#files.get(own)).find(Boolean) ?? [];
    if (match && !another) return match;
    if (match && another) {
      const [first, second] = [match, another].map(({ recording, fileIndex }) => {
        const { path } = fileIndex === undefined ? recording.footage : recording.files[fileIndex]!;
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
    return distinct(names.flatMap((name) => [name, withoutExtension(name)]).map(plainId));
  }

  #add(footage: Footage, files: IndexedRecording["files"], imported?: ImportRecord): IndexedRecording {
    const recording = { name: withoutExtension(basename(footage.path)), footage, files, imported };
    this.#all.push(recording);
    for (const [fileIndex, { path }] of files.entries()) {
      for (const key of this.#keysOf(path)) append(this.#files, key, { recording, fileIndex });
    }
    return recording;
  }

  #addUnlisted(entries: readonly Entry[], listed: ReadonlySet<string>, fps: number | undefined): void {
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
    for (const footage of footages) if (!listed.has(footage.path)) this.#add(footage, [{ path: footage.path, gap: 0 }]);
  }

  /** Recorders give the same name to a file in each case's folder. */
  #disambiguateNames(): void {
    const sameNamed = groupBy(this.#all, ({ name }) => plainId(name));
    for (const recording of [...sameNamed.values()].filter(({ length }) => length > 1).flat()) {
      recording.name = withoutExtension(pathWithin(this.root, recording.footage.path));
    }
  }
}
