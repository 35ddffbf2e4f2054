import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { extname } from "node:path";
import { fileError, invalidArgument, writeAtomically } from "@surgkit/base/internal";
import { formatCsv } from "@surgkit/report/internal";
import type { Cohort } from "../types.js";
import { writeCohortPage } from "./page.js";
import { operationRows, sheetsOf, UNUSUAL_COLUMN } from "./sheets.js";

const CREATOR = "Surgkit cohort";

async function writeWorkbook(path: string, cohort: Cohort): Promise<void> {
  // Loaded on demand, since most reports are pages. It stores text as text, so no cell can be a formula.
  const { writeXlsx } = await import("hucre/xlsx");
  const sheets = sheetsOf(cohort).map(({ name, rows }) => {
    const widths = rows[0]!.map((_, i) => rows.reduce((most, row) => Math.max(most, String(row[i] ?? "").length), 8));
    const cells = new Map(rows[0]!.map((value, i) => [`0,${i}`, { value, style: { font: { bold: true } } }]));
    return {
      name,
      rows,
      cells,
      columns: widths.map((width) => ({ width: Math.min(width + 2, rows[0]!.length > 1 ? 60 : 160) })),
      freezePane: { rows: 1 },
    };
  });
  await writeAtomically(path, await writeXlsx({ sheets, properties: { creator: CREATOR } }));
}

async function isOurs(path: string, isWorkbook: boolean): Promise<boolean> {
  const bytes = await readFile(path).catch((error: unknown) => {
    throw fileError(error, "read", path);
  });
  if (bytes.length === 0) return true;
  if (!isWorkbook) return bytes.toString("utf8", 0, 4096).split("\n")[0]!.includes(UNUSUAL_COLUMN);
  const { readXlsx } = await import("hucre/xlsx");
  return (await readXlsx(bytes, { sheets: [] }).catch(() => undefined))?.properties?.creator === CREATOR;
}

/** Throws what `writeCohort` would of the path, so that a job can fail before its work. */
export async function checkCohortPath(path: string): Promise<void> {
  const extension = extname(path).toLowerCase();
  if (!/^\.(html?|csv|xlsx)$/.test(extension))
    throw invalidArgument(`Cannot tell what to write to ${path}. End its name in .html, .csv or .xlsx.`);
  // Labels are tables too, and a slip of the hand must not lose them.
  if (!extension.startsWith(".htm") && existsSync(path) && !(await isOurs(path, extension === ".xlsx")))
    throw invalidArgument(`${path} is not a cohort's report, and would be lost. Move it, or write somewhere else.`);
}

/**
 * Writes a page, a CSV with a row for each operation, or an Excel workbook, as `path` ends in `.html`, `.csv` or `.xlsx`.
 * It replaces no table but an earlier report.
 */
export async function writeCohort(path: string, cohort: Cohort): Promise<void> {
  await checkCohortPath(path);
  if (/\.xlsx$/i.test(path)) return writeWorkbook(path, cohort);
  return /\.csv$/i.test(path) ? writeAtomically(path, formatCsv(operationRows(cohort))) : writeCohortPage(path, cohort);
}
