// tfjs-node-gpu's installer downloads TensorFlow from Google's storage, which many hospital networks block. The wheel
// on PyPI holds the same C API, comes through any mirror, and needs no Python to run.
import { existsSync } from "node:fs";
import { mkdir, readdir, rename } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { runSetupStep } from "@surgkit/base/internal";
import { BINDING_FILE, TENSORFLOW_VERSION, TFJS_PACKAGE, TFJS_VERSION } from "./locations.js";

const MACOS = process.platform === "darwin";
const LIBRARIES = ["cc", "framework"].map((name) => `tensorflow/libtensorflow_${name}.${MACOS ? "2.dylib" : "so.2"}`);
/** Arm wheels keep their OpenMP in `tensorflow.libs`. */
const KEPT_IF_PRESENT = ["tensorflow.libs", "tensorflow/THIRD_PARTY_NOTICES.txt"];

/** Returns the folder of the binding's sources. Only this one package is fetched, and none of its scripts runs. */
async function fetchSources(workFolder: string, { signal, onProgress }: TaskOptions): Promise<string> {
  onProgress?.({ stage: `Fetching ${TFJS_PACKAGE} ${TFJS_VERSION} with npm`, done: 0 });
  const folder = join(workFolder, "npm");
  await mkdir(folder);
  const pack = ["npm", "pack", `${TFJS_PACKAGE}@${TFJS_VERSION}`, "--ignore-scripts", "--no-dry-run"];
  await runSetupStep(`fetch ${TFJS_PACKAGE}`, [...pack, "--loglevel=error", `--pack-destination=${folder}`], {
    signal,
  });
  const [tarball] = await readdir(folder);
  const { extract } = await import("tar");
  await extract({ file: join(folder, tarball!), cwd: folder }, ["package/binding"]);
  return join(folder, "package", "binding");
}

/** Returns the folder of the unpacked wheel. */
async function fetchTensorFlow(workFolder: string, { signal, onProgress }: TaskOptions): Promise<string> {
  onProgress?.({ stage: `Fetching TensorFlow ${TENSORFLOW_VERSION} with pip`, done: 0 });
  const folder = join(workFolder, "wheel");
  // On Arm the plain wheel is the CPU build, and there is no other.
  const wheel = `${process.arch === "x64" ? "tensorflow-cpu" : "tensorflow"}==${TENSORFLOW_VERSION}`;
  // Python never runs it, so the wheel for any one version serves whichever Python is installed.
  const options = ["--no-compile", "--no-deps", "--only-binary=:all:", "--python-version=3.11", `--target=${folder}`];
  await runSetupStep("fetch TensorFlow", ["pip3", "install", ...options, wheel], {
    signal,
    env: { TMPDIR: workFolder },
  });
  return folder;
}

/** Works inside `workFolder`, and returns the folder there that holds the binding and its libraries. It can be moved. */
export async function buildBinding(workFolder: string, task: TaskOptions): Promise<string> {
  const sources = await fetchSources(workFolder, task);
  const wheel = await fetchTensorFlow(workFolder, task);
  const built = join(workFolder, "built");
  await mkdir(join(built, "tensorflow"), { recursive: true });
  const kept = [...LIBRARIES, ...KEPT_IF_PRESENT.filter((name) => existsSync(join(wheel, name)))];
  for (const name of kept) await rename(join(wheel, name), join(built, name));

  task.onProgress?.({ stage: "Compiling the binding of tfjs-node-gpu", done: 0 });
  const nodeHeaders = dirname(createRequire(import.meta.url).resolve("node-api-headers/package.json"));
  const command = [
    ...["c++", "-std=c++17", "-O2", "-w", "-shared", "-fPIC", "-DNAPI_VERSION=8"],
    `-I${join(nodeHeaders, "include")}`,
    `-I${join(wheel, "tensorflow", "include")}`,
    ...["tfjs_backend.cc", "tfjs_binding.cc"].map((file) => join(sources, file)),
    ...LIBRARIES.map((name) => join(built, name)),
    ...(MACOS ? ["-undefined", "dynamic_lookup"] : []),
    `-Wl,-rpath,${MACOS ? "@loader_path" : "$ORIGIN"}/tensorflow`,
    ...["-o", join(built, BINDING_FILE)],
  ];
  await runSetupStep("compile the binding of tfjs-node-gpu", command, { signal: task.signal });
  return built;
}
