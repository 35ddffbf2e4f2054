import { hasCode } from "@surgkit/base/internal";
import type { LookRequest } from "./reader.js";

/**
 * What a reader gives when its model fails to load. The default model could only have guessed, so where there are labels the
 * question is declined without it. Any other failure is thrown.
 */
export function withoutModel(
  error: unknown,
  { operation }: LookRequest,
  named: { model?: unknown; adapter?: unknown },
): { unavailable: string } {
  const isSpare = (named.model ?? named.adapter) === undefined && Object.keys(operation?.tasks ?? {}).length > 0;
  if (!isSpare || !hasCode(error, "DOWNLOAD_FAILED", "SETUP_REQUIRED", "OUT_OF_MEMORY", "DISK_FULL")) throw error;
  return { unavailable: `No model looked, since the default one could not be loaded. ${error.message}` };
}
