import { dirname } from "node:path";
import { SurgkitError, type ErrorCode } from "@surgkit/base";

/** An error as the HTTP API reports it. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export const busy = (what: string): ApiError => new ApiError(429, "BUSY", `${what} Try again in a moment.`);
export const invalid = (message: string): ApiError => new ApiError(400, "INVALID_ARGUMENT", message);
export const justChanged = (recording: string): ApiError =>
  new ApiError(409, "CHANGED", `${recording} has just changed. Try again.`);

const STATUS: Partial<Record<ErrorCode, number>> = {
  INVALID_ARGUMENT: 400,
  CONTEXT_EXCEEDED: 400,
  FILE_NOT_FOUND: 404,
  EXCLUDED_FOOTAGE: 410,
  UNSUPPORTED_FORMAT: 422,
  UNREADABLE_VIDEO: 422,
  BAD_DATA: 422,
};

/** System calls that write nothing. */
const READING = /^(read|scandir|opendir|l?stat|access|realpath|spawn|connect|listen)/;

/** A full disk or a read-only folder, however deep among the causes. */
function failedSave(error: unknown): ApiError | undefined {
  if (!(error instanceof Error)) return undefined;
  const { code, syscall = "", path } = error as NodeJS.ErrnoException;
  if (code === "READ_FAILED" || READING.test(syscall)) return undefined;
  const folder = path === undefined ? undefined : dirname(path);
  if (code === "ENOSPC" || code === "EDQUOT") {
    const disk = folder ? `the disk that holds ${folder}` : "the disk";
    const problem = code === "ENOSPC" ? `${disk} is full` : `your share of ${disk} is full`;
    return new ApiError(500, "DISK_FULL", `Nothing was saved, because ${problem}. Free some space, and try again.`);
  }
  if (code === "EROFS" || code === "EACCES" || (code === "EPERM" && folder)) {
    const problem = `Nothing was saved, because the folder ${folder ? `${folder} ` : ""}is read-only for the studio`;
    return new ApiError(500, "WRITE_FAILED", `${problem}. Ask for permission to write there, and try again.`);
  }
  if (code === "EFBIG") {
    const problem = "Nothing was saved, because the studio may not write so large a file here";
    return new ApiError(500, "DISK_FULL", `${problem}. Ask whoever looks after this computer to allow it.`);
  }
  // A network drive that has gone, say.
  if (code === "WRITE_FAILED")
    return failedSave(error.cause) ?? new ApiError(500, code, `Nothing was saved. ${error.message}`);
  return failedSave(error.cause);
}

export function toApiError(error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  const unsaved = failedSave(error);
  if (unsaved) return unsaved;
  if (error instanceof SurgkitError) return new ApiError(STATUS[error.code] ?? 500, error.code, error.message);
  const { name, message, statusCode = 500 } = error as Error & { statusCode?: number };
  if (name === "AbortError") return new ApiError(409, "CANCELLED", "The work was cancelled.");
  return new ApiError(statusCode, statusCode < 500 ? "INVALID_ARGUMENT" : "FAILED", message);
}
