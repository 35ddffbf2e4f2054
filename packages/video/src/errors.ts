import { SurgkitError } from "@surgkit/base";
import { fileError } from "@surgkit/base/internal";
import { MAX_SIDE } from "./image/image.js";

export function unreadable(path: string, causeAndRemedy: string, options?: ErrorOptions): SurgkitError {
  return new SurgkitError("UNREADABLE_VIDEO", `Cannot read ${path}: ${causeAndRemedy}`, options);
}

export function unsupported(path: string, causeAndRemedy: string, options?: ErrorOptions): SurgkitError {
  return new SurgkitError("UNSUPPORTED_FORMAT", `Cannot read ${path}: ${causeAndRemedy}`, options);
}

export function tooLarge(path: string, size: string): SurgkitError {
  return unsupported(path, `its frames are ${size}, over the limit of ${MAX_SIDE} a side. Scale it down.`);
}

/** For a `catch` that explains a failed file-system call. */
export const throwFileError =
  (action: "read" | "write", path: string) =>
  (error: unknown): never => {
    throw fileError(error, action, path);
  };

/** For a `catch` that does without what could not be opened. A bug is still thrown. */
export function ignoreFault(error: unknown): undefined {
  if (!(error instanceof SurgkitError)) throw error;
}
