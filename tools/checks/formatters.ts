import { existsSync } from "node:fs";
import { join } from "node:path";
import { cachePath, createAtomically, requirePrograms, runSetupStep } from "@surgkit/base/internal";

/** Pinned, because their output changes between versions. */
const PACKAGES = ["clang-format==19.1.7", "ruff==0.14.0"];

/** The formatters for C++, CUDA and Python, which pip puts in the cache on first use. */
export async function formatters(): Promise<{ clangFormat: string; ruff: string }> {
  const folder = cachePath("formatters", PACKAGES.join("-"));
  if (!existsSync(folder)) {
    requirePrograms(["pip3"]);
    console.log(`Fetching ${PACKAGES.join(" and ")}...`);
    await createAtomically(folder, (target) =>
      runSetupStep(
        "fetch the formatters",
        ["pip3", "install", "--only-binary=:all:", `--target=${target}`, ...PACKAGES],
        {},
      ),
    );
  }
  return { clangFormat: join(folder, "clang_format/data/bin/clang-format"), ruff: join(folder, "bin/ruff") };
}
