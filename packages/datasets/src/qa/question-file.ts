import { extname } from "node:path";
import { messageOf } from "@surgkit/base/internal";
import { parseTime } from "@surgkit/video";
import { badData, checked, checkStamp, type Origin } from "../files/bad-data.js";
import { readJson, readJsonLines, writeJsonLines } from "../files/json.js";
import { resolveStored, storedPath } from "../files/paths.js";
import { questionSchema, type Question } from "../question.js";
import { openTable } from "../tables/table.js";
import { matchFields, spellingsOf } from "./aliases.js";

const STAMP = { format: "surgkit-question", version: 2 };
const REQUIRED = ["video", "question", "reference"];
const TEXT = ["id", "reference", "operation", "patient", "surgeon", "task", "subset"];
const FLAGS = new Map([
  ...["true", "yes", "1"].map((word) => [word, true] as const),
  ...["false", "no", "0"].map((word) => [word, false] as const),
]);

/** A row of any kind of file, under our names for its fields. `item` counts a JSON array's rows, which have no line. */
export interface Fields {
  fields: Record<string, unknown>;
  origin: Origin;
  item?: number;
}

function fromObject(value: unknown, origin: Origin): Record<string, unknown> {
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    throw badData(origin, "This row is not an object.", 'Write each as {"id", "video", "question", "answer"}.');
  }
  const given = new Map(Object.entries(value).filter(([, content]) => content !== null));
  const names = matchFields([...given.keys()], origin);
  return Object.fromEntries([...names].map(([field, name]) => [field, given.get(name)]));
}

async function* tableRows(file: string): AsyncGenerator<Fields, void> {
  const table = await openTable(file, { columns: ["question"] });
  const columns = [...matchFields(table.columns, { file })].map(([field, name]) => ({
    field,
    column: table.columns.indexOf(name),
  }));
  for await (const row of table.rows) {
    const fields: Record<string, unknown> = {};
    for (const { field, column } of columns) {
      const text = row.optional(column);
      // A cell cannot hold what these hold, and "label" is a common name for a column of something else.
      if (text === undefined || ["label", "support", "provenance"].includes(field)) continue;
      fields[field] = (field === "from" || field === "to") && !text.includes(":") ? row.number(column) : text;
    }
    yield { fields, origin: row.origin };
  }
}

async function* rowsOf(file: string): AsyncGenerator<Fields, void> {
  const extension = extname(file).toLowerCase();
  if (extension === ".jsonl" || extension === ".ndjson") {
    for await (const { value, origin } of readJsonLines(file)) yield { fields: fromObject(value, origin), origin };
  } else if (extension === ".json") {
    const document = await readJson(file);
    const rows = Array.isArray(document) ? document : (document as { questions?: unknown } | null)?.questions;
    if (!Array.isArray(rows)) throw badData({ file }, "It is not a list of questions.", "Write an array of rows.");
    for (const [index, value] of rows.entries()) {
      const origin = { file: `${file}, item ${index + 1}` };
      yield { fields: fromObject(value, origin), origin, item: index + 1 };
    }
  } else yield* tableRows(file);
}

function seconds(value: unknown, origin: Origin): unknown {
  try {
    return typeof value === "string" ? parseTime(value) : value;
  } catch (cause) {
    throw badData(origin, messageOf(cause), "Correct that and try again.", cause);
  }
}

function toQuestion({ fields, origin }: Fields, file: string): Question {
  checkStamp(fields, STAMP, origin);
  const missing = REQUIRED.find((field) => fields[field] === undefined);
  if (missing) throw badData(origin, `This row has no ${missing}.`, `Give it one, under ${spellingsOf(missing)}.`);
  const row = { ...fields };
  for (const field of TEXT) if (typeof row[field] === "number") row[field] = String(row[field]);
  for (const field of ["level", "part", "verified", "golden"]) {
    if (typeof row[field] !== "string") continue;
    const word = row[field].trim().toLowerCase();
    row[field] = word === "validation" ? "val" : (FLAGS.get(word) ?? word);
  }
  if (Array.isArray(row.span) && row.span.length === 2) [row.from, row.to] = row.span as unknown[];
  if (row.from !== undefined || row.to !== undefined) {
    if (row.to === undefined) throw badData(origin, "This row has a start and no end.", "Give both, or neither.");
    row.span = { from: seconds(row.from ?? 0, origin), to: seconds(row.to, origin) };
  }
  const question = checked(questionSchema, row, origin);
  return { ...question, video: resolveStored(file, question.video.replaceAll("\\", "/")) };
}

/** Checks the rows of `file`. If none has an id, they are numbered from 1. */
export async function collectQuestions(file: string, rows: AsyncIterable<Fields> | Fields[]): Promise<Question[]> {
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

/**
 * Reads a question set from JSON Lines (`.jsonl`), a JSON array (`.json`), or a CSV, TSV or Excel table.
 * Common names for its fields are understood, such as `answer` for `reference`, and `start` and `end` for `span`.
 * Each `video` comes back as an absolute path.
 */
export const readQuestions = (file: string): Promise<Question[]> => collectQuestions(file, rowsOf(file));

/** Writes JSON Lines, atomically, with each `video` relative to `file`. */
export function writeQuestions(file: string, questions: Iterable<Question>): Promise<void> {
  function* rows(): Generator<object> {
    const ids = new Set<string>();
    for (const given of questions) {
      const origin = { file, line: ids.size + 1 };
      const question = checked(questionSchema, given, origin);
      if (ids.has(question.id)) {
        throw badData(origin, `The id "${question.id}" would appear twice.`, "Give each question its own.");
      }
      ids.add(question.id);
      yield { ...STAMP, ...question, video: storedPath(file, question.video) };
    }
  }
  return writeJsonLines(file, rows());
}
