import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileError } from "./errors.js";
import type { TaskOptions } from "./task.js";

/** Runs `work` while no other process works on `path`. The lock of a process that was killed expires by itself. */
export async function withLock<T>(path: string, task: TaskOptions, work: () => Promise<T>): Promise<T> {
  const release = await acquire(path, task);
  try {
    return await work();
  } finally {
    // A lock that expired while this process was suspended is no longer ours to release.
    await release().catch(() => undefined);
  }
}

async function acquire(path: string, { signal, onProgress }: TaskOptions): Promise<() => Promise<void>> {
  // Loaded on demand, because importing it installs signal handlers.
  const { lock } = (await import("proper-lockfile")).default;
  for (;;) {
    signal?.throwIfAborted();
    try {
      await mkdir(dirname(path), { recursive: true });
      return await lock(path, { realpath: false, stale: 20_000, update: 2_000, onCompromised: () => undefined });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ELOCKED") throw fileError(error, "write", path);
    }
    onProgress?.({ stage: `Waiting for another process to finish ${path}`, done: 0 });
    await sleep(200);
  }
}
