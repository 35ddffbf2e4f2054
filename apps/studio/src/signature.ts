import { statSync } from "node:fs";

/**
 * Changes when any of these is saved, made or removed, even by a program that puts its time back. Thousands are asked
 * about at a request, and promises would take ten times as long.
 */
export function signatureOf(paths: Iterable<string>): string {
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
