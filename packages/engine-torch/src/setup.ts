import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { buildAddon, cachePath, writeAtomically, type AddonSpec } from "@surgkit/base/internal";
import { parseDevice } from "@surgkit/core/experimental";
import { fetchLibtorch, installedPyTorch, libtorchAt, libtorchFromEnvironment, type Libtorch } from "./libtorch.js";

/** Holds the path of the libtorch that set-up chose, so that loading needs no Python. */
const choiceFile = (): string => cachePath("libtorch", "chosen");

export function chosenLibtorch(): Libtorch | undefined {
  return libtorchFromEnvironment() ?? libtorchAt(existsSync(choiceFile()) ? readFileSync(choiceFile(), "utf8") : "");
}

/** Autograd's ABI changes between versions, so a binary belongs to one exact libtorch. */
export function addonSpec({ path, version, cuda }: Libtorch): AddonSpec {
  return {
    name: "torch",
    packageRoot: fileURLToPath(new URL("..", import.meta.url)),
    variant: `${version}-${cuda ? "cuda" : "cpu"}`,
    defines: { LIBTORCH: path },
  };
}

async function findLibtorch(cuda: boolean, task: TaskOptions): Promise<Libtorch> {
  const suits = (libtorch: Libtorch | undefined): libtorch is Libtorch => !!libtorch && (libtorch.cuda || !cuda);
  const named = libtorchFromEnvironment();
  if (named && cuda && !named.cuda) {
    const message = `LIBTORCH is ${named.path}, which was built without CUDA. Point it at a CUDA build, or unset it.`;
    throw new SurgkitError("DEVICE_UNAVAILABLE", message);
  }
  const chosen = chosenLibtorch();
  if (suits(chosen)) return chosen;
  const installed = await installedPyTorch();
  return suits(installed) ? installed : fetchLibtorch(cuda, task);
}

/**
 * Finds libtorch (`LIBTORCH`, else an installed PyTorch, else a pinned one that pip fetches) and compiles the engine's
 * addon against it, all into the user's cache. It returns at once when nothing is missing.
 */
export async function setup({ device = "cpu", ...task }: TaskOptions & { device?: string } = {}): Promise<void> {
  const libtorch = await findLibtorch(parseDevice(device) !== undefined, task);
  await buildAddon(addonSpec(libtorch), task);
  if (libtorch.path !== chosenLibtorch()?.path) await writeAtomically(choiceFile(), libtorch.path);
}
