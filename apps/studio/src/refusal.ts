import { SurgkitError, type ErrorCode } from "@surgkit/base";

/** A failure as a client is told of it. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export const busy = (what: string): Refusal => new Refusal(429, "BUSY", `${what} Try again in a moment.`);
export const invalid = (message: string): Refusal => new Refusal(400, "INVALID_ARGUMENT", message);
export const justChanged = (recording: string): Refusal =>
  new Refusal(409, "CHANGED", `${recording} has just changed. Try again.`);

const STATUS: Partial<Record<ErrorCode, number>> = {
  INVALID_ARGUMENT: 400,
  CONTEXT_EXCEEDED: 400,
  FILE_NOT_FOUND: 404,
  EXCLUDED_FOOTAGE: 410,
  UNSUPPORTED_FORMAT: 422,
  UNREADABLE_VIDEO: 422,
  BAD_DATA: 422,
};

export function refusalOf(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof SurgkitError) return new Refusal(STATUS[error.code] ?? 500, error.code, error.message);
  const { name, message, statusCode = 500 } = error as Error & { statusCode?: number };
  if (name === "AbortError") return new Refusal(409, "CANCELLED", "The work was cancelled.");
  return new Refusal(statusCode, statusCode < 500 ? "INVALID_ARGUMENT" : "FAILED", message);
}

/** In the shape that OpenAI's clients read. */
export function bodyOf({ status, code, message }: Refusal): { error: { message: string; type: string; code: string } } {
  return { error: { message, type: status < 500 ? "invalid_request_error" : "server_error", code } };
}
