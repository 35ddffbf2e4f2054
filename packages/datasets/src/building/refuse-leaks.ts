import { findLeaks } from "../leaks/find-leaks.js";
import { leakError, type Audit, type AuditOptions, type AuditRow } from "../leaks/index.js";

/** Throws if the `heldOut` rows leak into those that a model has `seen`. There is no audit where either has none. */
export async function refuseLeaks(
  seen: readonly AuditRow[],
  heldOut: readonly AuditRow[],
  options: AuditOptions,
): Promise<Audit | undefined> {
  if (seen.length === 0 || heldOut.length === 0) return undefined;
  const audit = await findLeaks(seen, heldOut, options);
  if (!audit.passed) throw leakError(audit);
  return audit;
}
