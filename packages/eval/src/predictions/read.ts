import { extname } from "node:path";
import { badData, formatOrigin, readJson, readJsonLines, type Origin } from "@surgkit/base/internal";
import { isStamped } from "@surgkit/timeline/format/internal";
import { matchFields, toRow } from "./fields.js";
import type { AnswerRow, ClassificationRow, PredictionRow } from "./row.js";
import { tableRows } from "./table.js";
import { timelineRows } from "./timeline.js";

/** The rows of one file, as it has them: repeated ids are left for the scoring to report. */
export type Predictions =
  { kind: "answers"; rows: AnswerRow[] } | { kind: "classifications"; rows: ClassificationRow[] };

interface RawRow {
  fields: Record<string, unknown>;
  origin: Origin;
}

/** Returns a function that puts an object under our names. Rows mostly have the same keys, which are matched once. */
function renamer(): (value: unknown, origin: Origin) => RawRow {
  let latest: { keys: string; names: [string, string][] } | undefined;
  return (value, origin) => {
    if (typeof value !== "object" || value === null || Array.isArray(value)) {
      const remedy = 'Write each as {"id", "question", "reference", "prediction"}.';
      throw badData(origin, "This row is not an object.", remedy);
    }
    const given = value as Record<string, unknown>;
    const keys = Object.keys(given).join("\0");
    if (latest?.keys !== keys) latest = { keys, names: [...matchFields(Object.keys(given), origin)] };
    return {
      fields: Object.fromEntries(latest.names.map(([field, name]) => [field, given[name] ?? undefined])),
      origin,
    };
  };
}

function listIn(document: unknown, file: string): unknown[] {
  if (Array.isArray(document)) return document;
  const lists = Object.values(document ?? {}).filter((value) => Array.isArray(value) && typeof value[0] === "object");
  if (lists.length === 1) return lists[0] as unknown[];
  throw badData({ file }, "It is not a list of predictions.", "Write an array of rows.");
}

async function* rowsOf(file: string, warnings: Set<string>): AsyncGenerator<RawRow, void> {
  const [extension, rename] = [extname(file).toLowerCase(), renamer()];
  if (extension === ".jsonl" || extension === ".ndjson") {
    for await (const { value, origin } of readJsonLines(file)) yield rename(value, origin);
  } else if (extension === ".json") {
    const document = await readJson(file);
    const values = isStamped(document) ? await timelineRows(file, warnings) : listIn(document, file);
    for (const [i, value] of values.entries()) yield rename(value, { file: `${file}, item ${i + 1}` });
  } else yield* tableRows(file);
}

const kindOf = (row: PredictionRow): Predictions["kind"] => ("scores" in row ? "classifications" : "answers");

async function collect(file: string, rawRows: AsyncIterable<RawRow> | Iterable<RawRow>): Promise<Predictions> {
  const rows: PredictionRow[] = [];
  let first: { origin: Origin; numbered: boolean } | undefined;
  for await (const { fields, origin } of rawRows) {
    first ??= { origin, numbered: fields.id === undefined };
    if (first.numbered !== (fields.id === undefined)) {
      throw badData(origin, "Some rows have an id and others have none.", "Give every row one.");
    }
    const row = toRow({ ...fields, id: fields.id ?? rows.length + 1 }, origin);
    if (rows[0] && kindOf(row) !== kindOf(rows[0])) {
      const problem = `One of this row and the first (${formatOrigin(first.origin)}) has scores, and the other has none.`;
      throw badData(origin, problem, "Keep answers and classifications in separate files.");
    }
    rows.push(row);
  }
  if (!rows[0]) throw badData({ file }, "It holds no predictions.", "Check that it was saved in full.");
  if (kindOf(rows[0]) === "answers" && rows.every((row: AnswerRow) => row.prediction === undefined)) {
    const remedy = 'Put each answer under "prediction". A question set is answered first, with predict.';
    throw badData({ file }, "No row has a prediction, or scores.", remedy);
  }
  return { kind: kindOf(rows[0]), rows } as Predictions;
}

export const readWithWarnings = (file: string, warnings: Set<string>): Promise<Predictions> =>
  collect(file, rowsOf(file, warnings));

/**
 * Reads answers or classifications from JSON Lines (`.jsonl`), a JSON array (`.json`), or a CSV, TSV or Excel table.
 * Of a timeline from `mae classify`, it reads the steps that have true labels.
 */
export const readPredictions = (file: string): Promise<Predictions> => readWithWarnings(file, new Set());

/** Checks rows from a program as it would a file's. */
export function checkPredictions(name: string, values: readonly unknown[]): Promise<Predictions> {
  const rename = renamer();
  return collect(
    name,
    values.map((value, i) => rename(value, { file: `${name}, row ${i + 1}` })),
  );
}
