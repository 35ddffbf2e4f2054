// Caches what reading through a video file found, until anything writes to it. It holds no picture and no name.
import { statSync, type BigIntStats } from "node:fs";
import { access, constants, readdir, readFile, rm, stat, utimes } from "node:fs/promises";
import { dirname, join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { deflateSync, inflateSync } from "node:zlib";
import { cachePath, findProgram, isPastClockTick, writePrivately } from "@surgkit/base/internal";
import { throwFileError, unreadable, unsupported } from "../errors.js";
import { digestOf } from "../identity/picture-digest.js";

/** Raise it when what is cached changes. */
const VERSION = 1;
const UNUSED_FOR = 30 * 86_400_000;

export async function statVideo(path: string): Promise<BigIntStats> {
  const status = await access(path, constants.R_OK)
    .then(() => stat(path, { bigint: true }))
    .catch(throwFileError("read", path));
  if (!status.isFile()) throw unsupported(path, "it is a pipe or a device. Save the video to a file first.");
  if (status.size === 0n) throw unreadable(path, "it is empty. Copy it again from the recorder.");
  return status;
}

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

/** A cache that is damaged, full or read-only costs time alone. */
export async function cachedForFile<T>(
  kind: string,
  path: string,
  status: BigIntStats,
  compute: () => Promise<T>,
): Promise<T> {
  const program = findProgram("ffprobe");
  const release = program && signatureOf(statSync(program, { bigint: true }));
  const key = digestOf([VERSION, kind, release, signatureOf(status)]);
  const file = cachePath("indexes", key.slice(0, 2), key);
  try {
    const value = deserialize(inflateSync(await readFile(file))) as T;
    await utimes(file, new Date(), new Date()).catch(() => undefined);
    return value;
  } catch {
    const isSettled = status.ctimeNs % 10_000_000n !== 0n || isPastClockTick(Number(status.ctimeMs));
    const value = await compute();
    if (isSettled && signatureOf(await statVideo(path)) === signatureOf(status))
      await writeCache(file, value).catch(() => undefined);
    return value;
  }
}
