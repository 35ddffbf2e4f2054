import { open, readFile, stat, type FileHandle } from "node:fs/promises";
import { fileError, getOrInsert } from "@surgkit/base/internal";
import { throwFileError, unsupported } from "../errors.js";
import type { Range } from "../ranges.js";

export interface Bytes {
  size: number;
  /** Padded with zeros past the end of the file. */
  read(offset: number, length: number): Promise<Buffer>;
}

/** A run of one file's bytes. */
export interface Extent {
  path: string;
  start: number;
  length: number;
}

/** Where these ranges lie, of the extents laid end to end. */
export function extentsWithin(extents: readonly Extent[], ranges: readonly Range[]): Extent[] {
  return ranges.flatMap((range) => {
    let offset = 0;
    return extents.flatMap(({ path, start, length }) => {
      const [from, to] = [Math.max(range.start - offset, 0), Math.min(range.end - offset, length)];
      offset += length;
      return from < to ? { path, start: start + from, length: to - from } : [];
    });
  });
}

/** Reads a whole file, or some extents as if they were one. */
export async function withBytes<T>(
  source: string | { path: string; extents: readonly Extent[] },
  work: (file: Bytes) => Promise<T>,
): Promise<T> {
  const path = typeof source === "string" ? source : source.path;
  const handles = new Map<string, Promise<FileHandle>>();
  const handleOf = (path: string): Promise<FileHandle> => getOrInsert(handles, path, () => open(path));
  try {
    const extents =
      typeof source === "string"
        ? [{ path, start: 0, length: (await (await handleOf(path)).stat()).size }]
        : source.extents;
    async function read(offset: number, length: number): Promise<Buffer> {
      const bytes = Buffer.alloc(length);
      let filled = 0;
      for (const extent of extentsWithin(extents, [{ start: offset, end: offset + length }])) {
        await (await handleOf(extent.path)).read(bytes, filled, extent.length, extent.start);
        filled += extent.length;
      }
      return bytes;
    }
    return await work({ size: extents.reduce((sum, { length }) => sum + length, 0), read });
  } catch (error) {
    throw fileError(error, "read", path);
  } finally {
    await Promise.allSettled([...handles.values()].map(async (handle) => (await handle).close()));
  }
}

/** A whole file. One that is over `maxBytes`, or is not an ordinary file, is refused with `causeAndRemedy`. */
export async function readWholeFile(path: string, maxBytes: number, causeAndRemedy: string): Promise<Buffer> {
  const stats = await stat(path).catch(throwFileError("read", path));
  if (!stats.isFile() || stats.size > maxBytes) throw unsupported(path, causeAndRemedy);
  return readFile(path).catch(throwFileError("read", path));
}
