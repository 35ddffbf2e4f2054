import { formatColumns, formatDuration, groupBy, some } from "@surgkit/base/internal";
import type { WrittenFolder } from "@surgkit/study";
import type { Terminal } from "../../terminal/terminal.js";

/** Prints what `predict` or `smooth` wrote, and then what failed. */
export function printWritten(terminal: Terminal, result: WrittenFolder): void {
  const { timelines, excluded, failed } = result;
  const rows = timelines.map(({ operation, path, segments, unknown }) => {
    const counts = [...groupBy(segments, ({ task }) => task)].map(([task, { length }]) => `${length} ${task}`);
    const seconds = unknown.reduce((sum, { from, to }) => sum + to - from, 0);
    return [operation, counts.join(", ") || "none", seconds > 0 ? formatDuration(seconds) : "none", path];
  });
  terminal.printResult(result, formatColumns(["Operation", "Predicted segments", "Unknown", "File"], rows));
  const notices = timelines.flatMap(({ operation, notices: own }) => own.map((text) => ({ operation, text })));
  for (const [text, own] of groupBy(notices, (notice) => notice.text))
    terminal.notice([`${some(own.map(({ operation }) => operation))}: ${text}`]);
  if (excluded.length > 0)
    terminal.notice([`These are excluded throughout, so they have no timeline: ${some(excluded)}.`]);
  if (failed.length === 0) return;
  process.exitCode = 1;
  terminal.log(`error: ${failed.length} of ${failed.length + timelines.length} operations have no timeline:`);
  for (const { operation, message } of failed) terminal.log(`  ${operation}: ${message}`);
}
