// Times and amounts as people read them. This file imports nothing, so that a web page can use it too.

/** `HH:MM:SS.mmm`, as WebVTT has it. */
export function formatTimestamp(seconds: number): string {
  const milliseconds = Math.round(1000 * seconds);
  const hours = String(Math.floor(milliseconds / 3_600_000)).padStart(2, "0");
  return hours + new Date(milliseconds % 3_600_000).toISOString().slice(13, 23);
}

const rounded = (seconds: number, decimals: number): number => Math.round(seconds * 10 ** decimals) / 10 ** decimals;

/** `M:SS` or `H:MM:SS`, as a player shows it: in whole seconds that have passed, or rounded to up to three `decimals`. */
export function formatClock(seconds: number, decimals = 0): string {
  const timestamp = formatTimestamp(decimals > 0 ? rounded(seconds, decimals) : seconds);
  return timestamp.slice(0, decimals > 0 ? undefined : -4).replace(/^(00:)?0?|\.000$|(?<=\.\d+)0+$/g, "");
}

/** Such as `1:02:03` or `0:00:01.5`. It always has hours, so that a column lines up. */
export const formatElapsed = (seconds: number): string =>
  formatTimestamp(rounded(Math.abs(seconds), 1)).replace(/^0|(\.0)?00$/g, "");

/** Such as `1.234 s`. */
export const formatSeconds = (seconds: number): string => `${Number(seconds.toFixed(3))} s`;

/** Roughly, such as `4 min`. */
export function formatDuration(seconds: number): string {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function formatBytes(bytes: number): string {
  return bytes < 1e9 ? `${Math.ceil(bytes / 1e6)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}

export const formatCount = (count: number): string => count.toLocaleString("en");

/** A table for a terminal. Text goes to the left of its column, and numbers to the right. */
export function formatColumns(header: readonly string[], rows: readonly (string | number)[][]): string {
  if (rows.length === 0) return "";
  const all = [header, ...rows].map((row) => row.map(String));
  const widths = header.map((_, i) => all.reduce((most, row) => Math.max(most, row[i]!.length), 0));
  const pad = (cell: string, i: number): string =>
    typeof rows[0]![i] === "number" ? cell.padStart(widths[i]!) : cell.padEnd(widths[i]!);
  return `${all.map((row) => row.map(pad).join("  ").trimEnd()).join("\n")}\n`;
}
