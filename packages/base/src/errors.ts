/** What went wrong, for callers that handle some failures and report the rest. Later releases may add codes. */
export type ErrorCode =
  /** An argument or setting is wrong. The message names it. */
  | "INVALID_ARGUMENT"
  /** A path leads nowhere. Check it. */
  | "FILE_NOT_FOUND"
  /** A file cannot be read, often for lack of permission. */
  | "READ_FAILED"
  /** A file cannot be written, often for lack of permission. */
  | "WRITE_FAILED"
  /** Move `HF_HOME` or `SURGKIT_CACHE`, lower `SURGKIT_CACHE_GB`, or use `--no-cache`. */
  | "DISK_FULL"
  /** Another job is writing to the same folder. Wait for it, stop it, or choose another folder. */
  | "IN_USE"
  /** A recording, manifest, table or other file is of a kind that Surgkit does not read. */
  | "UNSUPPORTED_FORMAT"
  /** A recording is truncated or damaged. Copy it again, or exclude the span that the message gives. */
  | "UNREADABLE_VIDEO"
  /** A model is half-copied, quantised or unsupported. The message lists the files or weights. */
  | "BAD_CHECKPOINT"
  /** A table, label file or question set is wrong. The message gives the file, line and remedy. */
  | "BAD_DATA"
  /** An operation is on both sides of a split, or the model has seen it. Split by patient. */
  | "DATA_LEAK"
  /** Clips or a running job hold footage that is now hidden. Build with `--rebuild`, or run the job again. */
  | "EXCLUDED_FOOTAGE"
  /** An endpoint's address or key is wrong, or it limits the rate. Run again, which resumes. */
  | "ENDPOINT_FAILED"
  /** The learning rate is probably too high. Lower it, and train into a new folder. */
  | "TRAINING_DIVERGED"
  /** The network failed, or a model is gated. Run again, which resumes, or set `HF_TOKEN` or `HF_ENDPOINT`. */
  | "DOWNLOAD_FAILED"
  /** The GPU, its driver or a CUDA build is missing. `surgkit doctor` says which. */
  | "DEVICE_UNAVAILABLE"
  /** The model is too large, or there are too many frames. The message says what would fit. */
  | "OUT_OF_MEMORY"
  /** The prompt is too long, as with `--memory full` on many frames. The message says how many would fit. */
  | "CONTEXT_EXCEEDED"
  /** This is a first run or an upgrade, or a program is missing. Run `surgkit setup`. */
  | "SETUP_REQUIRED"
  /** The compiler lacks C++20, or pip could not fetch. Set `CXX`, or `LIBTORCH` to a copy that you have. */
  | "SETUP_FAILED"
  /** A tensor or model was used after its scope ended or it was disposed of. */
  | "DISPOSED"
  /** An engine, a kernel or a worker process failed. */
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
