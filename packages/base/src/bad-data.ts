import { SurgkitError, type ErrorCode } from "./errors.js";

/** A place in a user's file. `line` counts from 1, and is a spreadsheet's row number. */
export interface Origin {
  file: string;
  line?: number;
  /** What a fault in this kind of file is reported as, if not `BAD_DATA`. */
  code?: ErrorCode;
}

export const formatOrigin = ({ file, line }: Origin): string => (line === undefined ? file : `${file}, line ${line}`);

/** `problem` and `remedy` are whole sentences. */
export function badData(origin: Origin, problem: string, remedy: string, cause?: unknown): SurgkitError {
  return new SurgkitError(origin.code ?? "BAD_DATA", `${formatOrigin(origin)}: ${problem} ${remedy}`, { cause });
}

/** As much of a zod schema as is used here, so that this package need not install zod. */
export interface Schema<T> {
  safeParse(
    value: unknown,
  ): { success: true; data: T } | { success: false; error: { issues: { path: PropertyKey[]; message: string }[] } };
}

/** Checks a value that was read from a file, and names the keys that are wrong. */
export function checked<T>(
  schema: Schema<T>,
  value: unknown,
  origin: Origin,
  remedy = "Correct that and try again.",
): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues
    .slice(0, 5)
    .map(({ path, message }) => (path.length > 0 ? `${path.join(".")}: ${message}` : message));
  throw badData(origin, `${problems.join("; ")}.`, remedy);
}
