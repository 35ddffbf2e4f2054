import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import type { execa } from "execa";
import { onExit } from "signal-exit";
import { SurgkitError } from "./errors.js";

const HEADERS = "libav's headers";

/** The programs and headers that Surgkit needs, and the packages that provide each. */
const PACKAGES = {
  "apt-get": {
    ffmpeg: "ffmpeg",
    [HEADERS]: "libavformat-dev libswscale-dev",
    "c++": "g++",
    cmake: "cmake",
    make: "make",
    pip3: "python3-pip",
  },
  dnf: {
    ffmpeg: "ffmpeg-free",
    [HEADERS]: "ffmpeg-free-devel",
    "c++": "gcc-c++",
    cmake: "cmake",
    make: "make",
    pip3: "python3-pip",
  },
  pacman: { ffmpeg: "ffmpeg", [HEADERS]: "ffmpeg", "c++": "gcc", cmake: "cmake", make: "make", pip3: "python-pip" },
  brew: { ffmpeg: "ffmpeg", [HEADERS]: "ffmpeg", "c++": "llvm", cmake: "cmake", make: "make", pip3: "python" },
};

export type Program = keyof (typeof PACKAGES)["apt-get"];

export function findProgram(name: string): string | undefined {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

/** The commands that install `programs` with this system's package manager. None, if it has no known one. */
export function installCommands(programs: readonly Program[]): string[][] {
  const manager = (Object.keys(PACKAGES) as (keyof typeof PACKAGES)[]).find(findProgram);
  if (!manager) return [];
  const packages = programs.flatMap((program) => PACKAGES[manager][program].split(" "));
  const asRoot = manager === "brew" || process.getuid?.() === 0 ? [manager] : ["sudo", manager];
  const steps = {
    "apt-get": [["update"], ["install", "-y", ...packages]],
    dnf: [["install", "-y", ...packages]],
    pacman: [["-S", "--noconfirm", ...packages]],
    brew: [["install", ...packages]],
  };
  return steps[manager].map((step) => [...asRoot, ...step]);
}

export class MissingPrograms extends SurgkitError {
  constructor(
    readonly programs: readonly Program[],
    options?: ErrorOptions,
  ) {
    const command = installCommands(programs)
      .map((words) => words.join(" "))
      .join(" && ");
    const remedy = command ? `Run: ${command}` : "Install with your system's package manager, and check PATH.";
    const absent = programs.includes(HEADERS) ? "not installed" : "not on PATH";
    super("SETUP_REQUIRED", `Needed but ${absent}: ${programs.join(", ")}. ${remedy}`, options);
  }
}

export function requirePrograms(programs: readonly Program[]): void {
  const missing = programs.filter((program) => !findProgram(program));
  if (missing.length > 0) throw new MissingPrograms(missing);
}

/** execa takes a tenth of a second to load, which a command that runs no program should not pay. */
export const loadExeca = async (): Promise<typeof execa> => (await import("execa")).execa;

interface StepOptions {
  signal?: AbortSignal;
  env?: NodeJS.ProcessEnv;
  onLine?: (line: string) => void;
}

/** Runs one step of set-up. Stopping it stops its children too; a failure quotes the end of its output. */
export async function runSetupStep(purpose: string, command: readonly string[], options: StepOptions): Promise<void> {
  const { signal, env, onLine } = options;
  const execa = await loadExeca();
  signal?.throwIfAborted();
  // In a process group of its own, which is how its children are found.
  const child = execa(command[0]!, command.slice(1), {
    env,
    stdin: "ignore",
    all: true,
    buffer: false,
    reject: false,
    detached: true,
  });
  const stopGroup = (): void => {
    if (child.pid !== undefined && child.exitCode === null && child.signalCode === null) process.kill(-child.pid);
  };
  const forgetExit = onExit(stopGroup);
  signal?.addEventListener("abort", stopGroup);
  const output: string[] = [];
  try {
    for await (const line of child.iterable({ from: "all" })) {
      if (output.push(line) > 30) output.shift();
      onLine?.(line);
    }
  } finally {
    forgetExit();
    signal?.removeEventListener("abort", stopGroup);
  }
  const { failed, cause } = await child;
  signal?.throwIfAborted();
  if (child.pid === undefined)
    throw new SurgkitError("SETUP_FAILED", `Could not ${purpose}: ${command[0]!} did not start.`, { cause });
  if (failed)
    throw new SurgkitError("SETUP_FAILED", `Could not ${purpose}. The last output was:\n${output.join("\n")}`);
}
