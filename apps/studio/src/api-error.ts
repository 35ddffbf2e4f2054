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

export function toApiError(error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  if (error instanceof SurgkitError) return new ApiError(STATUS[error.code] ?? 500, error.code, error.message);
  const { name, message, statusCode = 500 } = error as Error & { statusCode?: number };
  if (name === "AbortError") return new ApiError(409, "CANCELLED", "The work was cancelled.");
  return new ApiError(statusCode, statusCode < 500 ? "INVALID_ARGUMENT" : "FAILED", message);
}
