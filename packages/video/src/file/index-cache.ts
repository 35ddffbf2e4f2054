// Caches what reading through a video file found, until anything writes to it. It holds no picture and no name.
import { readFileSync, utimesSync, type BigIntStats } from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { deflateSync, inflateSync } from "node:zlib";
import { cachePath, isPastClockTick, writePrivately } from "@surgkit/base/internal";
import { digestOf } from "../identity/picture-digest.js";
import type { Input } from "./input.js";

/** Raise it when what is cached changes. */
const VERSION = 2;
const UNUSED_FOR = 30 * 86_400_000;

/** The time of the last change is among these. Unlike that of the last saving, no program can set it. */
export const signatureOf = ({ dev, ino, size, mtimeNs, ctimeNs }: BigIntStats): string =>
  [dev, ino, size, mtimeNs, ctimeNs].join();

/** False while a file system with a coarse clock could still change the file and keep its signature. */
export const isSettled = ({ ctimeNs, ctimeMs }: BigIntStats): boolean =>
  ctimeNs % 10_000_000n !== 0n || isPastClockTick(Number(ctimeMs));

function fileOf(about: readonly unknown[]): string {
  const key = digestOf([VERSION, ...about]);
  return cachePath("indexes", key.slice(0, 2), key);
}

/** What `writeCached` kept under `about`, unless that is gone or damaged. */
export function readCached(about: readonly unknown[]): { value: unknown } | undefined {
  const file = fileOf(about);
  let found: { value: unknown } | undefined;
  try {
    found = { value: deserialize(inflateSync(readFileSync(file), { chunkSize: 1 << 16 })) };
    utimesSync(file, new Date(), new Date());
  } catch {
    // A cache that is read-only still serves.
  }
  return found;
}

/** A cache that is full or read-only costs time alone. Level 0 is larger, and quicker to read. */
export function writeCached(about: readonly unknown[], value: unknown, level = 1): Promise<void> {
  return writeAndSweep(fileOf(about), deflateSync(serialize(value), { level })).catch(() => undefined);
}

async function writeAndSweep(file: string, bytes: Uint8Array): Promise<void> {
  await writePrivately(file, bytes);
  for (const name of await readdir(dirname(file))) {
    const other = join(dirname(file), name);
    if (Date.now() - (await stat(other)).mtimeMs > UNUSED_FOR) await rm(other, { force: true });
  }
}

const statusesOf = (paths: readonly string[]): Promise<BigIntStats[] | undefined> =>
  Promise.all(paths.map((path) => stat(path, { bigint: true }))).catch(() => undefined);

/** What `compute` finds out about these files, which is remembered until one of them changes. */
export async function cachedForFiles<T>(kind: string, paths: readonly string[], compute: () => Promise<T>): Promise<T> {
  const files = (await statusesOf(paths))?.map((status, i) => ({ path: paths[i]!, status }));
  return files ? cachedForInput(kind, { files }, compute) : compute();
}

export async function cachedForInput<T>(
  kind: string,
  { files }: Pick<Input, "files">,
  compute: () => Promise<T>,
): Promise<T> {
  const signatures = files.map(({ status }) => signatureOf(status));
  const found = readCached([kind, signatures]);
  if (found) return found.value as T;
  const wasSettled = files.every(({ status }) => isSettled(status));
  const value = await compute();
  const now = await statusesOf(files.map(({ path }) => path));
  if (wasSettled && now?.map(signatureOf).join() === signatures.join()) await writeCached([kind, signatures], value);
  return value;
}
