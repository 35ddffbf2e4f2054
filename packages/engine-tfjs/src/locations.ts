// The two places that tfjs-node-gpu's native binding may come from.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { cachePath } from "@surgkit/base/internal";

export const TFJS_PACKAGE = "@tensorflow/tfjs-node-gpu";
export const TFJS_VERSION = "4.22.0";
export const TENSORFLOW_VERSION = "2.20.0";
export const BINDING_FILE = "tfjs_binding.node";

/** Where `setup` puts the binding, with the libraries that it links. */
export function cachedFolder(): string {
  return cachePath("tfjs", [TFJS_VERSION, TENSORFLOW_VERSION, process.platform, process.arch].join("-"));
}

/** The binding of the user's own tfjs-node-gpu. It has none when its install script did not run. */
export function usersBinding(): string | undefined {
  try {
    const root = dirname(createRequire(import.meta.url).resolve(`${TFJS_PACKAGE}/package.json`));
    // The package takes the newest Node-API version that it lists, on every Node that we support.
    const path = join(root, "lib", "napi-v8", BINDING_FILE);
    return existsSync(path) ? path : undefined;
  } catch {
    return undefined;
  }
}
