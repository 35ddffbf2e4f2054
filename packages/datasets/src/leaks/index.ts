export { describeAudit, leakError } from "./describe.js";
export type { Audit, AuditCounts, AuditOptions, AuditRow, Overlap, OverlapReason } from "./types.js";
