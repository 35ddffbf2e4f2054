// `npm run gpu-check` writes gpu-check/, which checks both addons on a machine that has a GPU but no Node or network.
import { execFileSync } from "node:child_process";
import {
  copyFileSync,
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { findProgram } from "@surgkit/base/internal";
import { Command } from "commander";
import { build } from "esbuild";
import { z } from "zod";
import { entryPoints as entryPointsOf, ROOT, workspaces } from "../workspace.js";

const OUTPUT = join(ROOT, "gpu-check");
const MIB = 2 ** 20;
/** For the bundle and the working tree together, which travel as one upload. */
const SIZE_LIMIT = 64 * MIB;

const run = (program: string, ...args: string[]): string =>
  execFileSync(program, args, { cwd: ROOT, encoding: "utf8" });

/** By package, the test files that run on the other machine. They need no ffmpeg and fork no worker. */
const SUITES = {
  "engine-torch": ["gpu"],
  "temp-kernels": ["tensor"],
  surgtemp: ["parity", "training"],
  videomae: ["parity"],
};

const VITEST_SETTINGS = {
  setupFiles: ["testing/seed.js", "testing/home.js"],
  testTimeout: 120_000,
  // Real weights would have to be downloaded, and a bundled module cannot be spied on.
  testNamePattern: "^(?!.*(SmolVLM2-256M|the real ViT|TEMP reads the question alone))",
  experimental: { viteModuleRunner: false, nodeLoader: false },
};

async function bundle(entryPoints: string[], outdir: string): Promise<void> {
  await build({
    entryPoints,
    outdir,
    bundle: true,
    // One copy of each, which the set-up files configure.
    external: ["vitest", "fast-check"],
    // The tests import sources, so a package's name must lead to those too.
    alias: Object.fromEntries(
      workspaces()
        .flatMap(entryPointsOf)
        .map(({ specifier, source }) => [specifier, source]),
    ),
    platform: "node",
    format: "esm",
    target: "node20",
    // The CommonJS dependencies call require, which a module lacks.
    banner: { js: 'const require = (await import("node:module")).createRequire(import.meta.url);' },
  });
}

/** Lays `folder` out like an installed package, so that the packages' own `setup` builds the addons from it. */
async function stage(folder: string, make: string): Promise<void> {
  await bundle(
    ["check.ts", "job.ts"].map((name) => join(import.meta.dirname, name)),
    join(folder, "dist"),
  );
  for (const [name, files] of Object.entries(SUITES)) {
    const tests = join(ROOT, "packages", name, "test");
    await bundle(
      files.map((file) => join(tests, `${file}.test.ts`)),
      join(folder, name),
    );
    if (existsSync(join(tests, "fixtures")))
      cpSync(join(tests, "fixtures"), join(folder, name, "fixtures"), { recursive: true });
  }
  await bundle([join(ROOT, "tools/testing/home.ts"), join(ROOT, "tools/testing/seed.ts")], join(folder, "testing"));
  writeFileSync(join(folder, "vitest.config.js"), `export default ${JSON.stringify({ test: VITEST_SETTINGS })};`);
  writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));
  cpSync(join(ROOT, "native"), join(folder, "native"), { recursive: true });
  cpSync(join(import.meta.dirname, "device-time"), join(folder, "device-time"), { recursive: true });
  for (const script of ["gpu-check/job.py", "bench/temp.py"])
    copyFileSync(join(ROOT, "tools", script), join(folder, "dist", basename(script)));

  // These are not bundled: the build and the tests run them, and the last, which locks files, is native.
  const names = ["cmake-js", "node-addon-api", "vitest", "fast-check", "fs-native-extensions"];
  const needed = names.map((name) => `#${name}, #${name} *`).join(", ");
  const unbundled = run("npm", "query", `:is(${needed}):not([name^=lightningcss], [name^=@esbuild], [name^=@types])`);
  for (const { location } of z.array(z.object({ location: z.string() })).parse(JSON.parse(unbundled))) {
    cpSync(join(ROOT, location), join(folder, location), {
      recursive: true,
      filter: (path) => !/\.(map|md|d\.[cm]?ts|bare)$/.test(path),
    });
  }
  mkdirSync(join(folder, "bin"));
  run("strip", "-o", join(folder, "bin", "node"), process.execPath);
  copyFileSync(realpathSync(make), join(folder, "bin", "make"));
}

function totalBytes(): number {
  const tree = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0").filter(Boolean);
  const files = [...tree, "gpu-check/bundle.tar.gz", "gpu-check/run.sh"];
  return files.reduce((sum, file) => sum + (lstatSync(join(ROOT, file), { throwIfNoEntry: false })?.size ?? 0), 0);
}

const command = new Command("npm run gpu-check --")
  .description("Write gpu-check/. Copy that folder to a machine with a GPU, and run `sh gpu-check/run.sh` there.")
  .parse();

const make = findProgram("make");
if (process.platform !== "linux" || !make) {
  command.error("error: the bundle carries this machine's node and make, so it must be made on Linux with both.");
}
const staging = mkdtempSync(join(tmpdir(), "surgkit-gpu-check-"));
try {
  await stage(staging, make!);
  rmSync(OUTPUT, { recursive: true, force: true });
  mkdirSync(OUTPUT);
  run("tar", "-czf", join(OUTPUT, "bundle.tar.gz"), "-C", staging, ".");
  copyFileSync(join(import.meta.dirname, "run.sh"), join(OUTPUT, "run.sh"));
} finally {
  rmSync(staging, { recursive: true, force: true });
}

const bytes = totalBytes();
const size = `With the working tree it takes ${(bytes / MIB).toFixed(1)} of ${SIZE_LIMIT / MIB} MiB`;
if (bytes >= SIZE_LIMIT) command.error(`error: gpu-check/ is too large. ${size}. Remove or ignore large files.`);
console.log(`Wrote gpu-check/ for Linux on ${process.arch}. ${size}.\nOn the other machine, run: sh gpu-check/run.sh`);
