import { configDefaults, defineConfig } from "vitest/config";
import { entryPoints, workspaces } from "./tools/workspace.js";

// Tests import packages by their public names and get the sources.
const alias = workspaces()
  .flatMap(entryPoints)
  .map(({ specifier, source }) => ({ find: new RegExp(`^${specifier}$`), replacement: source }));

const TESTS = ["{packages,apps}/*/test/**/*.test.ts", "tools/**/test/**/*.test.ts"];
// What packs, installs or cross-compiles lies in a folder named release.
const RELEASE = ["{packages,apps}/*/test/release/*.test.ts", "tools/release/test/*.test.ts"];

export default defineConfig({
  resolve: { alias },
  // Node 20 has no `using`, so it is compiled down.
  oxc: { target: "node20" },
  test: {
    projects: [
      { extends: true, test: { name: "main", include: TESTS, exclude: [...configDefaults.exclude, ...RELEASE] } },
      { extends: true, test: { name: "release", include: RELEASE } },
    ],
    setupFiles: ["tools/testing/seed.ts", "tools/testing/home.ts", "tools/testing/threads.ts"],
    // A process may hold only one native engine.
    pool: "forks",
    maxWorkers: 2,
    testTimeout: 300_000,
    hookTimeout: 600_000,
  },
});
