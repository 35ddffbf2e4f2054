import { createHash } from "node:crypto";

/** History's files are named by it, so the rule can never change. */
export const digest = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 24);
