import { createReadStream } from "node:fs";
import { badData, explainReading } from "@surgkit/base/internal";
import { unescapeFormula } from "@surgkit/report/internal";
import Papa from "papaparse";
import { commonest, HEAD_ROWS, isFilled, tidy, type Grid, type RawRow } from "./cells.js";
import { fenceFilter, openingFence } from "./fences.js";

/** The comma is last, since it also occurs inside the cells of tables that use another. */
const SEPARATORS = ["\t", ";", "|", ","];
const SEPARATOR_LINE = /^"?sep=(.)"?[\t;,]*(?=\n|$)/i;
const MAX_ROW_LENGTH = 2e6;
const QUOTING = 'Put a cell that holds a quotation mark inside quotes, and double the mark, as in "a 5"" port".';

const countLines = (text: string): number => (text.includes("\n") ? text.split("\n").length - 1 : 0);

/** The file's text in pieces, with plain line ends. The last piece is marked. */
async function* readText(file: string): AsyncGenerator<{ text: string; last: boolean }, void> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let held = "";
  try {
    for await (const chunk of createReadStream(file)) {
      const text = held + decoder.decode(chunk as Buffer, { stream: true });
      // A carriage return that ends a chunk waits for its line feed.
      held = text.endsWith("\r") ? "\r" : "";
      yield { text: text.slice(0, text.length - held.length).replace(/\r\n?/g, "\n"), last: false };
    }
    yield { text: decoder.decode(), last: true };
  } catch (error) {
    throw explainReading(error, file);
  }
}

/** The parser sees no quotes in `a, "b"`, because of the space. */
const unquote = (cell: string): string => /^ +"(.*)" *$/s.exec(cell)?.[1]!.replaceAll('""', '"') ?? cell;

/** Parses the rows that `text` holds whole. `broken` is the line of a row with wrong quoting, before which they stop. */
function parseRows(
  text: string,
  delimiter: string,
  line: number,
  last: boolean,
): { rows: RawRow[]; rest: string; line: number; broken: boolean } {
  const parser = new Papa.Parser({ delimiter, newline: "\n" });
  const { data, errors, meta } = parser.parse(text, 0, !last) as Papa.ParseResult<string[]>;
  const whole = Math.min(data.length, errors[0]?.row ?? Infinity);
  // Most pieces need nothing but trimming, and one test of the piece is far cheaper than one of each cell.
  const plain = !/["'\u0080-\uffff]/.test(text);
  const rows: RawRow[] = [];
  for (const cells of data.slice(0, whole)) {
    const first = line++;
    for (let i = 0; i < cells.length; i++) {
      const cell = cells[i]!;
      if (!plain) line += countLines(cell);
      cells[i] = plain ? cell.trim() : unescapeFormula(tidy(unquote(cell)).trim()).trim();
    }
    if (cells.some(isFilled)) rows.push({ cells, line: first });
  }
  return { rows, rest: text.slice(meta.cursor), line, broken: whole < data.length };
}

/** Papa's own Node stream drops quoting errors, and is far slower than its parser when the reader lags. */
async function* readPages(file: string, separator: string, fence?: number): AsyncGenerator<RawRow[], void> {
  const isInside = fenceFilter(file, fence);
  let [rest, line] = ["", 1];
  for await (const piece of readText(file)) {
    const text = line === 1 ? (rest + piece.text).replace(SEPARATOR_LINE, "") : rest + piece.text;
    if (text.includes("\0")) {
      const origin = { file, line: line + countLines(text.slice(0, text.indexOf("\0"))) };
      throw badData(origin, "It holds a NUL character, which plain text does not.", "Save it as CSV in UTF-8.");
    }
    const parsed = parseRows(text, separator, line, piece.last);
    ({ rest, line } = parsed);
    yield parsed.rows.filter(isInside);
    if (parsed.broken) throw badData({ file, line }, "A quoted cell does not end where it should.", QUOTING);
    if (rest.length > MAX_ROW_LENGTH) {
      throw badData({ file, line }, "The row has over 2 million characters, or a quote is never closed.", QUOTING);
    }
  }
}

/** The file under each separator that it may have, the likeliest first. */
export async function delimitedGrids(file: string): Promise<Grid[]> {
  let start = { text: "", last: false };
  for await (const { text, last } of readText(file)) {
    start = { text: start.text + text, last };
    if (countLines(start.text) > HEAD_ROWS || start.text.length > MAX_ROW_LENGTH) break;
  }
  const declared = SEPARATOR_LINE.exec(start.text)?.[1];
  const text = start.text.replace(SEPARATOR_LINE, "").split("\n", HEAD_ROWS).join("\n");
  const present = SEPARATORS.filter((separator) => separator === "," || text.includes(separator));
  return (declared ? [declared] : present)
    .map((separator) => {
      const all = parseRows(`${text}\n`, separator, 1, false).rows;
      const fence = openingFence(all);
      const head = all.filter(({ line }) => line > (fence ?? 0));
      // The right separator gives the most rows of one width.
      const { count } = commonest(head.map(({ cells }) => cells.length).filter((width) => width > 1));
      return { separator, head, count, pages: () => readPages(file, separator, fence) };
    })
    .sort((a, b) => b.count - a.count);
}
