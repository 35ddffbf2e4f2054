import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { defineConfig } from "vitest/config";

/** Tests import packages by their public names and get the sources, so that they need no build first. */
function sourceAliases(): { find: RegExp; replacement: string }[] {
  return readdirSync(join(import.meta.dirname, "packages")).flatMap((folder) => {
    const root = join(import.meta.dirname, "packages", folder);
    if (!existsSync(join(root, "src"))) return [];
    const { name, exports } = JSON.parse(readFileSync(join(root, "package.json"), "utf8")) as {
      name: string;
      exports: Record<string, string | { default: string }>;
    };
    return Object.entries(exports).flatMap(([subpath, target]) =>
      typeof target === "string"
        ? []
        : {
            find: new RegExp(`^${name}${subpath.slice(1)}$`),
            replacement: join(root, target.default.replace("dist", "src").replace(/\.js$/, ".ts")),
          },
    );
  });
}

export default defineConfig({
  resolve: { alias: sourceAliases() },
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
