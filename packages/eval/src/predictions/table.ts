import { SurgkitError } from "@surgkit/base";
import { tryParseJson, type Origin } from "@surgkit/base/internal";
import { openTable, type Row, type Table } from "@surgkit/datasets/internal";
import { matchFields, spellingsOf } from "./fields.js";

/** `score:hook` or `scores.hook` */
const SCORE_COLUMN = /^scores?\s*[:._]\s*(.+)$/i;
const STRUCTURED = ["span", "scores", "classes", "label", "support", "frames", "controls", "footage"];

/** One of these columns shows which row is the header. */
async function open(file: string): Promise<Table> {
  let first: unknown;
  for (const column of [...spellingsOf("prediction"), "labels", "label", "answer"]) {
    try {
      return await openTable(file, { columns: [column] });
    } catch (error) {
      if (!(error instanceof SurgkitError && error.message.includes("The header has no column"))) throw error;
      first ??= error;
    }
  }
  throw first;
}

const parseCell = (text: string): unknown => (/^[[{]/.test(text) ? (tryParseJson(text) ?? text) : text);

function cellOf(row: Row, field: string, column: number): unknown {
  const text = row.optional(column);
  if (text === undefined) return field === "labels" ? [] : ["prediction", "reference"].includes(field) ? "" : undefined;
  if (["from", "to", "duration"].includes(field) && !text.includes(":")) return row.number(column);
  if (STRUCTURED.includes(field)) return parseCell(text);
  if (field !== "labels" && field !== "reference") return text;
  const list = parseCell(text);
  if (field === "labels") return Array.isArray(list) ? list : text.split(/\s*[|;]\s*/);
  return Array.isArray(list) && list.length > 0 && list.every((item) => typeof item === "string") ? list : text;
}

export async function* tableRows(file: string): AsyncGenerator<{ fields: Record<string, unknown>; origin: Origin }> {
  const { columns, rows } = await open(file);
  const own = [...matchFields(columns, { file })].map(([field, name]) => [field, columns.indexOf(name)] as const);
  const classes = columns.flatMap((name, column) => {
    const match = SCORE_COLUMN.exec(name);
    return match ? { name: match[1]!, column } : [];
  });
  const hasScores = classes.length > 0 && !own.some(([field]) => field === "prediction");
  for await (const row of rows) {
    const fields = Object.fromEntries(own.map(([field, column]) => [field, cellOf(row, field, column)]));
    if (hasScores) {
      // Tasks that share a table each leave the other tasks' classes blank.
      const filled = classes.filter(({ column }) => row.optional(column) !== undefined);
      fields.scores = Object.fromEntries(filled.map(({ name, column }) => [name, row.number(column)]));
    }
    yield { fields, origin: row.origin };
  }
}
