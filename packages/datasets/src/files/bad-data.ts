import { SurgkitError } from "@surgkit/base";
import type { ZodType } from "zod";

/** A place in a user's file. `line` counts from 1, and is a spreadsheet's row number. */
export interface Origin {
  file: string;
  line?: number;
}

export const formatOrigin = ({ file, line }: Origin): string => (line === undefined ? file : `${file}, line ${line}`);

/** `problem` and `remedy` are whole sentences. */
export function badData(origin: Origin, problem: string, remedy: string, cause?: unknown): SurgkitError {
  return new SurgkitError("BAD_DATA", `${formatOrigin(origin)}: ${problem} ${remedy}`, { cause });
}

/** Checks a value that was read from a file, and names the keys that are wrong. */
export function checked<T>(schema: ZodType<T>, value: unknown, origin: Origin): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues
    .slice(0, 5)
    .map(({ path, message }) => (path.length > 0 ? `${path.join(".")}: ${message}` : message));
  throw badData(origin, `${problems.join("; ")}.`, "Correct that and try again.");
}

/** What each of Surgkit's own files, or each row of a JSON Lines file, begins with. */
export interface Stamp {
  format: string;
  version: number;
}

/** Refuses another kind of file, or a newer one. A value with no stamp passes, since people write some files by hand. */
export function checkStamp(value: unknown, expected: Stamp, origin: Origin): void {
  const { format = expected.format, version = expected.version } = (value ?? {}) as Record<string, unknown>;
  if (format !== expected.format) {
    const problem = `Its format is ${JSON.stringify(format)}, not "${expected.format}".`;
    throw badData(origin, problem, "Check that this is the file you meant.");
  }
  if (!(Number(version) >= 1 && Number(version) <= expected.version)) {
    const problem = `It has version ${JSON.stringify(version)} of ${expected.format}, and this release reads up to ${expected.version}.`;
    throw badData(origin, problem, "Upgrade Surgkit to read it.");
  }
}
