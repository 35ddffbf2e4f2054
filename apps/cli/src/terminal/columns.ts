/** Text goes to the left of its column, and numbers to the right. */
export function columns(header: readonly string[], rows: readonly (string | number)[][]): string {
  if (rows.length === 0) return "";
  const all = [header, ...rows].map((row) => row.map(String));
  const widths = header.map((_, i) => all.reduce((most, row) => Math.max(most, row[i]!.length), 0));
  const pad = (cell: string, i: number): string =>
    typeof rows[0]![i] === "number" ? cell.padStart(widths[i]!) : cell.padEnd(widths[i]!);
  return `${all.map((row) => row.map(pad).join("  ").trimEnd()).join("\n")}\n`;
}
