import { basename, dirname, parse } from "node:path";
import { append, badData, byCodeUnit, distinct, getOrInsert, groupBy, idKey, some } from "@surgkit/base/internal";
import { IMAGE_EXTENSION } from "@surgkit/video/internal";
import { list, type Entry } from "../loaders/layout.js";
import type { LoadedRecord, Loader, LoaderContext } from "../loaders/loader.js";
import { Tally } from "../loaders/tally.js";
import type { Footage, Part } from "../records/record.js";
import { quoted } from "../tables/cells.js";
import { columnsNamed, describeUnread, PEOPLE_NAMES, unreadColumns } from "../tables/columns.js";
import { openTable, type Row } from "../tables/table.js";
import {
  DEFAULT_SITE,
  filesListedIn,
  isManifest,
  isVideo,
  OWN_DATA,
  pathWithin,
  readFileLists,
  walk,
  withoutExtension,
} from "./archive.js";
import { operationNamed, operationPrefix } from "./clip-names.js";
import { People } from "./people.js";
import { plainId, valueKey } from "./values.js";

const TASK = "class";
const TABLE = /^patients\.(csv|tsv|xlsx)$/i;
const PARTS: [RegExp, Part][] = [
  [/^train(ing)?$/i, "train"],
  [/^val(id(ation)?)?$/i, "val"],
  [/^test(ing)?$/i, "test"],
];

const partNamed = (name: string): Part | undefined => PARTS.find(([pattern]) => pattern.test(name))?.[1];

async function classFolders(root: string): Promise<(Entry & { part?: Part })[]> {
  const foldersIn = async (path: string): Promise<Entry[]> => (await list(path)).filter(({ isFolder }) => isFolder);
  const top = await foldersIn(root);
  if (top.length === 0)
    throw badData({ file: root }, "It holds no folders.", "Give the folder that has a folder for each class.");
  const stray = top.find(({ name }) => !partNamed(name));
  if (!top.some(({ name }) => partNamed(name) === "train")) return top;
  if (stray)
    throw badData(
      { file: root },
      `It holds ${stray.name} beside a folder for training.`,
      "Move that into a side, or out.",
    );
  const sides = top.map(async ({ name, path }) =>
    (await foldersIn(path)).map((entry) => ({ ...entry, part: partNamed(name) })),
  );
  return (await Promise.all(sides)).flat();
}

/** A class's videos, manifests, stills, and subfolders of numbered frames. */
async function footageIn(folder: string, others: Tally, signal: AbortSignal | undefined): Promise<Footage[]> {
  const entries = await walk(folder, signal);
  const manifests = await readFileLists(entries);
  const listed = filesListedIn(manifests);
  const found = manifests.map(({ path }): Footage => ({ path, kind: "video" }));
  const images = new Map<string, string[]>();
  for (const { name, path, isFolder } of entries) {
    if (isFolder || isManifest(name) || listed.has(path) || listed.has(dirname(path))) continue;
    if (isVideo(name)) found.push({ path, kind: "video" });
    else if (IMAGE_EXTENSION.test(name)) append(images, dirname(path), path);
    else others.add(path);
  }
  for (const [parent, paths] of images) {
    const stems = new Set(paths.map((path) => parse(path).name.replace(/\d+$/, "#")));
    if (parent !== folder && stems.size === 1 && paths.length > 1) found.push({ path: parent, kind: "frames" });
    else for (const path of paths) found.push({ path, kind: "image" });
  }
  return found.sort((a, b) => byCodeUnit(a.path, b.path));
}

/** The optional patients.csv. A row with a file says which operation that file is from. */
class PatientTable {
  readonly people = new People();
  /** The `idKey` of each operation that it lists. */
  readonly listed = new Set<string>();
  readonly #files = new Map<string, Row>();
  /** By key, the first spelling. */
  readonly #operations = new Map<string, string>();

  async read(root: string, context: LoaderContext): Promise<this> {
    const [file, another] = (await list(root)).filter(({ name }) => TABLE.test(name));
    if (another) throw badData({ file: root }, `It holds both ${file!.name} and ${another.name}.`, "Keep one.");
    if (!file) return this;
    const { columns, rows } = await openTable(file.path, { columns: ["operation"] });
    const [patient, surgeon, fileColumn] = [PEOPLE_NAMES.patient, PEOPLE_NAMES.surgeon, ["file", "file name"]].map(
      (usual) => columnsNamed(columns, usual)[0],
    );
    const unread = unreadColumns(columns, ["operation", patient, surgeon, fileColumn]);
    for (const text of describeUnread(file.path, unread)) context.warn(text);
    for await (const row of rows) {
      const operation = this.spelling(row.text("operation"));
      this.listed.add(idKey(operation));
      this.people.note(operation, row, { patient, surgeon });
      const name = fileColumn && row.optional(fileColumn);
      if (!name) continue;
      const earlier = this.#files.get(plainId(name));
      if (earlier && idKey(earlier.text("operation")) !== idKey(operation)) {
        throw row.error(fileColumn, `is in another operation on line ${earlier.origin.line}`, "Keep one.");
      }
      this.#files.set(plainId(name), row);
    }
    return this;
  }

  spelling(operation: string): string {
    return getOrInsert(this.#operations, plainId(operation), () => operation);
  }

  operationOf(path: string): string | undefined {
    const names = [path, basename(path)].flatMap((name) => [name, withoutExtension(name)]);
    return names
      .map((name) => this.#files.get(plainId(name)))
      .find(Boolean)
      ?.text("operation");
  }
}

/** A clip, with the operation that patients.csv, its subfolder or its name gives. */
interface Clip {
  footage: Footage;
  label: string;
  part?: Part;
  operation: string;
  isFromName?: boolean;
  /** Where nothing confirms its name: what it shares with the clips that may be of the same operation. */
  prefix?: string;
}

function assignOperation(path: string, within: string, clip: Omit<Clip, "operation">, table: PatientTable): Clip {
  const stated = table.operationOf(path);
  const [first, ...rest] = within.split("/") as [string, ...string[]];
  const isImage = clip.footage.kind === "image";
  const stem = isImage && rest.length === 0 ? parse(first).name : withoutExtension(first);
  if (stated ?? rest.length > 0) return { ...clip, operation: table.spelling(stated ?? stem) };
  const operation = table.spelling(operationNamed(stem));
  const prefix = table.listed.has(idKey(operation)) ? undefined : operationPrefix(stem, clip.label, isImage);
  return { ...clip, operation, isFromName: true, prefix };
}

/**
 * A presumed patient for each operation whose clips' names leave open whether it is another's, which keeps those on one
 * side of a new split. Clips that are only counted stay on the side where their folder puts them.
 */
function presumePatients(clips: readonly Clip[], table: PatientTable, context: LoaderContext): Map<Clip, string> {
  const groupOf = ({ prefix, operation, part }: Clip): string =>
    prefix === "" ? `unnamed ${part ?? "clips"}` : (prefix ?? idKey(operation));
  const presumed = new Map<Clip, string>();
  const groups: string[] = [];
  for (const [group, own] of groupBy(clips, groupOf)) {
    const operations = distinct(own.map(({ operation }) => operation));
    const { patient } = table.people.of(DEFAULT_SITE, group);
    if (own.every(({ prefix }) => prefix === undefined) || (operations.length === 1 && !patient)) continue;
    for (const clip of own) presumed.set(clip, patient ?? `${DEFAULT_SITE}/patient of ${group}`);
    groups.push(`(${some(operations, 3)})`);
  }
  if (groups.length > 0) {
    context.warn(
      `The names of these clips do not show that they are of different operations, so a new split keeps each group together: ${some(groups, 3)}. ` +
        "To part them, list their operations in patients.csv.",
    );
  }
  return presumed;
}

async function findClips(root: string, table: PatientTable, context: LoaderContext): Promise<Clip[]> {
  const others = new Tally();
  const classes = new Map<string, string>();
  const clips: Clip[] = [];
  const empty: string[] = [];
  for (const { name, path, isFolder } of await list(root)) if (!isFolder && !TABLE.test(name)) others.add(path);
  for (const { name, path: folder, part } of await classFolders(root)) {
    const label = getOrInsert(classes, valueKey(name), () => name.normalize());
    if (label !== name.normalize()) context.warn(`The folder ${quoted(name)} is read as the class ${quoted(label)}.`);
    context.declare(TASK, [label]);
    const footages = await footageIn(folder, others, context.signal);
    if (footages.length === 0) empty.push(pathWithin(root, folder));
    for (const footage of footages) {
      const [path, within] = [pathWithin(root, footage.path), pathWithin(folder, footage.path)];
      clips.push(assignOperation(path, within, { footage, label, part }, table));
    }
  }
  if (empty.length > 0) context.warn(`These folders hold no video or image: ${some(empty)}.`);
  if (others.count > 0)
    context.warn(`${others.count} of the files are not a video or image in a class's folder, such as ${others.first}.`);
  return clips;
}

async function* read(root: string, context: LoaderContext): AsyncGenerator<LoadedRecord, void> {
  const table = await new PatientTable().read(root, context);
  const clips = await findClips(root, table, context);
  const presumed = presumePatients(clips, table, context);
  const guessed = new Tally();
  for (const clip of clips) {
    const { footage, label, part, operation } = clip;
    if (clip.isFromName) guessed.add(`${pathWithin(root, footage.path)} is from ${operation}`);
    const { patient, surgeon } = table.people.of(DEFAULT_SITE, operation);
    const people = { patient, surgeon, ...(!patient && presumed.has(clip) && { presumedPatient: presumed.get(clip) }) };
    const [labels, origin] = [{ [TASK]: [label] }, { file: footage.path }];
    yield { operation: `${DEFAULT_SITE}/${operation}`, ...people, part, footage, labels, origin };
  }
  if (guessed.count > 0)
    context.warn(
      `The operations of ${guessed.count} of the clips were read from their names: ${guessed.first}. patients.csv can give others.`,
    );
  table.people.report(clips, context);
}

/** A folder for each class, which may lie under `train`, `val` and `test`. */
export const folderLoader: Loader = { name: "folder", licence: OWN_DATA, read };
