export { auditSplit } from "./audit.js";
export { describeAudit, leakError } from "./describe.js";
export type { Audit, AuditCounts, AuditOptions, AuditRow, AuditSide, Overlap, OverlapReason } from "./types.js";
