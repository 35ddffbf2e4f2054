export { auditSplit, type AuditSide } from "./audit.js";
