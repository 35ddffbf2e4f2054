import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { basename, join } from "node:path";
import { buildOnce } from "./build-once.js";
import { messageOf, SurgkitError } from "./errors.js";
import { cachePath } from "./files.js";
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
  /** More CMake variables, which say where this machine keeps a library. It is called only to compile. */
  locate?: () => Record<string, string>;
  /** An optional npm package that may hold this binary ready made. */
  prebuilt?: string;
  /** What builds it, if that is more than `surgkit setup`. */
  setupCommand?: string;
}

export const BUILD_PROGRAMS = ["c++", "cmake", "make"] as const;

/** A package carries a copy of `native/`. In a checkout, which alone has `src/`, the original is used. */
function nativeRoot({ packageRoot }: AddonSpec): string {
  return join(packageRoot, existsSync(join(packageRoot, "src")) ? "../../native" : "native");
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

/** The prebuilt package's binary. Its name holds the hash of the sources, so another version's is never found. */
function prebuiltPath(spec: AddonSpec, cached: string): string | undefined {
  try {
    return (
      spec.prebuilt &&
      createRequire(join(spec.packageRoot, "package.json")).resolve(`${spec.prebuilt}/${basename(cached)}`)
    );
  } catch {
    return undefined;
  }
}

/** The binary to load: a local build, else a prebuilt one. */
export function findAddon(spec: AddonSpec): string | undefined {
  const cached = addonPath(spec);
  return existsSync(cached) ? cached : prebuiltPath(spec, cached);
}

/** Never builds: compiling is the user's deliberate choice. */
export function loadAddon(spec: AddonSpec): unknown {
  const { setupCommand = "surgkit setup" } = spec;
  const path = findAddon(spec);
  const addon = `The native "${spec.name}" addon (${spec.variant})`;
  if (!path) {
    const prebuilt = spec.prebuilt ? `, and no ${spec.prebuilt} of this version is installed` : "";
    throw new SurgkitError(
      "SETUP_REQUIRED",
      `${addon} has not been built${prebuilt}. Run "${setupCommand}", or call setup().`,
    );
  }
  // libtorch and libav both bring in OpenMP, which reads this once, as the first of them loads. Its threads would
  // otherwise spin for milliseconds after each operator, on cores that decoding needs.
  if (!process.env.OMP_WAIT_POLICY) process.env.GOMP_SPINCOUNT ??= "10000";
  try {
    return createRequire(import.meta.url)(path);
  } catch (cause) {
    const remedy = path === addonPath(spec) ? `Delete ${path}, then run` : "To compile one for this machine, run";
    throw new SurgkitError(
      "SETUP_REQUIRED",
      `${addon} does not load: ${messageOf(cause)}. ${remedy} "${setupCommand}".`,
      { cause },
    );
  }
}

/** Compiles the addon unless it is built, or a prebuilt binary loads on this machine. */
export async function ensureAddon(spec: AddonSpec, task: TaskOptions): Promise<void> {
  try {
    loadAddon(spec);
  } catch {
    await buildAddon(spec, task);
    loadAddon(spec);
  }
}

/** Compiles the addon into the cache unless it is there, and returns its path. Nothing is written beside the sources. */
export async function buildAddon(spec: AddonSpec, task: TaskOptions = {}): Promise<string> {
  const path = addonPath(spec);
  await buildOnce(path, task, async (buildFolder) => {
    const defines = { ...spec.defines, ...spec.locate?.() };
    requirePrograms(BUILD_PROGRAMS);
    await compile({ ...spec, defines }, buildFolder, task);
    return join(buildFolder, "Release", `surgkit_${spec.name}.node`);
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
