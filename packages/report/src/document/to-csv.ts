import { formatCsv } from "../csv.js";
import type { Block, ReportDocument } from "./model.js";

const HEADER = ["section", "table", "row", "group", "column", "value", "low", "high"];

function records(block: Block): unknown[][] {
  if ("chart" in block) return [];
  if (!("table" in block)) return [["", "", "", "note", "notice" in block ? block.notice : block.text]];
  const { title, note, columns, rows } = block.table;
  const cells = rows.flatMap(([first, ...rest]) =>
    rest.map((cell, i) => [
      title,
      typeof first === "object" ? first.value : first,
      columns[i + 1]!.group,
      columns[i + 1]!.name,
      ...(typeof cell === "string" ? [cell] : [cell.value, cell.interval?.low, cell.interval?.high]),
    ]),
  );
  return note ? [...cells, [title, "", "", "note", note]] : cells;
}

/** One line for each cell, unrounded, so that tables of different shapes share one header. */
export function toCsv({ sections }: ReportDocument): string {
  const lines = sections.flatMap(({ title, blocks }) => blocks.flatMap(records).map((record) => [title, ...record]));
  return formatCsv([HEADER, ...lines.map((line) => HEADER.map((_, i) => line[i]))]);
}
