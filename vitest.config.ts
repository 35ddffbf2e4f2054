import { configDefaults, defineConfig, type TestProjectInlineConfiguration } from "vitest/config";
import { entryPoints, workspaces } from "./tools/workspace.js";

// Tests import packages by their public names and get the sources.
const alias = workspaces()
  .flatMap(entryPoints)
  .map(({ specifier, source }) => ({ find: new RegExp(`^${specifier}$`), replacement: source }));

const ALL = ["{packages,apps}/*/test/**/*.test.ts", "tools/**/test/**/*.test.ts"];
/** These pack, install or cross-compile. */
const RELEASE = ["{packages,apps}/*/test/release/*.test.ts", "tools/release/test/*.test.ts"];
/** These load no engine and mock no module, so they share processes, which saves a second of importing for each file. */
const SHARED = ["packages/{base,chat,datasets,eval,report,video}/test/**/*.test.ts"];

function project(name: string, include: string[], exclude: string[]): TestProjectInlineConfiguration {
  return {
    resolve: { alias },
    // Node 20 has no `using`, so it is compiled down.
    oxc: { target: "node20" },
    test: {
      name,
      include,
      exclude: [...configDefaults.exclude, ...exclude],
      setupFiles: ["tools/testing/seed.ts", "tools/testing/home.ts", "tools/testing/threads.ts"],
      // A process may hold only one native engine.
      pool: "forks",
      isolate: name !== "shared",
      testTimeout: 300_000,
      hookTimeout: 600_000,
    },
  };
}

export default defineConfig({
  test: {
    maxWorkers: 2,
    globalSetup: "tools/testing/quick-ffmpeg.ts",
    // They start in the order of their names, so the short, shared files fill the gaps that the long ones leave.
    projects: [
      project("isolated", ALL, [...RELEASE, ...SHARED]),
      project("release", RELEASE, []),
      project("shared", SHARED, RELEASE),
    ],
  },
});
