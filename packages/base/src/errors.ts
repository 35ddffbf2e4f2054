/** What went wrong, for callers that handle some failures and report the rest. Later releases may add codes. */
export type ErrorCode =
  | "INVALID_ARGUMENT"
  | "FILE_NOT_FOUND"
  | "READ_FAILED"
  | "WRITE_FAILED"
  | "DISK_FULL"
  | "IN_USE"
  | "UNSUPPORTED_FORMAT"
  | "UNREADABLE_VIDEO"
  | "BAD_CHECKPOINT"
  | "BAD_DATA"
  | "DATA_LEAK"
  | "EXCLUDED_FOOTAGE"
  | "ENDPOINT_FAILED"
  | "TRAINING_DIVERGED"
  | "DOWNLOAD_FAILED"
  | "DEVICE_UNAVAILABLE"
  | "OUT_OF_MEMORY"
  | "CONTEXT_EXCEEDED"
  | "SETUP_REQUIRED"
  | "SETUP_FAILED"
  | "DISPOSED"
  | "ENGINE_FAILED";

/** A failure that the user can act on. Its message names the file or argument, the cause and the remedy. */
export class SurgkitError extends Error {
  override readonly name = "SurgkitError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export const hasCode = (error: unknown, ...codes: ErrorCode[]): error is SurgkitError =>
  error instanceof SurgkitError && codes.includes(error.code);

/** For a job that reports a bad input and goes on. A bug or an unfinished set-up would spoil every input, so it is thrown. */
export function inputFault(error: unknown): SurgkitError {
  if (error instanceof SurgkitError && !error.code.startsWith("SETUP")) return error;
  throw error;
}

export function invalidArgument(message: string): SurgkitError {
  return new SurgkitError("INVALID_ARGUMENT", message);
}

export function checkInteger(name: string, value: number, least: number, most = Number.MAX_SAFE_INTEGER): void {
  if (Number.isInteger(value) && value >= least && value <= most) return;
  const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
  throw invalidArgument(`${name} must be a whole number ${range}, not ${String(value)}.`);
}

export function checkChoice(name: string, value: string, choices: readonly string[]): void {
  if (choices.includes(value)) return;
  throw invalidArgument(`${name} must be one of ${choices.join(", ")}, not ${JSON.stringify(value)}.`);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The code of a failed system call, such as `ENOENT`. */
export function systemCode(error: unknown): string | undefined {
  return error instanceof Error && "syscall" in error ? (error as NodeJS.ErrnoException).code : undefined;
}

/** Explains a failed file-system call. Any other error is returned as it is. */
export function fileError(cause: unknown, action: "read" | "write", path: string): unknown {
  const explain = (code: ErrorCode, reason: string): SurgkitError =>
    new SurgkitError(code, `Cannot ${action} ${path}: ${reason}`, { cause });
  const failed = action === "read" ? "READ_FAILED" : "WRITE_FAILED";
  switch (systemCode(cause)) {
    case undefined:
      return cause;
    case "ENOSPC":
    case "EDQUOT":
      return explain("DISK_FULL", "the disk is full. Free some space and try again.");
    case "ENOENT":
      return explain("FILE_NOT_FOUND", "there is no such file or folder. Check the path.");
    case "ENOTDIR":
    case "EEXIST":
      return explain(failed, "part of that path is a file, not a folder. Check the path.");
    case "EISDIR":
      return explain(failed, "it is a folder. Give the path of a file.");
    case "EACCES":
    case "EPERM":
    case "EROFS":
      return explain(failed, "permission was denied. Change its permissions or use another place.");
    default:
      return explain(failed, `${messageOf(cause)}.`);
  }
}

/** The first few of a list, for a message. */
export function some(names: readonly string[], most = 8): string {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}
