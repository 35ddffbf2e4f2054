// A report as plain values, which knows nothing of the four forms that it is written in.
import type { Html } from "../html.js";

/** A number in a table. `null` is one that is not defined, and shows as a dash. */
export interface Figure {
  value: number | null;
  interval?: { low: number; high: number };
  /** Decimal places. The default is 1. */
  digits?: number;
  /** Shows a plus sign, as for a difference. */
  signed?: boolean;
  /** In bold, as the best of a column. */
  marked?: boolean;
  /** From 0 to 1: how strongly a page colours the cell. */
  shade?: number;
}

export interface Table {
  title: string;
  note?: string;
  /** Neighbours with the same `group` share a heading above their own. A column of `prose` wraps. */
  columns: readonly { name: string; group?: string; prose?: boolean }[];
  /** The first cell names the row. Text stays text in every form. */
  rows: readonly (readonly (string | Figure)[])[];
  /** On a page, narrow tables that follow each other sit side by side. */
  narrow?: boolean;
}

/** A `chart` appears on the page alone, so a table should hold its numbers too. */
export type Block = { text: string } | { notice: string } | { table: Table } | { chart: Html };

export interface ReportDocument {
  title: string;
  subtitle?: string;
  sections: readonly { title: string; blocks: readonly Block[] }[];
}

export function formatFigure({ value, interval, digits = 1, signed }: Figure): { value: string; interval?: string } {
  const format = (number: number): string => {
    const size = Math.abs(number).toFixed(digits);
    return Number(size) === 0 ? size : `${number < 0 ? "-" : signed ? "+" : ""}${size}`;
  };
  if (value === null) return { value: "–" };
  return { value: format(value), interval: interval && `${format(interval.low)} to ${format(interval.high)}` };
}

/** The upper row of headings, or none if no column has a group. `first` counts from 0. */
export function columnGroups({ columns }: Table): { name: string; first: number; count: number }[] {
  const groups: ReturnType<typeof columnGroups> = [];
  for (const [first, { group: name = "" }] of columns.entries()) {
    if (groups.at(-1)?.name === name) groups.at(-1)!.count++;
    else groups.push({ name, first, count: 1 });
  }
  return groups.some(({ name }) => name) ? groups : [];
}

export const isNumeric = ({ rows }: Table, column: number): boolean =>
  rows.some((cells) => typeof cells[column] === "object");

/** Line breaks and control characters would end a row or a comment. */
export const onOneLine = (text: string): string => text.replace(/[\s\p{Cc}]+/gu, " ").trim();
