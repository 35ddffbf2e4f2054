import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

/** Call once at the top of a test file. The function returned makes an empty folder, which goes when the file ends. */
export function scratchFolders(): () => string {
  const root = mkdtempSync(join(tmpdir(), "surgkit-test-"));
  afterAll(() => rmSync(root, { recursive: true, force: true }));
  return () => mkdtempSync(join(root, "case-"));
}
