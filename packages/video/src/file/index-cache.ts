// Caches what reading through a video file found, until anything writes to it. It holds no picture and no name.
import type { BigIntStats } from "node:fs";
import { readdir, readFile, rm, stat, utimes } from "node:fs/promises";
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

async function writeCache(file: string, value: unknown): Promise<void> {
  await writePrivately(file, deflateSync(serialize(value), { level: 1 }));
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

/** A cache that is damaged, full or read-only costs time alone. */
export async function cachedForInput<T>(
  kind: string,
  { files }: Pick<Input, "files">,
  compute: () => Promise<T>,
): Promise<T> {
  const signatures = files.map(({ status }) => signatureOf(status));
  const key = digestOf([VERSION, kind, signatures]);
  const file = cachePath("indexes", key.slice(0, 2), key);
  try {
    const value = deserialize(inflateSync(await readFile(file))) as T;
    await utimes(file, new Date(), new Date()).catch(() => undefined);
    return value;
  } catch {
    const isSettled = files.every(
      ({ status }) => status.ctimeNs % 10_000_000n !== 0n || isPastClockTick(Number(status.ctimeMs)),
    );
    const value = await compute();
    const now = await statusesOf(files.map(({ path }) => path));
    if (isSettled && now?.map(signatureOf).join() === signatures.join())
      await writeCache(file, value).catch(() => undefined);
    return value;
  }
}
