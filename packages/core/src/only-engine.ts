import { invalidArgument } from "@surgkit/base/internal";

/** Kept on the global object, so that two installed copies of this package agree. */
const LOADED = Symbol.for("surgkit.nativeEngine");
const state = globalThis as { [LOADED]?: string };

/**
 * Runs `load`, which loads the native libraries of the engine `name`, unless another engine's are loaded: their copies
 * of OpenMP and protobuf can collide and end the process. A load that fails leaves the choice open.
 */
export function loadOnlyEngine<T>(name: string, load: () => T): T {
  const loaded = state[LOADED] ?? name;
  if (loaded !== name) {
    const problem = `The ${name} engine cannot start, because this process has loaded the ${loaded} engine`;
    throw invalidArgument(`${problem} and their native libraries can collide. Run each in a process of its own.`);
  }
  const library = load();
  state[LOADED] = name;
  return library;
}
