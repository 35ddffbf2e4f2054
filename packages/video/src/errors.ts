import { SurgkitError } from "@surgkit/base";

export function unreadable(path: string, causeAndRemedy: string, options?: ErrorOptions): SurgkitError {
  return new SurgkitError("UNREADABLE_VIDEO", `Cannot read ${path}: ${causeAndRemedy}`, options);
}

export function unsupported(path: string, causeAndRemedy: string, options?: ErrorOptions): SurgkitError {
  return new SurgkitError("UNSUPPORTED_FORMAT", `Cannot read ${path}: ${causeAndRemedy}`, options);
}

/** For a `catch` that does without what could not be opened. A bug is still thrown. */
export function ignoreFault(error: unknown): undefined {
  if (!(error instanceof SurgkitError)) throw error;
}
