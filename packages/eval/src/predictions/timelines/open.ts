// Opens a file of predictions as a table, whichever way a program wrote it.
import { extname } from "node:path";
import { badData, distinct, hasCode, readJson, readJsonLines, readLines } from "@surgkit/base/internal";
import { nameKey, openTable, TableRow, TableSchema, type Row } from "@surgkit/datasets/internal";
import { HEADER_NAMES } from "./columns.js";

export interface Grid {
  columns: string[];
  rows: AsyncIterable<Row> | Iterable<Row>;
}

/** MS-TCN and the code that follows it put every frame's class on the line below this. */
const FRAME_LEVEL = /^#+\s*frame level recognition/i;
const HEAD_LINES = 8;
const NUMBER = /^[+-]?[\d.,]+(e[+-]?\d+)?$/i;
const HEADER_KEYS = new Set(HEADER_NAMES.map(nameKey));

export const isNumber = (text: string): boolean => NUMBER.test(text);

/** For rows with no header: a class alone, a frame and its class, or a frame and a score for each numbered class. */
function columnsFor(file: string, cells: readonly string[]): string[] {
  const width = cells.findLastIndex(Boolean) + 1;
  if (width === 1) return ["predicted"];
  if (width === 2 && /\d(\.\w+)?$/.test(cells[0]!)) return ["frame", "predicted"];
  // Three numbers may as well be a span and its class, or a frame with its true and its predicted class.
  if (width > 3 && cells.slice(0, width).every(isNumber))
    return ["frame", ...cells.slice(1, width).map((_, i) => `score:${i}`)];
  const remedy = "Add a header, such as operation,start,end,phase or frame,phase.";
  throw badData({ file }, "No column is known to hold the predicted class.", remedy);
}

function gridOf(file: string, columns: string[], rows: Iterable<[cells: string[], line: number]>): Grid {
  const schema = new TableSchema({ file }, columns, { likely: () => "." });
  const all = function* (): Generator<Row> {
    for (const [cells, line] of rows) yield new TableRow(schema, cells, line);
  };
  return { columns, rows: all() };
}

function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.map(textOf).join("|");
  return typeof value === "string" || typeof value === "number" ? String(value) : "";
}

/** Objects, as `eval` takes for classifications, where `span` and `scores` may be nested. */
export function gridOfObjects(file: string, values: readonly unknown[]): Grid {
  const flat = values.map((value): Map<string, unknown> => {
    if (typeof value !== "object" || value === null) return new Map([["predicted", value]]);
    const { span, scores, classes, ...rest } = value as Record<string, unknown>;
    const times = Array.isArray(span) ? { from: span[0] as unknown, to: span[1] as unknown } : (span ?? {});
    const nameOf = (key: string): string =>
      Array.isArray(scores) && Array.isArray(classes) ? textOf(classes[Number(key)]) : key;
    const scored = Object.entries(scores ?? {}).map(([key, score]): [string, unknown] => [
      `score:${nameOf(key)}`,
      score,
    ]);
    return new Map([...Object.entries({ ...rest, ...times }), ...scored]);
  });
  const columns = distinct(flat.flatMap((row) => [...row.keys()]));
  return gridOf(
    file,
    columns,
    flat.map((row, i) => [columns.map((name) => textOf(row.get(name))), i + 1]),
  );
}

/** A list of rows or of classes, or each operation's list of classes under its name. */
async function openJson(file: string): Promise<Grid> {
  const values: unknown[] = [];
  if (extname(file).toLowerCase() !== ".json") {
    for await (const { value } of readJsonLines(file)) values.push(value);
    return gridOfObjects(file, values);
  }
  const document = await readJson(file);
  const lists = Object.entries(Array.isArray(document) ? { document } : (document ?? {})).filter(
    (entry): entry is [string, unknown[]] => Array.isArray(entry[1]),
  );
  if (lists.length === 1 && (Array.isArray(document) || typeof lists[0]![1][0] === "object"))
    return gridOfObjects(file, lists[0]![1]);
  if (lists.length === 0) throw badData({ file }, "It is not a list of predictions.", "Write an array of rows.");
  const rows = lists.flatMap(([operation, own]) =>
    own.map((value, i): [string[], number] => [[operation, textOf(value)], i + 1]),
  );
  return gridOf(file, ["operation", "predicted"], rows);
}

/** Text with no separator but spaces. A class's name may have spaces too. */
async function openSpaced(file: string): Promise<Grid> {
  const lines: { text: string; line: number }[] = [];
  for await (const line of readLines(file)) lines.push(line);
  const marker = lines.findIndex(({ text }) => FRAME_LEVEL.test(text));
  if (marker >= 0 || lines.length === 1) {
    const words = lines
      .slice(marker + 1)
      .flatMap(({ text, line }) => text.split(/\s+/).map((word): [string[], number] => [[word], line]));
    return gridOf(file, ["predicted"], words);
  }
  const top = lines[0]!.text.split(/\s+/);
  const hasHeader =
    !isNumber(top[0]!) && top.some((word) => HEADER_KEYS.has(nameKey(word))) && lines[1]!.text !== lines[0]!.text;
  const first = lines[+hasHeader]!.text.split(/\s+/);
  const columns = hasHeader
    ? top
    : columnsFor(file, !isNumber(first[0]!) ? [lines[0]!.text] : first.every(isNumber) ? first : first.slice(0, 2));
  const cellsOf = (words: string[]): string[] => [
    ...words.slice(0, columns.length - 1),
    words.slice(columns.length - 1).join(" "),
  ];
  return gridOf(
    file,
    columns,
    lines.slice(+hasHeader).map(({ text, line }) => [cellsOf(text.split(/\s+/)), line]),
  );
}

async function isSpaced(file: string): Promise<boolean> {
  const head: string[] = [];
  for await (const { text } of readLines(file)) if (head.push(text) === HEAD_LINES) break;
  if (head.length === 0) throw badData({ file }, "It holds no predictions.", "Check that it was saved in full.");
  return (
    head.some((text) => FRAME_LEVEL.test(text)) ||
    (!/\.[ct]sv$/i.test(file) && !head.some((text) => /[\t,;|]/.test(text)))
  );
}

export async function openGrid(file: string): Promise<Grid> {
  if (/\.(json|jsonl|ndjson)$/i.test(file)) return openJson(file);
  if (!/\.(xls\w?|f?ods|numbers)$/i.test(file) && (await isSpaced(file))) return openSpaced(file);
  try {
    return await openTable(file, { columns: [HEADER_NAMES] });
  } catch (error) {
    if (!(hasCode(error, "BAD_DATA") && error.message.includes("The header has no column"))) throw error;
  }
  const { rows } = await openTable(file, { header: false });
  for await (const { cells } of rows) return { columns: columnsFor(file, cells), rows };
  return { columns: ["predicted"], rows };
}
