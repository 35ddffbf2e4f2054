// Tables and plain lists of paths.
import { badData, readLines } from "@surgkit/base/internal";
import type { ListedRow } from "../leaks/types.js";
import { HEAD_ROWS, isFilled, quoted } from "../tables/cells.js";
import { openTable, type Row } from "../tables/table.js";
import { matchColumns, pickFields } from "./columns.js";

/** A path, and then perhaps a label. Paths may hold spaces, so it is the extension that ends one. */
const PATH = /^"?(.*\.(?:mp4|m4v|avi|mov|mkv|webm|mpe?g|wmv|m?ts|png|jpe?g|bmp|tiff?|webp|json|txt))(?:["\s,;]|$)/is;
const isComment = (text: string): boolean => /^#(\s|$)/.test(text);

const pathIn = (cells: readonly string[]): string | undefined =>
  cells.map((cell) => PATH.exec(cell)?.[1]).find((path) => path !== undefined);

async function headOf(rows: AsyncIterable<Row>): Promise<string[][]> {
  const head: string[][] = [];
  for await (const { cells } of rows) {
    if (!isComment(cells[0]!) && head.push(cells.filter(isFilled)) === HEAD_ROWS) break;
  }
  return head;
}

/** A column that the header must have, if there is a header that we understand. */
function keyColumn(head: readonly string[][]): string | undefined {
  // A title may name a file, but once two rows do, the data has begun, and a label such as "clip" is no header.
  let paths = 0;
  for (const cells of head) {
    if (pathIn(cells) === undefined) {
      const { video, operation } = matchColumns(cells);
      if (video ?? operation) return video ?? operation;
    } else if (++paths === 2) break;
  }
  return undefined;
}

async function* tableRows(file: string, key: string): AsyncGenerator<ListedRow, void> {
  const table = await openTable(file, { columns: [key] });
  const columns = matchColumns(table.columns);
  for await (const row of table.rows) {
    // Throws, with the line, if the cell is blank.
    if (!columns.operation || !row.optional(columns.operation)) row.text(key);
    const fields = pickFields(columns, (name) => row.optional(name))!;
    yield { ...fields, video: (columns.video ? undefined : pathIn(row.cells)) ?? fields.video, line: row.origin.line };
  }
}

type Lines = AsyncIterable<Pick<Row, "cells" | "origin">>;

async function* wholeLines(file: string): Lines {
  for await (const { text, line } of readLines(file))
    if (/[^\s,;"]/.test(text)) yield { cells: [text], origin: { file, line } };
}

/** What stands above the first path is a title or a header. */
async function* pathRows(lines: Lines): AsyncGenerator<ListedRow, void> {
  let started = false;
  for await (const { cells, origin } of lines) {
    if (isComment(cells[0]!)) continue;
    const first = cells.find(isFilled)!;
    const video = pathIn(cells) ?? (/^\S*[\\/]\S+(\s+-?\d+)*$/.test(first) ? first.split(/\s/)[0] : undefined);
    if (video !== undefined) yield { video, line: origin.line };
    else if (started)
      throw badData(origin, `${quoted(first)} is not the path of a video or image.`, "Correct or delete the row.");
    started ||= video !== undefined;
  }
}

/** Folders of frames or operations' names, each perhaps with numbers after it, as in `case7_1 0 150 -1`. */
async function* nameRows(lines: Lines): AsyncGenerator<ListedRow, void> {
  for await (const { cells, origin } of lines) {
    if (isComment(cells[0]!)) continue;
    const [name, ...rest] = cells.filter(isFilled) as [string, ...string[]];
    // A number alone may be a part of the name, as in "Case 7", unless the name is a path.
    const video = /[\\/]/.test(name) ? name.replace(/(\s+-?\d+){1,3}$/, "") : name;
    if (rest.length > 0 && !/[\\/]/.test(name)) {
      const remedy = 'Add a header that names one column "path" or "operation".';
      throw badData(origin, "It is not clear which column says what each sample is.", remedy);
    }
    yield { video, line: origin.line, operation: /[\\/]/.test(video) ? undefined : video };
  }
}

/** Reads a CSV, TSV or Excel table with or without a header, or a list with a path at the start of each line. */
export async function* readList(file: string): AsyncGenerator<ListedRow, void> {
  const { rows } = await openTable(file, { header: false });
  const head = await headOf(rows);
  const key = keyColumn(head);
  if (key !== undefined) return yield* tableRows(file, key);
  const withPaths = head.filter((cells) => pathIn(cells) !== undefined);
  if (withPaths.length === 0) return yield* nameRows(rows);
  // In a list that is no table, a comma is a part of its path.
  const isPlain = !/\.xls[xm]$/i.test(file) && withPaths.some(({ length }) => length === 1);
  yield* pathRows(isPlain ? wholeLines(file) : rows);
}
