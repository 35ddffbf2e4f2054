import { join } from "node:path";
import { buildOnce, cachePath, requirePrograms, runSetupStep } from "@surgkit/base/internal";

/** Pinned, because their output changes between versions. */
const PACKAGES = ["clang-format==19.1.7", "ruff==0.14.0"];

/** The formatters for C++, CUDA and Python, which pip puts in the cache on first use. */
export async function formatters(): Promise<{ clangFormat: string; ruff: string }> {
  const folder = cachePath("formatters", PACKAGES.join("-"));
  await buildOnce(folder, {}, async (target) => {
    requirePrograms(["pip3"]);
    console.log(`Fetching ${PACKAGES.join(" and ")}...`);
    await runSetupStep(
      "fetch the formatters",
      ["pip3", "install", "--only-binary=:all:", `--target=${target}`, ...PACKAGES],
      {},
    );
    return target;
  });
  return { clangFormat: join(folder, "clang_format/data/bin/clang-format"), ruff: join(folder, "bin/ruff") };
}
