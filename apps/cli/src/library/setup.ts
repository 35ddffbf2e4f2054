import type { TaskOptions } from "@surgkit/base";
import {
  findProgram,
  installCommands,
  MissingPrograms,
  requirePrograms,
  runSetupStep,
  type Program,
} from "@surgkit/base/internal";
import { setup as setupKernels } from "@surgkit/temp-kernels";
import { setup as setupVideo } from "@surgkit/video";
import { importEngine, type EngineName } from "./engines.js";

export interface SetupOptions extends TaskOptions {
  /** The default is `torch`. */
  engine?: EngineName;
  /** `cpu`, the default, or `cuda`. */
  device?: string;
  /** Install missing programs with the system's package manager, where that needs no password. */
  installTools?: boolean;
}

async function install(programs: readonly Program[], { signal, onProgress }: TaskOptions): Promise<void> {
  onProgress?.({ stage: `Installing ${programs.join(", ")}`, done: 0 });
  try {
    for (const command of installCommands(programs)) {
      const unattended = command[0] === "sudo" ? command.toSpliced(1, 0, "--non-interactive") : command;
      await runSetupStep("install programs", unattended, { signal, env: { DEBIAN_FRONTEND: "noninteractive" } });
    }
  } catch (cause) {
    signal?.throwIfAborted();
    throw new MissingPrograms(programs, { cause });
  }
}

/** Runs `steps`, installing each program that they find missing. Only a step with work to do knows what it needs. */
async function installingPrograms(steps: () => Promise<void> | void, task: TaskOptions): Promise<void> {
  const tried = new Set<Program>();
  for (;;) {
    try {
      await steps();
      return;
    } catch (error) {
      if (!(error instanceof MissingPrograms) || error.programs.some((name) => tried.has(name))) throw error;
      for (const name of error.programs) tried.add(name);
      await install(error.programs, task);
    }
  }
}

async function setupReading(task: TaskOptions): Promise<void> {
  requirePrograms(["ffmpeg"]);
  await setupVideo(task);
}

/** Fetches and builds whatever the video reader, the engine and TEMP's kernels lack, into the user's cache. */
export async function setup({ engine = "torch", installTools = false, ...options }: SetupOptions = {}): Promise<void> {
  const steps = async (): Promise<void> => {
    await setupReading(options);
    await (await importEngine(engine)).setup(options);
    // tfjs hands kernels host memory, also from a GPU.
    await setupKernels(engine === "tfjs" ? { ...options, device: "cpu" } : options);
  };
  await (installTools ? installingPrograms(steps, options) : steps());
}

/** What `./surgkit` does before a command: only a command with an engine needs more than video. */
export async function setupForCommand({ engine, device }: SetupOptions, task: TaskOptions): Promise<void> {
  if (!engine) return installingPrograms(() => setupReading(task), task);
  // Without a GPU, the engine's own message serves better than several GB of CUDA libraries.
  return setup({ engine, device: findProgram("nvidia-smi") ? device : "cpu", installTools: true, ...task });
}
