// The Python in which the benchmarks' peers run.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { cachePath, runSetupStep, withLock, writeAtomically } from "@surgkit/base/internal";
import { showProgress } from "./progress.js";

const TORCH = "torch==2.13.0";
const CPU_INDEX = "https://download.pytorch.org/whl/cpu";
// Later transformers misplace SmolVLM's patches. torchvision stays out: where it does not load, neither does transformers.
const PACKAGES = ["transformers==4.54.1", "pillow", "numpy", "safetensors", "num2words", "av", "peft==0.17.1", "gguf"];

async function install(python: string): Promise<void> {
  const pip = (...args: string[]): Promise<void> =>
    runSetupStep("install the peer (or set SURGKIT_PEER_PYTHON)", [python, "-m", "pip", "install", ...args], {});
  if (process.platform === "linux") {
    // The default index has only the CUDA build, of several GB. A mirror that pip is set up for goes first.
    await pip("--no-deps", `${TORCH}+cpu`).catch(() => pip("--no-deps", `--index-url=${CPU_INDEX}`, `${TORCH}+cpu`));
  }
  await pip(TORCH, ...PACKAGES);
}

/** The Python of a virtual environment in the user's cache, which `fill` sets up on first use of each `key`. */
export async function cachedPython(
  contents: string,
  key: string,
  fill: (python: string) => Promise<void>,
): Promise<string> {
  const folder = cachePath("peers", createHash("sha256").update(key).digest("hex").slice(0, 16));
  const python = join(folder, "bin", "python");
  // An environment cannot be renamed into place, so a marker tells a whole one from an interrupted one.
  const marker = join(folder, "complete");
  await withLock(folder, { onProgress: showProgress }, async () => {
    if (existsSync(marker)) return;
    showProgress({ stage: `Installing ${contents} into ${folder}` });
    await rm(folder, { recursive: true, force: true });
    await runSetupStep("make the peer's Python environment", ["python3", "-m", "venv", folder], {});
    await fill(python);
    await writeAtomically(marker, "");
  });
  return python;
}

/** `SURGKIT_PEER_PYTHON`, or else a Python with PyTorch and transformers. */
export async function peerPython(): Promise<string> {
  if (process.env.SURGKIT_PEER_PYTHON) return process.env.SURGKIT_PEER_PYTHON;
  return cachedPython("PyTorch and transformers", [TORCH, ...PACKAGES].join(), install);
}
