import { existsSync } from "node:fs";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { buildOnce, findProgram, requirePrograms, runSetupStep } from "@surgkit/base/internal";
import { parseDevice } from "@surgkit/core/experimental";
import { buildBinding } from "./build-binding.js";
import { cudaUnavailable } from "./device.js";
import { cachedFolder, TFJS_PACKAGE, usersBinding } from "./locations.js";

/** Tried in another process, so that this one stays free to load either engine. */
async function usersBindingLoads({ signal }: TaskOptions): Promise<boolean> {
  const path = usersBinding();
  if (!path) return false;
  try {
    await runSetupStep("load tfjs-node-gpu", [process.execPath, "-e", "require(process.argv[1])", path], { signal });
    return true;
  } catch {
    signal?.throwIfAborted();
    return false;
  }
}

function requireTools(): void {
  if (process.platform !== "linux" && process.platform !== "darwin") {
    const message = `Set-up builds the tfjs engine only on Linux and macOS. Install ${TFJS_PACKAGE} with npm instead.`;
    throw new SurgkitError("SETUP_FAILED", message);
  }
  requirePrograms(["c++", "pip3"]);
  if (!findProgram("npm")) {
    throw new SurgkitError("SETUP_REQUIRED", "Needed but not on PATH: npm. It comes with Node.js; check PATH.");
  }
}

/**
 * Does nothing where the user's own tfjs-node-gpu works. Otherwise it compiles that package's binding against a CPU
 * build of TensorFlow, all into the user's cache. It returns at once when nothing is missing.
 */
export async function setup({ device = "cpu", ...task }: TaskOptions & { device?: string } = {}): Promise<void> {
  const cuda = parseDevice(device) !== undefined;
  const folder = cachedFolder();
  if ((!cuda && existsSync(folder)) || (await usersBindingLoads(task))) return;
  if (cuda) throw cudaUnavailable("set-up fetches TensorFlow for the CPU only");
  requireTools();
  await buildOnce(folder, task, (workFolder) => buildBinding(workFolder, task));
}
