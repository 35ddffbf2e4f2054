import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { open, rename, rm, stat, statfs } from "node:fs/promises";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { fileError, formatBytes, messageOf, withLock } from "@surgkit/base/internal";

/** Tries in a row that may fail without adding a byte. */
const ATTEMPTS = 4;

export interface RemoteFile {
  url: string;
  name: string;
  size: number;
  /** SHA-256 for a file in large-file storage, and Git's SHA-1 for any other. */
  hash: string;
  headers: Record<string, string>;
}

/** A failure of the network or of the server, which another try may get past. */
class TransferError extends Error {}

/** The server does not have the file that was listed. */
export class StaleListing extends SurgkitError {}

export async function sizeOf(path: string): Promise<number | undefined> {
  return (await stat(path).catch(() => undefined))?.size;
}

/** fetch says only "fetch failed", and keeps the reason in `cause`. */
export function networkReason(error: unknown): string {
  return messageOf((error instanceof Error && error.cause) || error);
}

/** Downloads to `path` unless it is there. An interrupted download goes on from where it stopped. */
export async function download(file: RemoteFile, path: string, task: TaskOptions): Promise<void> {
  const partial = `${path}.partial`;
  try {
    await withLock(path, task, async () => {
      if ((await sizeOf(path)) === file.size) return;
      await fillPartial(file, partial, task);
      if ((await hashOf(partial, file, task.signal)) !== file.hash) {
        await rm(partial);
        throw new StaleListing("DOWNLOAD_FAILED", `${file.url} does not match its checksum. Try again.`);
      }
      await rename(partial, path);
    });
  } catch (error) {
    task.signal?.throwIfAborted();
    throw fileError(error, "write", path);
  }
}

async function fillPartial(file: RemoteFile, partial: string, task: TaskOptions): Promise<void> {
  await (await open(partial, "a")).close();
  let furthest = 0;
  for (let failures = 0; ;) {
    const have = (await stat(partial)).size;
    if (have >= file.size) return;
    if (have > furthest) [furthest, failures] = [have, 0];
    const { bavail, bsize } = await statfs(dirname(partial));
    if (bavail * bsize < file.size - have) {
      const need = `${file.name} needs ${formatBytes(file.size - have)} in ${dirname(partial)}`;
      throw new SurgkitError("DISK_FULL", `${need}, and that disk is too full. Free some space, or set HF_HOME.`);
    }
    try {
      await transfer(file, partial, have, task);
    } catch (error) {
      if (!(error instanceof TransferError)) throw error;
      if (++failures === ATTEMPTS) {
        const message = `Downloading ${file.url} failed: ${error.message}. Run again to go on from where it stopped.`;
        throw new SurgkitError("DOWNLOAD_FAILED", message, { cause: error.cause });
      }
      await sleep(250 * 2 ** (failures - 1), undefined, { signal: task.signal });
    }
  }
}

async function transfer(file: RemoteFile, partial: string, have: number, task: TaskOptions): Promise<void> {
  const interrupted = (cause: unknown): never => {
    throw new TransferError(networkReason(cause), { cause });
  };
  const headers = { ...file.headers, "accept-encoding": "identity", ...(have > 0 && { range: `bytes=${have}-` }) };
  const response = await fetch(file.url, { headers, signal: task.signal }).catch(interrupted);
  if (!response.ok || !response.body) {
    await response.body?.cancel();
    const reason = `the server answered ${response.status}`;
    if (response.status === 429 || response.status >= 500) throw new TransferError(reason);
    if (response.status === 404) throw new StaleListing("DOWNLOAD_FAILED", `${file.url} is gone. Try again.`);
    const remedy = "If the model is gated or private, accept its terms and set HF_TOKEN.";
    throw new SurgkitError("DOWNLOAD_FAILED", `Cannot download ${file.url}: ${reason}. ${remedy}`);
  }
  // A server may ignore the range and send everything.
  let done = response.status === 206 ? have : 0;
  const output = await open(partial, done > 0 ? "a" : "w");
  const reader = (response.body as ReadableStream<Uint8Array>).getReader();
  try {
    while (done < file.size) {
      const { value } = await reader.read().catch(interrupted);
      if (!value) throw new TransferError("the connection closed early");
      await output.appendFile(value);
      done += value.length;
      task.onProgress?.({ stage: `Downloading ${file.name}`, done, total: file.size, unit: "bytes" });
    }
  } finally {
    await reader.cancel().catch(() => undefined);
    await output.close();
  }
}

async function hashOf(path: string, { hash, size }: RemoteFile, signal?: AbortSignal): Promise<string> {
  const digest = hash.length === 64 ? createHash("sha256") : createHash("sha1").update(`blob ${size}\0`);
  for await (const chunk of createReadStream(path, { signal, highWaterMark: 1 << 20 })) digest.update(chunk as Buffer);
  return digest.digest("hex");
}
