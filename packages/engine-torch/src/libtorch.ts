import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { buildOnce, cachePath, loadExeca, requirePrograms, runSetupStep } from "@surgkit/base/internal";

const PINNED_VERSION = "2.13.0";
const OLDEST = { major: 2, minor: 11 };
const CPU_INDEX = "https://download.pytorch.org/whl/cpu";

/** A folder with libtorch's `include` and `lib`. */
export interface Libtorch {
  path: string;
  version: string;
  cuda: boolean;
}

export function isAtLeast(version: string, least: { major: number; minor: number }): boolean {
  const [major, minor] = version.split(".").map((part) => parseInt(part)) as [number, number];
  return major > least.major || (major === least.major && minor >= least.minor);
}

/** Describes the libtorch in `path`, or says why it cannot be used. */
function inspect(path: string): Libtorch | string {
  const header = join(path, "include/torch/headeronly/version.h");
  const olderHeader = join(path, "include/torch/csrc/api/include/torch/version.h");
  const found = [header, olderHeader].find((file) => existsSync(file));
  const version = found && /#define TORCH_VERSION[\s\\]+"(\d+\.\d+[^"]*)"/.exec(readFileSync(found, "utf8"))?.[1];
  if (!version) return "it holds no libtorch headers";
  if (!isAtLeast(version, OLDEST))
    return `it holds libtorch ${version}, and ${OLDEST.major}.${OLDEST.minor} or later is needed`;
  return { path, version, cuda: existsSync(join(path, "lib/libtorch_cuda.so")) };
}

/** The libtorch that `LIBTORCH` names. One that cannot be used is an error, since the user asked for it. */
export function libtorchFromEnvironment(): Libtorch | undefined {
  if (!process.env.LIBTORCH) return undefined;
  const found = inspect(resolve(process.env.LIBTORCH));
  if (typeof found !== "string") return found;
  const remedy = "Point it at an unpacked libtorch or at PyTorch's torch folder, or unset it.";
  throw new SurgkitError("SETUP_REQUIRED", `LIBTORCH is ${process.env.LIBTORCH}, but ${found}. ${remedy}`);
}

export function libtorchAt(path: string | undefined): Libtorch | undefined {
  const found = path ? inspect(path) : undefined;
  return typeof found === "string" ? undefined : found;
}

/** The PyTorch that `python3` would import. It is located, not imported. */
export async function installedPyTorch(): Promise<Libtorch | undefined> {
  const locate = "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])";
  const execa = await loadExeca();
  // Run from the root, because Python imports from the working folder first.
  const { failed, stdout } = await execa("python3", ["-c", locate], { cwd: "/", reject: false });
  return failed ? undefined : libtorchAt(stdout.trim());
}

/** Has pip put the pinned PyTorch wheel into the cache, for its headers and libraries. Python never runs it. */
export async function fetchLibtorch(cuda: boolean, task: TaskOptions): Promise<Libtorch> {
  const folder = cachePath("libtorch", `${PINNED_VERSION}-${cuda ? "cuda" : "cpu"}`);
  await buildOnce(folder, task, async (target) => {
    requirePrograms(["pip3"]);
    await pipInstall(target, cuda, task);
    if (!cuda || libtorchAt(join(target, "torch"))?.cuda) return target;
    const remedy = "Install a CUDA build of PyTorch, or point LIBTORCH at one.";
    throw new SurgkitError("DEVICE_UNAVAILABLE", `The PyTorch that pip finds here was built without CUDA. ${remedy}`);
  });
  const fetched = libtorchAt(join(folder, "torch"));
  if (fetched) return fetched;
  throw new SurgkitError("SETUP_FAILED", `${folder} holds no usable libtorch. Delete it, then run "surgkit setup".`);
}

async function pipInstall(target: string, cuda: boolean, { signal, onProgress }: TaskOptions): Promise<void> {
  const stage = `Fetching libtorch ${PINNED_VERSION} with pip`;
  onProgress?.({ stage, done: 0 });
  const install = (...options: string[]): Promise<void> =>
    runSetupStep(
      "fetch libtorch (set LIBTORCH to use a copy that you have)",
      ["pip3", "install", "--no-compile", "--only-binary=:all:", `--target=${target}`, ...options],
      { signal },
    );
  // The CUDA build needs NVIDIA's libraries, which come as its dependencies.
  if (cuda) return install(`torch==${PINNED_VERSION}`);
  if (process.platform !== "linux") return install("--no-deps", `torch==${PINNED_VERSION}`);
  // On Linux the default index has only the CUDA build, of several GB. A mirror that pip is set up for goes first.
  const cpuBuild = ["--no-deps", `torch==${PINNED_VERSION}+cpu`];
  await install(...cpuBuild).catch(() => install(`--index-url=${CPU_INDEX}`, ...cpuBuild));
}
