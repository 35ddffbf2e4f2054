import { randomUUID } from "node:crypto";
import { mkdir, readdir, rename, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { fileError, systemCode } from "./errors.js";

/** A path in the user's cache: `SURGKIT_CACHE`, or `surgkit` under `XDG_CACHE_HOME` or `~/.cache`. */
export function cachePath(...parts: string[]): string {
  return resolve(process.env.SURGKIT_CACHE || join(cacheHome(), "surgkit"), ...parts);
}

/** A path among what must outlast any cache: `SURGKIT_HOME`, or `surgkit` under `XDG_DATA_HOME` or `~/.local/share`. */
export function homePath(...parts: string[]): string {
  const dataHome = process.env.XDG_DATA_HOME || join(homedir(), ".local", "share");
  return resolve(process.env.SURGKIT_HOME || join(dataHome, "surgkit"), ...parts);
}

export function cacheHome(): string {
  return process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
}

/** Lets `create` make a file or folder under a temporary name, then moves it to `path`, so that none is half made. */
export async function createAtomically(path: string, create: (temporary: string) => Promise<void>): Promise<void> {
  const temporary = join(dirname(path), `.${basename(path).slice(0, 64)}.${randomUUID()}.tmp`);
  try {
    await mkdir(dirname(path), { recursive: true });
    await create(temporary);
    await rename(temporary, path);
  } catch (error) {
    // Where the folder could not be made, this fails too, and the first error is the one to report.
    await rm(temporary, { recursive: true, force: true }).catch(() => undefined);
    throw fileError(error, "write", path);
  }
}

export function writeAtomically(path: string, data: string | Uint8Array | Iterable<Uint8Array>): Promise<void> {
  return createAtomically(path, (temporary) => writeFile(temporary, data, { flush: true }));
}

/** Makes a folder, and any missing above it, that only its owner can enter. */
export async function makePrivateFolder(path: string): Promise<void> {
  await mkdir(path, { recursive: true, mode: 0o700 }).catch((error: unknown) => {
    throw fileError(error, "write", path);
  });
}

/** As `writeAtomically`, for its owner's eyes alone. */
export async function writePrivately(path: string, data: string | Uint8Array): Promise<void> {
  await makePrivateFolder(dirname(path));
  await createAtomically(path, (temporary) => writeFile(temporary, data, { mode: 0o600, flush: true }));
}

export const isAbsent = (error: unknown): boolean => ["ENOENT", "ENOTDIR"].includes(systemCode(error) ?? "");

/** None, if the folder is absent. */
export async function namesIn(folder: string): Promise<string[]> {
  return readdir(folder).catch((error: unknown) => {
    if (isAbsent(error)) return [];
    throw fileError(error, "read", folder);
  });
}

/** Some file systems keep times to 2 s, so until this is true a further change might not show in a file's times. */
export const isPastClockTick = (changedMilliseconds: number): boolean => Date.now() - changedMilliseconds > 3000;
