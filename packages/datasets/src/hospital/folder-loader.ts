import { basename, dirname, parse } from "node:path";
import { some } from "@surgkit/base/internal";
import { IMAGE_EXTENSION } from "@surgkit/video/internal";
import { badData } from "../files/bad-data.js";
import { byCodeUnit } from "../files/paths.js";
import { append } from "../loaders/group.js";
import { list, type Entry } from "../loaders/layout.js";
import type { LoadedRecord, Loader, LoaderContext } from "../loaders/loader.js";
import { Tally } from "../loaders/tally.js";
import type { Footage, Part } from "../record.js";
import { openTable, type Row } from "../tables/table.js";
import {
  DEFAULT_SITE,
  isManifest,
  isVideo,
  listings,
  OWN_DATA,
  pathWithin,
  walk,
  withoutExtension,
} from "./archive.js";
import { People } from "./people.js";
import { plainId, valueKey } from "./values.js";

const TASK = "class";
const TABLE = /^patients\.(csv|tsv|xlsx)$/i;
const PARTS: [RegExp, Part][] = [
  [/^train(ing)?$/i, "train"],
  [/^val(id(ation)?)?$/i, "val"],
  [/^test(ing)?$/i, "test"],
];
/** What follows an operation's name in a clip's: `_clip003`, `-frame12`, or a counter after a name that has a number. */
const CLIP_SUFFIX =
  /(?<=.)[ _-]+(?:clip|part|seg|segment|chunk|frame|img|start)[ _-]?\d.*$|(?<=\d[a-z]*)(?:[ _-]+\d+)$| ?\(\d+\)$/i;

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
  const manifests = await listings(entries);
  const listed = new Set(manifests.flatMap(({ files }) => files.map(({ path }) => path)));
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

/** The optional table of who is who. A row with a file says which operation that file is from. */
class Roster {
  readonly people = new People({ patient: "patient", surgeon: "surgeon" });
  readonly #files = new Map<string, Row>();
  /** By key, the first spelling. */
  readonly #operations = new Map<string, string>();

  async read(root: string): Promise<this> {
    const [file, rival] = (await list(root)).filter(({ name }) => TABLE.test(name));
    if (rival) throw badData({ file: root }, `It holds both ${file!.name} and ${rival.name}.`, "Keep one.");
    if (!file) return this;
    for await (const row of (await openTable(file.path, { columns: ["operation"] })).rows) {
      const operation = this.spelling(row.text("operation"));
      this.people.note(operation, row);
      const name = row.optional("file");
      if (name === undefined) continue;
      const earlier = this.#files.get(plainId(name));
      if (earlier && this.spelling(earlier.text("operation")) !== operation) {
        throw row.error("file", `is in another operation on line ${earlier.origin.line}`, "Keep one.");
      }
      this.#files.set(plainId(name), row);
    }
    return this;
  }

  spelling(operation: string): string {
    if (!this.#operations.has(plainId(operation))) this.#operations.set(plainId(operation), operation);
    return this.#operations.get(plainId(operation))!;
  }

  operationOf(path: string): string | undefined {
    const names = [path, basename(path)].flatMap((name) => [name, withoutExtension(name)]);
    return names
      .map((name) => this.#files.get(plainId(name)))
      .find(Boolean)
      ?.text("operation");
  }
}

/** From the subfolder that a clip is in, or else from its name. */
function operationIn(within: string, { kind }: Footage): string {
  const [first, ...rest] = within.split("/");
  const stem = kind === "image" && rest.length === 0 ? parse(first!).name : withoutExtension(first!);
  return rest.length > 0 ? stem : stem.replace(CLIP_SUFFIX, "");
}

async function* read(root: string, context: LoaderContext): AsyncGenerator<LoadedRecord, void> {
  const folders = await classFolders(root);
  const roster = await new Roster().read(root);
  const [others, guessed] = [new Tally(), new Tally()];
  const classes = new Map<string, string>();
  const operations = new Set<string>();
  const empty: string[] = [];
  for (const { name, path, isFolder } of await list(root)) if (!isFolder && !TABLE.test(name)) others.add(path);
  for (const { name, path: folder, part } of folders) {
    const label = classes.get(valueKey(name)) ?? name.normalize();
    classes.set(valueKey(name), label);
    context.declare(TASK, [label]);
    const footages = await footageIn(folder, others, context.signal);
    if (footages.length === 0) empty.push(pathWithin(root, folder));
    for (const footage of footages) {
      const [path, within] = [pathWithin(root, footage.path), pathWithin(folder, footage.path)];
      const stated = roster.operationOf(path);
      const operation = roster.spelling(stated ?? operationIn(within, footage));
      if (!stated && !within.includes("/")) guessed.add(`${path} is from ${operation}`);
      operations.add(operation);
      const people = roster.people.of(DEFAULT_SITE, operation);
      const origin = { file: footage.path };
      yield {
        operation: `${DEFAULT_SITE}/${operation}`,
        ...people,
        part,
        footage,
        labels: { [TASK]: [label] },
        origin,
      };
    }
  }
  if (empty.length > 0) context.warn(`These folders hold no video or image: ${some(empty)}.`);
  others.report(
    context,
    (count, first) => `${count} of the files are not a video or image in a class's folder, such as ${first}.`,
  );
  guessed.report(
    context,
    (count, first) =>
      `The operations of ${count} of the clips were read from their names: ${first}. ` +
      "If that is wrong, a split will leak: list each file's operation in patients.csv.",
  );
  roster.people.report(operations, (text) => context.warn(text));
}

/** A folder for each class, which may lie under `train`, `val` and `test`. */
export const folderLoader: Loader = { name: "folder", licence: OWN_DATA, read };
