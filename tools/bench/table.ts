import type { BenchResult } from "./benchmark.js";

const figure = (value: number): string => value.toLocaleString("en", { maximumSignificantDigits: 3 });

export function formatTable({ cases, skipped }: BenchResult): string {
  const header = ["case", "ours", "peer", "peer / ours", "target", ""];
  const rows = cases.map(({ name, ours, peer, unit, target }) => [
    name,
    `${figure(ours)} ${unit}`,
    `${figure(peer)} ${unit}`,
    ...(target > 0 ? [figure(peer / ours), figure(target), peer / ours >= target ? "met" : "MISSED"] : ["", "", ""]),
  ]);
  const widths = header.map((_, column) => Math.max(...[header, ...rows].map((row) => row[column]!.length)));
  const align = (cell: string, column: number): string =>
    column === 0 ? cell.padEnd(widths[0]!) : cell.padStart(widths[column]!);
  const lines = [header, ...rows].map((row) => row.map(align).join("  ").trimEnd());
  return [...lines, ...skipped.map(({ name, reason }) => `${name} was skipped: ${reason}`)].join("\n");
}
