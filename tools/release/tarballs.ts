import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { buildAddon } from "@surgkit/base/internal";
import { addonSpec } from "../../packages/temp-kernels/src/addon.js";
import { publishedWorkspaces, ROOT, type Workspace } from "../workspace.js";

const KERNELS = "@surgkit/temp-kernels";

/** The prebuilt CPU kernels that a release has. npm cannot choose by GPU, so those for CUDA are an explicit install. */
export const CPU_PREBUILDS = ["linux-x64", "linux-arm64", "darwin-arm64"].map((platform) => `${KERNELS}-${platform}`);

const kernels = (): Workspace => publishedWorkspaces().find(({ manifest }) => manifest.name === KERNELS)!;

export function tarballPath(out: string, name: string): string {
  return resolve(out, `${name.replace("@", "").replace("/", "-")}-${kernels().manifest.version}.tgz`);
}

/** Packs `manifest` with whatever `fill` puts beside it. */
function pack(out: string, manifest: { name: string }, fill: (folder: string) => void): string {
  const folder = mkdtempSync(join(tmpdir(), "surgkit-pack-"));
  try {
    fill(folder);
    writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, undefined, 2)}\n`);
    mkdirSync(out, { recursive: true });
    execFileSync("npm", ["pack", "--ignore-scripts", "--loglevel=error", `--pack-destination=${resolve(out)}`], {
      cwd: folder,
    });
    return tarballPath(out, manifest.name);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Compiles TEMP's kernels for this platform, and packs the binary as a package of its own. */
export async function packPrebuilt(out: string, variant: "cpu" | "cuda", task: TaskOptions = {}): Promise<string> {
  const spec = addonSpec(variant);
  const binary = await buildAddon(spec, task);
  const description = `The ${variant.toUpperCase()} kernels of ${KERNELS}, compiled for ${process.platform} on ${process.arch}`;
  const manifest = {
    name: spec.prebuilt!,
    version: kernels().manifest.version,
    description,
    license: "Apache-2.0",
    os: [process.platform],
    cpu: [process.arch],
    ...(process.platform === "linux" && { libc: ["glibc"] }),
    ...repository(),
  };
  return pack(out, manifest, (folder) => {
    cpSync(binary, join(folder, basename(binary)));
    cpSync(join(ROOT, "LICENSE"), join(folder, "LICENSE"));
    writeFileSync(
      join(folder, "README.md"),
      `# ${manifest.name}\n\n${description}. Import ${KERNELS}, which loads them.\n`,
    );
  });
}

/** npm's provenance needs the address of the repository that the workflow runs in. */
function repository(): object {
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: name } = process.env;
  return server && name ? { repository: { type: "git", url: `git+${server}/${name}.git` } } : {};
}

/**
 * Packs every package from the last build. The prebuilt kernels that are already in `out` become optional dependencies;
 * the workspace cannot list them itself, since npm refuses a workspace that is for another platform.
 */
export function packAll(out: string): string[] {
  const prebuilt = CPU_PREBUILDS.filter((name) => existsSync(tarballPath(out, name)));
  return publishedWorkspaces().map(({ path, manifest }) => {
    const optionalDependencies = Object.fromEntries(prebuilt.map((name) => [name, manifest.version]));
    const published = {
      ...manifest,
      ...repository(),
      ...(manifest.name === KERNELS && { optionalDependencies }),
      scripts: undefined,
      devDependencies: undefined,
    };
    return pack(out, published, (folder) => {
      for (const name of [...(manifest.files ?? []), "README.md", "LICENSE"]) {
        cpSync(join(path, name), join(folder, name), { recursive: true });
      }
    });
  });
}
