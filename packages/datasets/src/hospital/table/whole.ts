// In a table with no column of starts, a row labels its whole recording. This refuses the rows that cannot mean that.
import { badData } from "@surgkit/base/internal";
import { quoted } from "../../tables/cells.js";
import type { Row } from "../../tables/row.js";
import type { RecordingIndex } from "../recording-index.js";
import type { Columns } from "./columns.js";
import type { Mapping } from "./mapping.js";

const NAMES_TIME = /time|frame|second|minute|onset|start|begin|(^|[^a-z])(t|s|secs?|ms|mins?|from|at)($|[^a-z])/i;
const IS_TIME = /^\d[\d:.,\s'"hmsinec]*$/i;

function checkFile(row: Row, columns: Columns, recordings: RecordingIndex): void {
  if (columns.recording === undefined) return;
  const { recording, fileIndex } = recordings.find(row.text(columns.recording));
  if (recording.files.length === 1 || (fileIndex === undefined && !(columns.file && row.optional(columns.file))))
    return;
  const column = fileIndex === undefined ? columns.file! : columns.recording;
  throw row.error(column, `is only part of ${recording.name}`, "Name the operation alone, or add columns of times.");
}

/** Labels that change along with a column of times are of those times. */
function checkTimes(rows: readonly Row[], { unread, tasks, caption }: Columns): void {
  const labels = [...tasks.values(), ...(caption ? [caption] : [])];
  for (const [column, index] of unread) {
    // As raw cells, since a spreadsheet's error in a column that is not read does no harm.
    const [first, ...later] = NAMES_TIME.test(column)
      ? rows.filter(({ cells }) => IS_TIME.test(cells[index] ?? ""))
      : [];
    const other = later.find((row) => labels.some((own) => row.optional(own) !== first!.optional(own)));
    if (!other || later.every(({ cells }) => cells[index] === first!.cells[index])) continue;
    throw badData(
      other.origin,
      `The labels change with the column ${quoted(column)}, but no column says when a span starts and ends.`,
      'Name the columns "start" and "end", with one time in both for a spot check. If each row lasts until the next, ' +
        'name it "start" and set "untilNext": true in a mapping. If rows label whole recordings, set "columns": { "from": null }.',
    );
  }
}

/** `rows` are one recording's. */
export function checkWhole(rows: readonly Row[], columns: Columns, mapping: Mapping, recordings: RecordingIndex): void {
  for (const row of rows) checkFile(row, columns, recordings);
  if (mapping.columns.from !== null) checkTimes(rows, columns);
}
