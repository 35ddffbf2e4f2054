import { defineConfig } from "vitest/config";
import { entryPoints, workspaces } from "./tools/workspace.js";

// Tests import packages by their public names and get the sources.
const alias = workspaces()
  .flatMap(entryPoints)
  .map(({ specifier, source }) => ({ find: new RegExp(`^${specifier}$`), replacement: source }));

export default defineConfig({
  resolve: { alias },
  // Node 20 has no `using`, so it is compiled down.
  oxc: { target: "node20" },
  test: {
    include: ["{packages,apps}/*/test/**/*.test.ts", "tools/**/test/**/*.test.ts"],
    setupFiles: ["tools/testing/seed.ts", "tools/testing/home.ts"],
    // A process may hold only one native engine. Each already uses every core, so a second file only fills the gaps.
    pool: "forks",
    maxWorkers: 2,
    testTimeout: 300_000,
    hookTimeout: 600_000,
  },
});
