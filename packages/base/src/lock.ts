// A lock is the kernel's, on an open file: fcntl's OFD lock on Linux, and flock on macOS. So it lasts exactly as long as
// its process, and two holders in one process exclude each other too. Node opens files close-on-exec, so no child
// inherits it. The file lies beside what it guards, where other users, containers and NFS clients meet the same one.
import {
  closeSync,
  constants,
  fchmodSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  rmdirSync,
  unlinkSync,
  writeSync,
} from "node:fs";
import { createRequire } from "node:module";
import { hostname } from "node:os";
import { dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileError, messageOf, SurgkitError, systemCode } from "./errors.js";
import type { TaskOptions } from "./task.js";

export interface LockOptions extends TaskOptions {
  /** Gives up with `IN_USE` after this long, for work that is not worth doing after another's. */
  refuseAfter?: { seconds: number; what: string; remedy: string };
}

type TryLock = (descriptor: number) => boolean;

const { O_CREAT, O_EXCL, O_NOFOLLOW, O_RDWR } = constants;
/** Earlier releases locked with a folder of this name, which a living holder touched more often than this. */
const OLD_LOCK_MS = 20_000;
const SILENT_SECONDS = 10;

/** Each lock file of this process, by descriptor. */
const held = new Map<number, string>();
let loaded: TryLock | undefined;

/** Runs `work` while nobody else works on `path`, in this process or another. It must not take the same lock again. */
export async function withLock<T>(path: string, options: LockOptions, work: () => Promise<T>): Promise<T> {
  const descriptor = await acquire(path, options);
  try {
    return await work();
  } finally {
    release(descriptor);
  }
}

async function acquire(path: string, { signal, onProgress, refuseAfter }: LockOptions): Promise<number> {
  const tryLock = (loaded ??= load());
  const [file, start] = [resolve(`${path}.lock`), performance.now()];
  for (let pause = 1, warned = false; ; pause = Math.min(2 * pause, 100)) {
    signal?.throwIfAborted();
    try {
      const descriptor = attempt(file, tryLock);
      if (descriptor !== undefined) return descriptor;
    } catch (error) {
      throw fileError(error, "write", path);
    }
    const [seconds, holder] = [(performance.now() - start) / 1000, holderOf(file)];
    if (refuseAfter && seconds >= refuseAfter.seconds) {
      const message = `${refuseAfter.what} is in use by ${holder}, which is running or suspended. ${refuseAfter.remedy}`;
      throw new SurgkitError("IN_USE", message);
    }
    const stage = `Waiting for ${holder} to finish ${path}`;
    onProgress?.({ stage, done: 0 });
    if (!onProgress && !warned && seconds >= SILENT_SECONDS) {
      warned = true;
      process.emitWarning(stage);
    }
    await sleep(pause);
  }
}

/** The package is held at 1.5.1, because 1.6.0 crashes Node 20 as it loads. */
function load(): TryLock {
  try {
    const { tryLock } = createRequire(import.meta.url)("fs-native-extensions") as { tryLock: TryLock };
    process.once("exit", () => [...held.keys()].forEach(release));
    return tryLock;
  } catch (cause) {
    const message = `Cannot lock files here: ${messageOf(cause).split("\n")[0]}. Use macOS, or Linux with glibc.`;
    throw new SurgkitError("SETUP_REQUIRED", message, { cause });
  }
}

/** The descriptor that now holds the lock, or undefined if it must be tried again. */
function attempt(file: string, tryLock: TryLock): number | undefined {
  const descriptor = openLockFile(file);
  if (descriptor === undefined) return undefined;
  try {
    // A holder deletes the file as it leaves, and a lock on a deleted file keeps nobody out.
    if (!takes(descriptor, file, tryLock) || !isAt(file, descriptor)) return undefined;
    held.set(descriptor, file);
  } finally {
    if (!held.has(descriptor)) closeSync(descriptor);
  }
  ifPossible(() => writeSync(descriptor, `process ${process.pid} on ${hostname()}\n`, 0));
  return descriptor;
}

function openLockFile(file: string): number | undefined {
  mkdirSync(dirname(file), { recursive: true });
  try {
    const descriptor = openSync(file, O_RDWR | O_CREAT | O_EXCL);
    // Only a writer can lock it, and the next may be another user.
    ifPossible(() => fchmodSync(descriptor, 0o666));
    return descriptor;
  } catch (error) {
    if (systemCode(error) === "ENOENT") return undefined;
    if (systemCode(error) !== "EEXIST") throw error;
  }
  try {
    const found = lstatSync(file);
    if (found.isDirectory()) {
      if (Math.abs(Date.now() - found.mtimeMs) > OLD_LOCK_MS) rmdirSync(file);
      return undefined;
    }
    return openSync(file, O_RDWR | O_NOFOLLOW);
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "ESTALE"].includes(systemCode(error) ?? "")) return undefined;
    // Another user has only just made it, and is about to open it to all.
    const made = lstatSync(file, { throwIfNoEntry: false })?.ctimeMs ?? Date.now();
    if (systemCode(error) === "EACCES" && Math.abs(Date.now() - made) < 2000) return undefined;
    throw fileError(error, "write", file);
  }
}

function takes(descriptor: number, file: string, tryLock: TryLock): boolean {
  try {
    return tryLock(descriptor);
  } catch (cause) {
    // SMB says that a lock is taken with EACCES, and NFS that its file is gone with ESTALE, which libuv has no name for.
    if ((cause as NodeJS.ErrnoException).code === "EACCES" || !isAt(file, descriptor)) return false;
    ifPossible(() => unlinkSync(file));
    const remedy = "Mount it with locks (lockd for NFS, flock for Lustre), or use a folder on another.";
    const message = `Cannot lock ${file}: its file system refuses (${messageOf(cause)}). ${remedy}`;
    throw new SurgkitError("WRITE_FAILED", message, { cause });
  }
}

/** By opening it, since NFS answers a mere `stat` from its cache. */
function isAt(file: string, descriptor: number): boolean {
  let named: number | undefined;
  try {
    named = openSync(file, "r");
    return fstatSync(named, { bigint: true }).ino === fstatSync(descriptor, { bigint: true }).ino;
  } catch (error) {
    if (systemCode(error) === "ENOENT" || systemCode(error) === "ESTALE") return false;
    throw error;
  } finally {
    if (named !== undefined) closeSync(named);
  }
}

function holderOf(file: string): string {
  return ifPossible(() => /^process \d+ on [\w.-]+/.exec(readFileSync(file, "utf8"))?.[0]) ?? "another process";
}

function release(descriptor: number): void {
  const file = held.get(descriptor)!;
  held.delete(descriptor);
  ifPossible(() => isAt(file, descriptor) && unlinkSync(file));
  ifPossible(() => closeSync(descriptor));
}

/** For steps that the lock is sound without, such as those that a full disk or a FAT drive refuses. */
function ifPossible<T>(step: () => T): T | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}
