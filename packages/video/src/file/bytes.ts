import { open, readFile, stat } from "node:fs/promises";
import { fileError } from "@surgkit/base/internal";
import { throwFileError, unsupported } from "../errors.js";

export interface Bytes {
  size: number;
  /** Padded with zeros past the end of the file. */
  read(offset: number, length: number): Promise<Buffer>;
}

export async function withBytes<T>(path: string, work: (file: Bytes) => Promise<T>): Promise<T> {
  try {
    const handle = await open(path);
    const read = async (offset: number, length: number): Promise<Buffer> =>
      (await handle.read(Buffer.alloc(length), 0, length, offset)).buffer;
    return await handle
      .stat()
      .then(({ size }) => work({ size, read }))
      .finally(() => handle.close());
  } catch (error) {
    throw fileError(error, "read", path);
  }
}

/** A whole file. One that is over `maxBytes`, or is not an ordinary file, is refused with `causeAndRemedy`. */
export async function readWholeFile(path: string, maxBytes: number, causeAndRemedy: string): Promise<Buffer> {
  const stats = await stat(path).catch(throwFileError("read", path));
  if (!stats.isFile() || stats.size > maxBytes) throw unsupported(path, causeAndRemedy);
  return readFile(path).catch(throwFileError("read", path));
}
