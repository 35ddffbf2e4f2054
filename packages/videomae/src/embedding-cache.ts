import { createHash } from "node:crypto";
import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { writeAtomically } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import type { VideoClip } from "./data/clip.js";
import { Contents } from "./data/content.js";

/** Part of every key. Raise it when the same clip and weights would give other embeddings. */
const VERSION = 1;
const CHECKSUM_BYTES = 32;

const checksum = (bytes: Uint8Array): Buffer => createHash("sha256").update(bytes).digest();

/** Embeddings on disk, one small file for each clip. Its key covers the clip's bytes, and the manifests that may mask it. */
export class EmbeddingCache {
  readonly #identity: string;
  readonly #contents = new Contents();

  constructor(
    private readonly folder: string,
    { name, version, device, dtype }: Engine,
    settings: unknown,
  ) {
    this.#identity = JSON.stringify([VERSION, name, version, device.split(":")[0], dtype, settings]);
  }

  /** Undefined for what is not one readable video file, which is then never cached. */
  async keyOf({ video, frameSeconds, padding }: VideoClip): Promise<string | undefined> {
    const isVideoFile = !/\.json$/i.test(video) && (await stat(video).catch(() => undefined))?.isFile();
    const content = isVideoFile ? await this.#contents.hashOf(video) : undefined;
    if (content === undefined) return undefined;
    return createHash("sha256")
      .update(JSON.stringify([this.#identity, frameSeconds, padding, content]))
      .digest("hex");
  }

  /** A damaged entry is a miss. */
  async recall(key: string): Promise<Float32Array | undefined> {
    const bytes = await readFile(this.#pathOf(key)).catch(() => Buffer.alloc(0));
    const values = Uint8Array.from(bytes.subarray(CHECKSUM_BYTES));
    return checksum(values).equals(bytes.subarray(0, CHECKSUM_BYTES)) ? new Float32Array(values.buffer) : undefined;
  }

  keep(key: string, embeddings: Float32Array): Promise<void> {
    const bytes = new Uint8Array(embeddings.buffer, embeddings.byteOffset, embeddings.byteLength);
    return writeAtomically(this.#pathOf(key), [checksum(bytes), bytes]);
  }

  #pathOf(key: string): string {
    return join(this.folder, key.slice(0, 2), key);
  }
}
