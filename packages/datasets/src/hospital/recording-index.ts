import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, parse, resolve } from "node:path";
import { append, badData, distinct, getOrInsert, groupBy, idKey, some } from "@surgkit/base/internal";
import { IMAGE_EXTENSION } from "@surgkit/video/internal";
import { list, type Entry } from "../loaders/layout.js";
import type { Footage, RecordingChoice } from "../records/record.js";
import { quoted } from "../tables/cells.js";
import type { Row } from "../tables/row.js";
import {
  filesListedIn,
  isLocked,
  isManifest,
  isVideo,
  pathWithin,
  readFileLists,
  walk,
  withoutExtension,
} from "./archive.js";
import { IMPORT_RECORD_NAME, readImportRecords, type ImportRecord } from "./import/import-record.js";
import { plainId } from "./values.js";

/** One video, frame folder or manifest that rows can name. */
export interface IndexedRecording {
  name: string;
  footage: Footage;
  files: { path: string; gap: number }[];
  imported?: ImportRecord;
}

/** A recording, and which of its files was named, if one was. */
export interface RecordingMatch {
  recording: IndexedRecording;
  fileIndex?: number;
}

/** What a file calls a recording, and how to say what is wrong with that. `problem` continues a sentence that quotes it. */
export interface Mention {
  text: string;
  error(problem: string, remedy: string): Error;
}

export const mentionIn = (row: Row, column: string): Mention => ({
  text: row.text(column),
  error: (problem, remedy) => row.error(column, problem, remedy),
});

/** Labels may lie in a home folder, whose whole tree would take minutes to list. */
const MAX_FOLDERS = 5000;

export const asPath = (text: string): string => text.replaceAll("\\", "/").replace(/^\.\//, "");
const isWholePath = (path: string): boolean => /^(\/|[a-z]:\/)/i.test(path);

/** Whether a name's words and numbers are a run of another's. A short number alone is in too many dates and counters. */
function isPartOf(key: string, whole: string): boolean {
  if (/^\d{1,2}$/.test(key)) return whole.match(/\d+/g)?.join() === key;
  return `-${whole}-`.includes(`-${key}-`);
}

/** The words of a file's name that say what it holds, and not whose it is. */
const ABOUT_LABELS =
  /(?<![a-z])(phase|step|instrument|tool|event|label|annotation|timeline|table|finding)s?(?![a-z])/gi;

/** For labels that have a folder to themselves: the files above that, and those of a folder such as `recordings` there. */
async function besides(root: string, search: (folder: string) => Promise<Entry[]>): Promise<Entry[]> {
  if (dirname(root) === root || (await isLocked(dirname(root)))) return [];
  const above = await list(dirname(root));
  const folders = above.filter(
    ({ name, isFolder }) => isFolder && /^(recordings?|videos?|ops|operations)$/i.test(name),
  );
  const entries = [above.filter(({ name, isFolder }) => !isFolder && !IMAGE_EXTENSION.test(name))];
  for (const { path } of folders) if (!(await isLocked(path))) entries.push(await search(path));
  return entries.flat();
}

/** As a search of their folder would give them, had it nothing else. */
function entriesOf({ paths }: RecordingChoice): Entry[] {
  const records = distinct(paths.filter(isManifest).map((path) => join(dirname(path), IMPORT_RECORD_NAME)));
  const files = paths.map((path) => (statSync(path).isDirectory() ? join(path, "0.png") : path));
  return [...files, ...records.filter(existsSync)].map((path) => ({ name: basename(path), path, isFolder: false }));
}

/** A path by each of its endings, such as `a/b.mp4` and `b.mp4`. */
const endings = (path: string): string[] => path.split("/").map((_, i, parts) => parts.slice(i).join("/"));

/**
 * Finds recordings by what people call them: a path, a file's name with or without its extension, an operation, or as
 * much of a name as leaves one recording.
 */
export class RecordingIndex {
  readonly #operations = new Map<string, RecordingMatch[]>();
  readonly #files = new Map<string, RecordingMatch[]>();
  /** With the videos that each holds. */
  readonly #videoFolders = new Map<string, string[]>();
  readonly #absent = new Map<string, RecordingMatch>();
  readonly #named = new Set<IndexedRecording>();
  /** The part of a name that each was taken for. */
  readonly #guesses = new Map<IndexedRecording, string>();
  /** Those that may only share a name with the labels' recording, with the names that were taken for them. */
  readonly #doubts = new Map<IndexedRecording, string[]>();
  readonly #notes: string[] = [];
  #isCutShort = false;
  readonly #found = new Map<string, RecordingMatch>();
  readonly #all: IndexedRecording[] = [];
  /** By the `idKey` of their names, and by each word of that. */
  readonly #byKey = new Map<string, IndexedRecording[]>();
  readonly #byWord = new Map<string, { recording: IndexedRecording; whole: string }[]>();

  private constructor(
    private readonly root: string,
    /** Where a recording that is absent would be. */
    private readonly home: string,
    /** The recordings are outside the labels' folder, and so may have nothing to do with them. */
    private readonly needsWholeNames: boolean,
    private readonly among?: RecordingChoice,
  ) {}

  /** `isStated` says that `root` was given as the folder of recordings, and so is searched whatever its size. */
  static async open(
    root: string,
    {
      fps,
      signal,
      isStated,
      among,
    }: { fps?: number; signal?: AbortSignal; isStated?: boolean; among?: RecordingChoice },
  ): Promise<RecordingIndex> {
    let isCutShort = false;
    const limit = isStated ? undefined : { folders: MAX_FOLDERS, onReached: () => (isCutShort = true) };
    const search = (folder: string): Promise<Entry[]> => walk(folder, signal, { skipLocked: true, limit });
    const own = among ? entriesOf(among) : await search(root);
    const isBare = !among && !own.some(({ name }) => isVideo(name) || isManifest(name) || IMAGE_EXTENSION.test(name));
    const entries = isBare ? await besides(root, search) : own;
    const records = entries
      .filter(({ name }) => name === IMPORT_RECORD_NAME)
      .map(({ path }) => readImportRecords(dirname(path)));
    const imported = new Map((await Promise.all(records)).flat().map((entry) => [entry.manifest, entry]));
    const recordings = new RecordingIndex(among?.folder ?? (isBare ? dirname(root) : root), root, isBare, among);
    recordings.#isCutShort = isCutShort;
    const manifests = await readFileLists(entries);
    for (const { path, files } of manifests) {
      const recording = recordings.#add({ path, kind: "video" }, files, imported.get(path));
      for (const key of recordings.#keysOf(path)) append(recordings.#operations, key, { recording });
    }
    recordings.#addUnlisted(entries, filesListedIn(manifests), fps);
    recordings.#disambiguateNames();
    recordings.#indexNames();
    return recordings;
  }

  /** The names that were completed, and the videos that nothing names, one of which a mistyped name may have meant. */
  warnings(unit: string): string[] {
    const unnamed = this.#all.filter((recording) => !this.#named.has(recording));
    const isUnrelated = this.needsWholeNames && unnamed.length === this.#all.length;
    const unused = (isUnrelated || this.among ? [] : unnamed)
      .filter(({ footage }) => footage.kind === "video")
      .map(({ name }) => name);
    const guesses = [...this.#guesses].map(([{ name }, text]) => `${quoted(text)} for ${name}`);
    return [
      ...this.#notes,
      this.#isCutShort &&
        this.#absent.size > 0 &&
        `${this.home} holds too much to search all of it for recordings. If they are there, move the labels nearer, or name their folder as "recordings" in a table's mapping.`,
      guesses.length > 0 && `These names fit one recording only, and are taken for it: ${some(guesses)}.`,
      unused.length > 0 && `No ${unit} names these recordings: ${some(unused)}.`,
    ].filter((text) => text !== false);
  }

  /** Takes all of a source's names at once, since part of a name cannot mean a recording that another names in full. */
  learn(mentions: Iterable<Mention>): void {
    const fresh = new Map<string, Mention>();
    for (const mention of mentions) if (!this.#found.has(mention.text)) getOrInsert(fresh, mention.text, () => mention);
    const whole = new Map([...fresh].map(([text, mention]) => [text, this.#search(mention)]));
    for (const [match, another] of whole.values()) if (match && !another) this.#named.add(match.recording);
    const fits = [...fresh.values()].map((mention) => {
      const matches = whole.get(mention.text)!;
      return { mention, ...(matches.length > 0 ? { matches, isGuess: false } : this.#searchLoosely(mention)) };
    });
    // Where most recordings are elsewhere, the few files that fit may be clips or figures that only share a name.
    const areStrays = 2 * fits.filter(({ matches }) => matches.length > 0).length < fits.length;
    for (const { mention, matches, isGuess } of fits) {
      const { text } = mention;
      // The length of a folder of frames is not known, so nothing would show a wrong guess.
      const [match, another] = matches.filter(
        ({ recording }) => !(areStrays && isGuess && recording.footage.kind === "frames"),
      );
      if (another && !areStrays) throw this.#ambiguity(mention, match!, another);
      if (another)
        this.#notes.push(`${this.#ambiguity(mention, match!, another).message} Until then, it has no recording.`);
      this.#found.set(text, match && !another ? match : this.#missing(asPath(text)));
      if (!match || another) continue;
      const { recording } = match;
      if (isGuess) this.#guess(mention, recording);
      if (isGuess || areStrays) append(this.#doubts, recording, text);
    }
    for (const text of fresh.keys()) this.#name(this.find(text));
  }

  /** What the labels call a recording's operation. Part of a name stays as it is, as it would with no recording there. */
  operationOf(recording: IndexedRecording): string {
    const text = recording.imported ? undefined : this.#guesses.get(recording);
    return text === undefined
      ? recording.name
      : withoutExtension(isWholePath(asPath(text)) ? basename(asPath(text)) : asPath(text));
  }

  /**
   * Gives up a recording that its labels outlast, if it was only a guess or one of a few strays. Returns the absent one
   * that its names now mean.
   */
  giveUp(recording: IndexedRecording): IndexedRecording | undefined {
    const texts = this.#doubts.get(recording);
    if (!texts) return undefined;
    const match = this.#missing(asPath(texts[0]!));
    // A name with its ending, or a path, is that of the file itself.
    if (recording.files.some(({ path }) => path === match.recording.footage.path)) return undefined;
    for (const text of texts) this.#found.set(text, match);
    this.#guesses.delete(recording);
    this.#notes.push(
      `The labels of ${quoted(texts[0]!)} run past the end of ${pathWithin(this.root, recording.footage.path)}, so that is not taken for their recording. If it is, check their times.`,
    );
    return match.recording;
  }

  /** The recording of a name that was learnt. One that is absent has the path that it would have, so that its labels load. */
  find(text: string): RecordingMatch {
    return this.#found.get(text)!;
  }

  /** Whether a path, or its end, is that of exactly one recording. */
  has(path: string): boolean {
    return (
      endings(path)
        .map((ending) => this.#files.get(plainId(ending)))
        .find(Boolean)?.length === 1
    );
  }

  /**
   * The recording of a file that names none inside it: the one in its own name, as `case1` is in `case1_phases.csv`. A
   * file that is only called something like `phases.csv` is of the folder's one recording.
   */
  namedAfter(file: string): IndexedRecording {
    const { name: stem } = parse(file);
    const error = (problem: string, remedy: string): Error =>
      badData({ file }, `Nothing in it names a recording, and its own name ${problem}.`, remedy);
    const longest = this.#within(stem);
    if (longest.length > 1)
      throw this.#ambiguity({ text: stem, error }, ...longest.map((recording) => ({ recording })));
    const text = stem.replace(ABOUT_LABELS, "").replace(/^[\s_.-]+|(?<![\s_.-])[\s_.-]+$/g, "");
    const only = this.#all.length === 1 && !this.needsWholeNames ? this.#all[0] : undefined;
    const otherwise = only ?? this.#all.find(({ footage }) => footage.path === this.among?.otherwise);
    const recording = longest[0] ?? (text === "" ? otherwise : undefined);
    if (recording) {
      return this.#name({ recording }).recording;
    }
    if (text === "") {
      const others = this.#all.length > 0 ? `is none of ${some(this.#all.map(({ name }) => name))}` : "does not either";
      throw error(others, 'Add a column "recording", or name the file after its recording.');
    }
    this.learn([{ text, error }]);
    return this.find(text).recording;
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

  #search(mention: Mention): RecordingMatch[] {
    const text = asPath(mention.text);
    const key = plainId(text);
    // A table that was made on another machine may give whole paths.
    const keys = isWholePath(text) ? endings(text).map(plainId) : [key];
    return this.#operations.get(key) ?? keys.map((own) => this.#files.get(own)).find(Boolean) ?? [];
  }

  /** By another spelling of a name, or else by a guess from part of one. */
  #searchLoosely(mention: Mention): { matches: RecordingMatch[]; isGuess: boolean } {
    const path = asPath(mention.text);
    const key = idKey(withoutExtension(isWholePath(path) ? basename(path) : path));
    const respelt = this.#byKey.get(key);
    const fitting = respelt ?? this.#holding(key).filter((own) => !this.#named.has(own));
    const matches = (fitting.length > 0 ? fitting : this.#inFolder(mention)).map((recording) => ({ recording }));
    return { matches, isGuess: !respelt };
  }

  #guess(mention: Mention, recording: IndexedRecording): void {
    const rival = getOrInsert(this.#guesses, recording, () => mention.text);
    if (idKey(withoutExtension(rival)) !== idKey(withoutExtension(mention.text)))
      throw mention.error(`fits ${recording.name}, and so does ${quoted(rival)}`, "Write its name in full.");
  }

  #ambiguity(mention: Mention, ...matches: RecordingMatch[]): Error {
    const [first, second] = matches.map(({ recording, fileIndex }) => {
      const { path } = fileIndex === undefined ? recording.footage : recording.files[fileIndex]!;
      return `${pathWithin(this.root, path)}${path === recording.footage.path ? "" : ` of ${recording.name}`}`;
    });
    return mention.error(`could be ${first!} or ${second!}`, "Write its path, or remove one of those.");
  }

  /** The recording of a case's own folder, if that is what was named. */
  #inFolder(mention: Mention): IndexedRecording[] {
    const videos = this.#videoFolders.get(plainId(asPath(mention.text)));
    if (!videos) return [];
    const held = this.#all.filter(({ files }) => files.some(({ path }) => videos.includes(path)));
    if (held.length === 1) return held;
    throw mention.error("is a folder of videos", 'Join them into one operation with "surgkit data import".');
  }

  #name(match: RecordingMatch): RecordingMatch {
    this.#named.add(match.recording);
    return match;
  }

  #indexNames(): void {
    for (const recording of this.#all) {
      const whole = idKey(recording.name);
      append(this.#byKey, whole, recording);
      if (!this.needsWholeNames)
        for (const word of distinct(whole.split("-"))) append(this.#byWord, word, { recording, whole });
    }
  }

  /** The recordings of whose names a key is a part. */
  #holding(key: string): IndexedRecording[] {
    const lists = key.split("-").map((word) => this.#byWord.get(word) ?? []);
    const rarest = lists.reduce((a, b) => (b.length < a.length ? b : a));
    return rarest.flatMap(({ recording, whole }) => (isPartOf(key, whole) ? recording : []));
  }

  /** The recordings whose names are the longest that are part of a file's. */
  #within(stem: string): IndexedRecording[] {
    const words = idKey(stem).split("-");
    for (let length = words.length; length > 0; length--) {
      const runs = words.slice(length - 1).map((_, i) => words.slice(i, i + length).join("-"));
      const found = distinct(runs.flatMap((run) => this.#byKey.get(run) ?? []));
      if (found.length > 0) return found;
    }
    return [];
  }

  #missing(text: string): RecordingMatch {
    return getOrInsert(this.#absent, idKey(withoutExtension(text)), () => {
      // No file but those that were offered is ever opened.
      const path = this.among ? join(this.home, "absent", resolve("/", text)) : resolve(this.home, text);
      const name = withoutExtension(text);
      return { recording: { name, footage: { path, kind: "video" }, files: [{ path, gap: 0 }] } };
    });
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
    for (const path of videos) for (const key of this.#keysOf(dirname(path))) append(this.#videoFolders, key, path);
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
