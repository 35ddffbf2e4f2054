import { findLeaks } from "../leaks/find-leaks.js";
import type { Audit, AuditOptions, AuditRow, SideRows } from "../leaks/types.js";
import { readSide } from "./sides.js";

/** The path of a manifest, question set, list, table or folder, or else the rows themselves. */
export type AuditSide = string | readonly AuditRow[];

/** Finds what a test set shares with a training set. A leak is a result, not an error: see `passed`. */
export async function auditSplit(train: AuditSide, test: AuditSide, options: AuditOptions = {}): Promise<Audit> {
  const warnings: string[] = [];
  const rowsOf = (side: AuditSide): SideRows =>
    typeof side === "string" ? readSide(side, { ...options, onWarning: (text) => void warnings.push(text) }) : side;
  const audit = await findLeaks(rowsOf(train), rowsOf(test), options);
  return { ...audit, warnings: [...warnings, ...audit.warnings] };
}
