export type { Audit, AuditCounts, AuditOptions, AuditRow, AuditSide, Overlap, OverlapReason } from "./types.js";
