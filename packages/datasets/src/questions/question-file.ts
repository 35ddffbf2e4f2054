import { extname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { TaskOptions } from "@surgkit/base";
import {
  badData,
  checked,
  FileFormat,
  readJson,
  readJsonLines,
  resolveStored,
  storedPath,
  type Origin,
} from "@surgkit/base/internal";
import { IdSpellings } from "../loaders/spellings.js";
import { revealAll } from "../records/pseudonyms.js";
import { questionSchema, type Question } from "../records/question.js";
import { openTable } from "../tables/table.js";
import { describeUnread, type WarningOptions } from "../tables/columns.js";
import { matchFields, spellingsOf } from "./field-names.js";
import { readSpanTime } from "./span-times.js";
import { withoutWithdrawn } from "./withdrawn.js";

const format = new FileFormat({ name: "surgkit-question", version: 2, schema: questionSchema, handWritten: true });
const REQUIRED = ["video", "question", "reference"];
const TEXT = ["id", "reference", "operation", "patient", "surgeon", "task", "subset"];
const FLAGS = new Map([
  ...["true", "yes", "1"].map((word) => [word, true] as const),
  ...["false", "no", "0"].map((word) => [word, false] as const),
]);

/** A row of any kind of file, under our names for its fields. `item` counts a JSON array's rows, which have no line. */
export interface RawRow {
  fields: Record<string, unknown>;
  origin: Origin;
  item?: number;
}

type JsonRow = Omit<RawRow, "fields"> & { value: unknown };

/** A cell cannot hold what these hold, and "label" is a common name for a column of something else. */
const STRUCTURED = ["label", "support", "provenance"];

const isEnd = (field: string): field is "from" | "to" => field === "from" || field === "to";

const isObject = (value: unknown): value is object =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** An object's fields under our names, with times in seconds. Adds the names that mean nothing to `unread`. */
export function fromObject(value: unknown, origin: Origin, unread: Set<string>): Record<string, unknown> {
  if (!isObject(value)) {
    throw badData(origin, "This row is not an object.", 'Write each as {"id", "video", "question", "answer"}.');
  }
  const given = new Map<string, unknown>(Object.entries(value).filter(([, content]) => content !== null));
  const fields: Record<string, unknown> = {};
  for (const [field, name] of matchFields([...given.keys()], origin)) {
    fields[field] = isEnd(field) ? readSpanTime(field, name, given.get(name), origin) : given.get(name);
    given.delete(name);
  }
  for (const name of given.keys()) unread.add(name);
  const { span } = fields;
  const ends = Array.isArray(span) && span.length === 2 ? { from: span[0] as unknown, to: span[1] as unknown } : span;
  if (isObject(ends)) fields.span = fromObject(ends, origin, unread);
  return fields;
}

async function* tableRows(file: string, unread: Set<string>): AsyncGenerator<RawRow, void> {
  const table = await openTable(file, { columns: ["question"] });
  const columns = [...matchFields(table.columns, { file })]
    .filter(([field]) => !STRUCTURED.includes(field))
    .map(([field, name]) => ({ field, name, column: table.columns.indexOf(name) }));
  const read = new Set(columns.map(({ column }) => column));
  for await (const row of table.rows) {
    const fields: Record<string, unknown> = {};
    for (const { field, name, column } of columns) {
      const text = row.optional(column);
      if (text !== undefined) fields[field] = isEnd(field) ? readSpanTime(field, name, text, row.origin, row) : text;
    }
    for (const [i, cell] of row.cells.entries()) {
      if (!read.has(i) && (table.columns[i] || cell)) unread.add(table.columns[i] || `column ${i + 1}`);
    }
    yield { fields, origin: row.origin };
  }
}

/** The rows of JSON Lines, or of a JSON array, which may lie under `key`. Messages call them by the plural `noun`. */
export async function* jsonRows(file: string, noun: string, key?: string): AsyncGenerator<JsonRow, void> {
  if (/\.(jsonl|ndjson)$/i.test(file)) return yield* readJsonLines(file);
  const document = await readJson(file);
  const rows = key && isObject(document) ? (document as Record<string, unknown>)[key] : document;
  if (!Array.isArray(rows)) throw badData({ file }, `It is not a list of ${noun}.`, "Write an array of rows.");
  yield* rows.map((value: unknown, i) => ({ value, origin: { file: `${file}, item ${i + 1}` }, item: i + 1 }));
}

async function* rowsOf(file: string, { onWarning }: WarningOptions): AsyncGenerator<RawRow, void> {
  const extension = extname(file).toLowerCase();
  const unread = new Set<string>();
  if ([".json", ".jsonl", ".ndjson"].includes(extension)) {
    for await (const { value, origin, item } of jsonRows(file, "questions", "questions"))
      yield { fields: fromObject(value, origin, unread), origin, item };
  } else yield* tableRows(file, unread);
  for (const text of describeUnread(file, [...unread], extension.includes("json") ? "fields" : "columns"))
    onWarning?.(text);
}

function toQuestion({ fields, origin }: RawRow, file: string): Question {
  // Another kind of file is refused as that, and not for the fields that it lacks.
  format.versionOf(fields, origin);
  const missing = REQUIRED.find((field) => fields[field] === undefined);
  if (missing) throw badData(origin, `This row has no ${missing}.`, `Give it one, under ${spellingsOf(missing)}.`);
  const row = { ...fields };
  for (const field of TEXT) if (typeof row[field] === "number") row[field] = String(row[field]);
  for (const field of ["level", "part", "verified", "golden"]) {
    if (typeof row[field] !== "string") continue;
    const word = row[field].trim().toLowerCase();
    row[field] = word === "validation" ? "val" : (FLAGS.get(word) ?? word);
  }
  if (row.from !== undefined || row.to !== undefined) {
    if (row.to === undefined) throw badData(origin, "This row has a start and no end.", "Give both, or neither.");
    const span = { from: row.from ?? 0, to: row.to };
    if (row.span !== undefined && !isDeepStrictEqual(row.span, span)) {
      throw badData(origin, "This row has a span, and also another start or end.", "Keep one of them.");
    }
    row.span = span;
  }
  const question = format.parse(row, origin);
  return { ...question, video: resolveStored(file, question.video.replaceAll("\\", "/")) };
}

/** Checks the rows of `file`. If none has an id, they are numbered from 1. */
export async function collectQuestions(file: string, rows: AsyncIterable<RawRow> | RawRow[]): Promise<Question[]> {
  const questions: Question[] = [];
  const places = new Map<string, string>();
  let numbered: boolean | undefined;
  for await (const row of rows) {
    numbered ??= row.fields.id === undefined;
    if (numbered !== (row.fields.id === undefined)) {
      throw badData(row.origin, "Some rows have an id and others have none.", "Give every row one.");
    }
    const question = toQuestion({ ...row, fields: { id: questions.length + 1, ...row.fields } }, file);
    const earlier = places.get(question.id);
    if (earlier) {
      throw badData(row.origin, `The id "${question.id}" is also that of ${earlier}.`, "Give each question its own.");
    }
    places.set(question.id, row.item ? `item ${row.item}` : `line ${row.origin.line ?? 1}`);
    questions.push(question);
  }
  return questions;
}

export interface ReadQuestionsOptions extends TaskOptions, WarningOptions {
  /** Gives operations and people their real names: the key file that their pseudonyms came from, or `true` for this user's own. */
  key?: string | true;
  /** False keeps a built set's pairs whose footage has since been excluded. By default they are left out, with a warning. */
  check?: boolean;
}

/**
 * Reads a question set from JSON Lines (`.jsonl`), a JSON array (`.json`), or a CSV, TSV or Excel table.
 * Common names for its fields are understood, such as `answer` for `reference`, and `start` and `end` for `span`.
 * Each `video` comes back as an absolute path, and each person and operation in one spelling. `onWarning` is told of those
 * that had several, and of the columns or fields that are not read.
 */
export async function readQuestions(file: string, options: ReadQuestionsOptions = {}): Promise<Question[]> {
  const stored = await collectQuestions(file, rowsOf(file, options));
  const questions = options.key === undefined ? stored : await revealAll(file, stored, options.key);
  for (const field of ["operation", "patient", "surgeon"] as const) {
    const names = new IdSpellings();
    for (const question of questions) if (question[field]) question[field] = names.spell(question[field]);
    for (const text of names.warnings(field)) options.onWarning?.(`${file}: ${text}`);
  }
  return options.check === false ? questions : withoutWithdrawn(file, questions, options);
}

/** Writes JSON Lines, atomically, with each `video` relative to `file`. */
export function writeQuestions(file: string, questions: Iterable<Question>): Promise<void> {
  function* rows(): Generator<Question> {
    const ids = new Set<string>();
    for (const given of questions) {
      const origin = { file, line: ids.size + 1 };
      const question = checked(questionSchema, given, origin);
      if (ids.has(question.id)) {
        throw badData(origin, `The id "${question.id}" would appear twice.`, "Give each question its own.");
      }
      ids.add(question.id);
      yield { ...question, video: storedPath(file, question.video) };
    }
  }
  return format.writeLines(file, rows());
}
