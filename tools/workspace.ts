import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const ROOT = join(import.meta.dirname, "..");
export const CLI = join(ROOT, "apps/cli/bin/surgkit.js");
/** Real operations, which may not be redistributed. */
export const REAL_DATA = process.env.SURGKIT_TEST_DATA ?? join(ROOT, "..", "shared", "data");

export interface PackageJson {
  name: string;
  version: string;
  private?: boolean;
  files?: string[];
  exports?: Record<string, string | { types: string; default: string }>;
  dependencies?: Record<string, string>;
  peerDependencies?: Record<string, string>;
}

export interface Workspace {
  /** From the root, such as `packages/core`. */
  folder: string;
  path: string;
  manifest: PackageJson;
}

export function workspaces(root = ROOT): Workspace[] {
  return ["packages", "apps"]
    .flatMap((group) => readdirSync(join(root, group)).map((name) => `${group}/${name}`))
    .filter((folder) => existsSync(join(root, folder, "package.json")))
    .map((folder) => {
      const manifest = JSON.parse(readFileSync(join(root, folder, "package.json"), "utf8")) as PackageJson;
      return { folder, path: join(root, folder), manifest };
    });
}

export const publishedWorkspaces = (): Workspace[] => workspaces().filter(({ manifest }) => !manifest.private);

/** What a program can import from a package: the name that it writes, and the files behind it. */
export function entryPoints({ path, manifest }: Workspace): { specifier: string; types: string; source: string }[] {
  return Object.entries(manifest.exports ?? {}).flatMap(([subpath, target]) =>
    typeof target === "string"
      ? []
      : {
          specifier: manifest.name + subpath.slice(1),
          types: join(path, target.types),
          source: join(path, target.default.replace("dist", "src").replace(/\.js$/, ".ts")),
        },
  );
}
