import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** Runs a module that imports the built package, as a user's program would. A failure is printed with its code. */
export function runProgram(
  source: string,
  env: NodeJS.ProcessEnv = {},
  node = process.execPath,
): Promise<{ stdout: string; stderr: string }> {
  const program = `
    import { createEngine, fromTfTensor, setup, toTfTensor } from "@surgkit/engine-tfjs";
    try { ${source} } catch (error) { console.log(error.code, error.message); }`;
  // Loading the engine in this process has set some of these, and the program must manage without.
  const inherited = Object.entries(process.env).filter(([name]) => !/^(TF_|LD_LIBRARY_PATH$)/.test(name));
  return promisify(execFile)(node, ["--input-type=module", "-e", program], {
    cwd: import.meta.dirname,
    env: { ...Object.fromEntries(inherited), ...env },
  });
}

export const ADD_UP = "console.log((await createEngine()).tensor([1, 2, 3]).sum().toArray().join());";
