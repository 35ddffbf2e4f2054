// The engine calls tfjs-node-gpu's native binding, which runs any TensorFlow operation. The `tf.*` functions above it
// lack several that we need, and would put our tensors on their tape and within reach of `tf.tidy`.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import util from "node:util";
import { SurgkitError } from "@surgkit/base";
import { messageOf } from "@surgkit/base/internal";
import { BINDING_FILE, cachedFolder, usersBinding } from "./locations.js";

export interface TensorMetadata {
  id: number;
  shape: number[];
  dtype: number;
}

export interface Attribute {
  name: string;
  type: number;
  value: number | boolean | string;
}

/** The part of the package's `TFJSBinding` that we use. */
export interface Binding {
  /** Shares the memory of `values` when it happens to be aligned, and copies it otherwise. */
  createTensor(shape: readonly number[], dtype: number, values: Float32Array | Int32Array): number;
  deleteTensor(id: number): void;
  /** A copy. */
  tensorDataSync(id: number): Float32Array<ArrayBuffer> | Int32Array<ArrayBuffer>;
  executeOp(name: string, attributes: Attribute[], inputs: number[], outputs: number): TensorMetadata[];
  getNumOfTensors(): number;
  isUsingGpuDevice(): boolean;
  TF_Version: string;
  TF_ATTR_STRING: number;
  TF_ATTR_INT: number;
  TF_ATTR_BOOL: number;
  TF_ATTR_TYPE: number;
}

const REMEDY = 'run "surgkit setup --engine tfjs", or call setup().';

/** Node's module cache gives the user's `tf` and this engine the same instance, whichever loads it first. */
const requireBinding = (path: string): Binding => createRequire(import.meta.url)(path) as Binding;

/** Node 23 removed two functions that the user's `tf.*` calls need, such as those on a tensor that we hand over. */
function restoreUtilFunctions(): void {
  const removed = { isArray: Array.isArray, isNullOrUndefined: (x: unknown) => x === null || x === undefined };
  for (const [name, value] of Object.entries(removed)) if (!(name in util)) Object.assign(util, { [name]: value });
}

function loadCached(usersProblem: string): Binding {
  const folder = cachedFolder();
  if (!existsSync(folder)) {
    throw new SurgkitError("SETUP_REQUIRED", `${usersProblem}The tfjs engine is not set up: ${REMEDY}`);
  }
  if (process.arch === "x64") {
    process.env.TF_ENABLE_ONEDNN_OPTS ??= "1";
    // Otherwise the calling thread sleeps through each product, and waking the pool costs a third of the time.
    process.env.TF_ONEDNN_THREADPOOL_USE_CALLER_THREAD ??= "true";
  }
  try {
    return requireBinding(join(folder, BINDING_FILE));
  } catch (cause) {
    const message = `TensorFlow does not load: ${firstLine(cause)}. Delete ${folder}, then ${REMEDY}`;
    throw new SurgkitError("SETUP_REQUIRED", message, { cause });
  }
}

const firstLine = (error: unknown): string => messageOf(error).split("\n")[0]!;

function load(): Binding {
  // Failures reach us as exceptions, so TensorFlow's log adds nothing.
  process.env.TF_CPP_MIN_LOG_LEVEL ??= "3";
  const path = usersBinding();
  if (!path) return loadCached("");
  restoreUtilFunctions();
  try {
    return requireBinding(path);
  } catch (error) {
    return loadCached(`Your own tfjs-node-gpu does not load: ${firstLine(error)}. `);
  }
}

let loaded: Binding | undefined;

/** The user's own binding where it works, and otherwise the one that `setup` built. */
export function binding(): Binding {
  return (loaded ??= load());
}
