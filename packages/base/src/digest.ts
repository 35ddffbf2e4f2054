import { createHash } from "node:crypto";

/** SHA-256, as 64 hexadecimal digits. Ids and stored files hold these, so the rule can never change. */
export const digestJson = (value: unknown): string => createHash("sha256").update(JSON.stringify(value)).digest("hex");
