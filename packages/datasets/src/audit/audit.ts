import { realpath, stat } from "node:fs/promises";
import { dirname, extname, resolve } from "node:path";
import { badData, fileError, readJson, readJsonLines, type Origin } from "@surgkit/base/internal";
import { IMAGE_EXTENSION } from "@surgkit/video/internal";
import { readClips } from "../clips/withdrawn.js";
import { findLeaks } from "../leaks/find-leaks.js";
import type { Audit, AuditOptions, AuditRow, ListedRow, SideRows } from "../leaks/types.js";
import { list, VIDEO_EXTENSION } from "../loaders/layout.js";
import { readQuestions } from "../questions/question-file.js";
import { matchColumns, pickFields, type Columns } from "./columns.js";
import { readList } from "./lists.js";

/** `onWarning` is told what could not be checked. */
type SideOptions = AuditOptions & { onWarning: (text: string) => void };

const isMedia = (path: string): boolean => VIDEO_EXTENSION.test(path) || IMAGE_EXTENSION.test(path);

async function* folderRows(folder: string, seen = new Set<string>()): AsyncGenerator<ListedRow, void> {
  const real = await realpath(folder);
  if (seen.has(real)) return;
  seen.add(real);
  for (const { path, isFolder } of await list(folder)) {
    if (isFolder) yield* folderRows(path, seen);
    else if (isMedia(path)) yield { video: path };
  }
}

async function* jsonValues(file: string): AsyncGenerator<{ value: unknown; origin: Origin }, void> {
  if (extname(file).toLowerCase() !== ".json") return yield* readJsonLines(file);
  const document = (await readJson(file)) as { questions?: unknown; images?: unknown } | null;
  const rows = Array.isArray(document) ? document : (document?.questions ?? document?.images);
  if (!Array.isArray(rows)) throw badData({ file }, "It is not a list of samples.", "Give an array of rows.");
  for (const [index, value] of rows.entries()) yield { value, origin: { file: `${file}, item ${index + 1}` } };
}

/** Surgkit's own files go through their own readers, which check their version. */
async function* jsonRows(file: string, base: string, options: SideOptions): AsyncGenerator<ListedRow, void> {
  let [shape, columns]: [string, Columns] = ["", {}];
  for await (const { value, origin } of jsonValues(file)) {
    const fields = (typeof value === "string" ? { video: value } : Object(value)) as Record<string, unknown>;
    if (!shape && fields.format === "surgkit-clip") return yield* await readClips(file, options);
    if (!shape && fields.format === "surgkit-question") {
      for (const row of await readQuestions(file, { check: false })) yield { ...row, dataset: row.provenance?.dataset };
      return;
    }
    const names = Object.keys(fields);
    if (shape !== names.join()) [shape, columns] = [names.join(), matchColumns(names)];
    const row = pickFields(columns, (name) => {
      const cell = fields[name];
      return typeof cell === "string" || typeof cell === "number" ? String(cell).trim() : undefined;
    });
    if (!row) throw badData(origin, "This row names no video.", 'Give it a "video" or an "operation".');
    // SurgBench's own records give each clip's folder apart.
    const video = typeof fields.base_path === "string" ? `${fields.base_path}/${row.video}` : row.video;
    yield { ...row, video, base, line: origin.line };
  }
}

async function* rowsAt(path: string, options: SideOptions): AsyncGenerator<ListedRow, void> {
  const stats = await stat(path).catch((error: unknown) => {
    throw fileError(error, "read", path);
  });
  const base = resolve(options.root ?? dirname(path));
  if (stats.isDirectory()) yield* folderRows(path);
  else if (!stats.isFile()) throw badData({ file: path }, "It is a pipe or a device.", "Save the list to a file.");
  else if (isMedia(path) || /\.surgkit\.json$/i.test(path)) yield { video: path };
  else if (/\.(json|jsonl|ndjson)$/i.test(path)) yield* jsonRows(path, base, options);
  else for await (const row of readList(path)) yield { ...row, base };
}

/** The rows of whatever a user may name as one side of a split. */
async function* readSide(path: string, options: SideOptions): AsyncGenerator<ListedRow, void> {
  let isEmpty = true;
  for await (const row of rowsAt(path, options)) {
    isEmpty = false;
    yield row;
  }
  if (isEmpty) throw badData({ file: path }, "It holds no samples, so there is nothing to audit.", "Check the path.");
}

/** The path of a manifest, question set, list, table or folder, or else the rows themselves. */
export type AuditSide = string | readonly AuditRow[];

/** Finds what a test set shares with a training set. A leak is a result, not an error: see `passed`. */
export async function auditSplit(train: AuditSide, test: AuditSide, options: AuditOptions = {}): Promise<Audit> {
  const warnings: string[] = [];
  const rowsOf = (side: AuditSide): SideRows =>
    typeof side === "string" ? readSide(side, { ...options, onWarning: (text) => void warnings.push(text) }) : side;
  const audit = await findLeaks(rowsOf(train), rowsOf(test), options);
  return { ...audit, warnings: [...warnings, ...audit.warnings] };
}
