import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setup } from "@surgkit/engine-tfjs";
import { afterEach, expect, test, vi } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { cachedFolder } from "../src/locations.js";
import { ADD_UP, runProgram } from "./support/program.js";

const scratch = scratchFolders();
afterEach(() => vi.unstubAllEnvs());

/** Returns where the binding belongs in it. */
function useEmptyCache(): string {
  vi.stubEnv("SURGKIT_CACHE", scratch());
  return cachedFolder();
}

test("before set-up, and with a damaged cache, loading names the remedy", async () => {
  const folder = useEmptyCache();
  expect((await runProgram(ADD_UP)).stdout).toMatch(/^SETUP_REQUIRED .*not set up.*"surgkit setup --engine tfjs".*\n$/);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "tfjs_binding.node"), "damaged");
  expect((await runProgram(ADD_UP)).stdout).toContain(`Delete ${folder}, then run "surgkit setup --engine tfjs"`);
});

test("missing programs are named before anything is fetched", async () => {
  const folder = useEmptyCache();
  vi.stubEnv("PATH", scratch());
  await expect(setup()).rejects.toThrow("Needed but not on PATH: c++, pip3.");
  expect(existsSync(dirname(folder))).toBe(false);
});
