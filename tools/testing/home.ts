// Exclusions follow footage, and many tests draw the same footage. So each file has a home of its own, and each test
// starts with only what the file's set-up made Surgkit remember.
import { cpSync, existsSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeEach } from "vitest";

const systemTemporary = tmpdir();
const root = mkdtempSync(join(systemTemporary, "surgkit-"));
// Whatever the file leaves in the temporary folder goes with its home.
process.env.TMPDIR = root;
process.env.SURGKIT_HOME = join(root, "home");
const [remembered, before] = [join(root, "home", "footage"), join(root, "before")];

function replace(target: string, source: string): void {
  // Moved aside, since a server that outlives the test may still be writing there.
  if (existsSync(target)) renameSync(target, join(mkdtempSync(join(root, "old-")), "footage"));
  if (existsSync(source)) cpSync(source, target, { recursive: true });
}

beforeEach(() => {
  replace(before, remembered);
  return () => replace(remembered, before);
});
afterAll(() => {
  process.env.TMPDIR = systemTemporary;
  rmSync(root, { recursive: true, force: true, maxRetries: 3 });
});
