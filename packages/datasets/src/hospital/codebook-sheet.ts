// A codebook as a spreadsheet, with a finding on each row.
import type { Origin } from "@surgkit/base/internal";
import type { Finding } from "../records/codebook.js";
import { nameKey } from "../tables/cells.js";
import { openTable, type Row } from "../tables/table.js";
import { describeUnread, unreadColumns, type WarningOptions } from "../tables/columns.js";
import { readYesOrNo, splitList } from "./values.js";

const REQUIRED = ["name", "definition", "scale", "blank means absent"];
export const SHEET_HEADER = [...REQUIRED, "phases", "kind", "title", "multiple", "synonyms", "implication"];

function flag(row: Row, column: string): boolean {
  const value = readYesOrNo(row.text(column));
  if (value === undefined) throw row.error(column, "is neither yes nor no", "Write one of those.");
  return value;
}

function scaleOf(row: Row): string[] {
  const text = row.text("scale");
  const [from, to] = /^(\d{1,3})\s*(?:-|–|to|\.\.)\s*(\d{1,3})$/i.exec(text)?.slice(1).map(Number) ?? [];
  const scale = to ? Array.from({ length: to - from! + 1 }, (_, i) => String(from! + i)) : splitList(text);
  if (scale.length > 1) return scale;
  const remedy = 'List them in rising order, as in "absent | present", or write "1 to 5". Excel turns 1-5 into a date.';
  throw row.error("scale", "does not have two values or more", remedy);
}

function synonymsOf(row: Row): Finding["synonyms"] {
  const text = row.optional("synonyms");
  if (text === undefined) return undefined;
  const entries = splitList(text, ["\n", "|", ";"]).map((item): [string, string[]] => {
    const [, value, words] = /^([^:=]+)[:=](.*)$/s.exec(item) ?? [];
    if (value) return [value.trim(), splitList(words!, [","])];
    throw row.error(
      "synonyms",
      "does not say which value they stand for",
      'Write "absent: none, nil | present: seen".',
    );
  });
  return Object.fromEntries(entries);
}

function findingOf(row: Row): Record<string, unknown> {
  const phases = row.optional("phases");
  const fields = {
    name: row.text("name"),
    title: row.optional("title"),
    definition: row.text("definition"),
    kind: row
      .optional("kind")
      ?.toLowerCase()
      .replace(/[\s_]+/, "-"),
    scale: scaleOf(row),
    multiple: row.optional("multiple") && flag(row, "multiple"),
    synonyms: synonymsOf(row),
    phases: phases && nameKey(phases) !== "all" ? splitList(phases) : undefined,
    blankMeansAbsent: flag(row, "blank means absent"),
    implication: row.optional("implication"),
  };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}

/** Each row as a finding that is yet to be checked. */
export async function readFindingRows(
  file: string,
  { sheet, onWarning }: { sheet?: string } & WarningOptions,
): Promise<{ value: unknown; origin: Origin }[]> {
  const table = await openTable(file, { columns: REQUIRED, sheet });
  for (const text of describeUnread(file, unreadColumns(table.columns, SHEET_HEADER))) onWarning?.(text);
  const rows = [];
  for await (const row of table.rows) rows.push({ value: findingOf(row), origin: row.origin });
  return rows;
}

/** A lone item ends with a bar if it holds a lesser separator, at which it would otherwise be cut. */
const joinList = (items: readonly string[]): string =>
  items.join(" | ") + (items.length === 1 && /[;,]/.test(items[0]!) ? " |" : "");

export function sheetRow(finding: Finding): string[] {
  const { name, definition, scale, blankMeansAbsent, phases = [], kind, title = "", implication = "" } = finding;
  const synonyms = Object.entries(finding.synonyms ?? {}).map(([value, words]) => `${value}: ${words.join(", ")}`);
  const yesOrNo = (value?: boolean): string => (value === undefined ? "" : value ? "yes" : "no");
  const required = [name, definition, joinList(scale), yesOrNo(blankMeansAbsent)];
  return [...required, joinList(phases), kind, title, yesOrNo(finding.multiple), synonyms.join(" | "), implication];
}
