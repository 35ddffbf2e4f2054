import { statSync } from "node:fs";

/** As `signatureOf`, for thousands at every request, whose promises would take ten times as long. */
export function signatureNow(paths: Iterable<string>): string {
  let signature = "";
  for (const path of paths) {
    try {
      const status = statSync(path, { throwIfNoEntry: false });
      if (status) signature += `${status.ino} ${status.size} ${status.ctimeMs}`;
    } catch {
      // What cannot be read is as good as absent.
    }
    signature += ",";
  }
  return signature;
}
