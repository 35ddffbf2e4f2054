// Runs the built command line as a user would.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { cachePath } from "@surgkit/base/internal";
import { expect } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";

export const root = join(import.meta.dirname, "../../..");
export const tiny = (name) => join(root, "packages/surgtemp/test/fixtures/models", name);
export const scratch = scratchFolders();

export function start(args, env) {
  return spawn(process.execPath, [join(root, "apps/cli/bin/surgkit.js"), ...args], {
    env: { ...process.env, ...env },
    detached: true,
  });
}

export async function finish(child) {
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { stdout, stderr, code };
}

/** A cache with the built addons, and no features. */
export function emptyCache() {
  const folder = scratch();
  for (const name of ["addons", "libtorch"]) symlinkSync(cachePath(name), join(folder, name));
  return { SURGKIT_CACHE: folder };
}

export const run = (args, env = emptyCache()) => finish(start(args, env));

export async function json(args, env) {
  const { stdout, stderr, code } = await run([...args, "--json"], env);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}
