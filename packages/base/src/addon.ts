import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { copyFile, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { messageOf, SurgkitError } from "./errors.js";
import { cachePath, createAtomically } from "./files.js";
import { withLock } from "./lock.js";
import { requirePrograms, runSetupStep } from "./programs.js";
import type { TaskOptions } from "./task.js";

/** One build of a native addon. */
export interface AddonSpec {
  /** Its folder under `native/`. The CMake project there builds `surgkit_<name>.node`. */
  name: string;
  /** The npm package that ships the sources and depends on cmake-js. */
  packageRoot: string;
  /** What the binary is tied to besides its sources and `defines`, such as `cpu` or libtorch's exact version. */
  variant: string;
  /** CMake variables. */
  defines: Record<string, string>;
}

/** Packages carry their own copy of `native/`; in a checkout they share the one at its root. */
function nativeRoot({ packageRoot }: AddonSpec): string {
  const packed = join(packageRoot, "native");
  return existsSync(packed) ? packed : join(packageRoot, "..", "..", "native");
}

/** Where the binary belongs in the user's cache. Any change to its sources or settings gives another path. */
export function addonPath(spec: AddonSpec): string {
  const hash = createHash("sha256").update(JSON.stringify(spec.defines));
  for (const folder of ["include", spec.name]) {
    const root = join(nativeRoot(spec), folder);
    for (const file of readdirSync(root, { recursive: true, encoding: "utf8" }).sort()) {
      if (statSync(join(root, file)).isFile()) hash.update(file).update(readFileSync(join(root, file)));
    }
  }
  const parts = [spec.name, spec.variant, process.platform, process.arch, hash.digest("hex").slice(0, 16)];
  return cachePath("addons", `${parts.join("-")}.node`);
}

/** Never builds: compiling is the user's deliberate choice. */
export function loadAddon(spec: AddonSpec): unknown {
  const path = addonPath(spec);
  const addon = `The native "${spec.name}" addon (${spec.variant})`;
  if (!existsSync(path)) {
    throw new SurgkitError("SETUP_REQUIRED", `${addon} has not been built. Run "surgkit setup", or call setup().`);
  }
  try {
    return createRequire(import.meta.url)(path);
  } catch (cause) {
    const message = `${addon} does not load: ${messageOf(cause)}. Delete ${path}, then run "surgkit setup".`;
    throw new SurgkitError("SETUP_REQUIRED", message, { cause });
  }
}

/** Compiles the addon into the cache unless it is there, and returns its path. Nothing is written beside the sources. */
export async function buildAddon(spec: AddonSpec, task: TaskOptions = {}): Promise<string> {
  const path = addonPath(spec);
  if (existsSync(path)) return path;
  requirePrograms(["c++", "cmake", "make"]);
  await withLock(path, task, async () => {
    if (existsSync(path)) return;
    const buildFolder = `${path}.build`;
    const removeBuild = (): Promise<void> => rm(buildFolder, { recursive: true, force: true });
    await removeBuild();
    try {
      await compile(spec, buildFolder, task);
      const built = join(buildFolder, "Release", `surgkit_${spec.name}.node`);
      await createAtomically(path, (temporary) => copyFile(built, temporary));
    } finally {
      await removeBuild();
    }
  });
  return path;
}

async function compile(spec: AddonSpec, buildFolder: string, { signal, onProgress }: TaskOptions): Promise<void> {
  const stage = `Compiling the ${spec.name} addon (${spec.variant})`;
  onProgress?.({ stage, done: 0 });
  const command = [
    process.execPath,
    createRequire(join(spec.packageRoot, "package.json")).resolve("cmake-js/bin/cmake-js"),
    "build",
    `--directory=${join(nativeRoot(spec), spec.name)}`,
    `--out=${buildFolder}`,
    `--parallel=${availableParallelism()}`,
    "--prefer-make",
    "--log-level=error",
    `--CDSURGKIT_WARNINGS_AS_ERRORS=${process.env.SURGKIT_WARNINGS_AS_ERRORS ?? "OFF"}`,
    ...Object.entries(spec.defines).map(([name, value]) => `--CD${name}=${value}`),
  ];
  await runSetupStep(`compile the ${spec.name} addon`, command, {
    signal,
    onLine: (line) => {
      const percent = /^\[\s*(\d+)%\]/.exec(line)?.[1];
      if (percent) onProgress?.({ stage, done: Number(percent), total: 100 });
    },
  });
}
