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
    setupFiles: ["tools/testing/seed.ts"],
    // The engines and ffmpeg already use every core, and a process may hold only one native engine.
    pool: "forks",
    fileParallelism: false,
    testTimeout: 120_000,
    hookTimeout: 300_000,
  },
});
