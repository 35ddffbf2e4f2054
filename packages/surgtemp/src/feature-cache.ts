import { createHash, type Hash } from "node:crypto";
import { createReadStream } from "node:fs";
import { readdir, rm, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { cachePath, fileError, invalidArgument } from "@surgkit/base/internal";
import type { Engine, Tensor } from "@surgkit/core";
import { loadTensor, readSafetensors, writeSafetensors, type WeightEntry } from "@surgkit/core/weights";
import type { Recording, RgbImage } from "@surgkit/video";
import { entryPath, noteSources, removeEntriesOf } from "./feature-sources.js";

/** Part of every key. Raise it when the same frame and weights would give other features. */
const VERSION = 2;
const DEFAULT_GIGABYTES = 10;
/** An entry, or one that a killed process left half written. Nothing else in the folder is ever removed. */
const OUR_FILE = /^[0-9a-f]{64}\.safetensors$|^\.[0-9a-f]{64}\..*\.tmp$/;
const HEADER_BYTES = 256;

export interface CacheOptions {
  /** The default is `features` in Surgkit's cache. */
  directory?: string;
  /** The least recently used frames go when it is reached. The default is `SURGKIT_CACHE_GB`, or 10 GB. */
  maxBytes?: number;
}

export function resolveCacheOptions(options: CacheOptions = {}): Required<CacheOptions> {
  const maxBytes = options.maxBytes ?? Number(process.env.SURGKIT_CACHE_GB || DEFAULT_GIGABYTES) * 1e9;
  if (!(maxBytes > 0))
    throw invalidArgument("The cache's limit (maxBytes, or SURGKIT_CACHE_GB) must be a number above 0.");
  return { directory: options.directory ?? cachePath("features"), maxBytes };
}

/** Removes the cached features of a recording's files, whichever model made them. Call it after excluding any of their footage. */
export async function forgetFeatures(
  { sources }: Pick<Recording, "sources">,
  options: CacheOptions = {},
): Promise<void> {
  for (const source of sources) await removeEntriesOf(resolveCacheOptions(options).directory, source);
}

export async function hashWeights(hash: Hash, weights: readonly WeightEntry[], signal?: AbortSignal): Promise<void> {
  for (const { path, offset, bytes, type } of weights) {
    hash.update(type);
    const stream = createReadStream(path, { start: offset, end: offset + bytes - 1, highWaterMark: 1 << 18 });
    try {
      for await (const chunk of stream) hash.update(chunk as Buffer);
    } catch (error) {
      throw fileError(error, "read", path);
    }
    signal?.throwIfAborted();
  }
}

/** Identifies everything but the frame that the tower's features depend on. */
export async function towerFingerprint(
  engine: Engine,
  weights: readonly WeightEntry[],
  settings: unknown,
  signal?: AbortSignal,
): Promise<string> {
  const { name, version, device, dtype } = engine;
  const hash = createHash("sha256").update(
    JSON.stringify([VERSION, name, version, device.split(":")[0], dtype, settings]),
  );
  await hashWeights(hash, weights, signal);
  return hash.digest("hex");
}

/** An entry's one tensor is named by this. */
function checksum(features: Tensor): string {
  return createHash("sha256").update(features.shape.join()).update(features.toFloat32Array()).digest("hex");
}

/**
 * The tower's features on disk, one lossless file for each frame. The key is the decoded frame itself, so a renamed
 * recording still hits, and a changed mask or crop cannot. Use one instance for one job: it lists the folder once.
 */
export class FeatureCache {
  hits = 0;
  /** Frames that were not kept, because this job alone fills the cache. */
  overflow = 0;
  /** Evicting these would leave the same job with no hits the next time. */
  readonly #inUse = new Set<string>();
  /** Sizes by path, least recently used first. */
  #entries: Map<string, number> | undefined;
  #usedBytes = 0;
  /** Training reads an entry many times, and its checksum costs more than the reading. */
  readonly #verified = new Set<string>();

  constructor(
    private readonly engine: Engine,
    private readonly fingerprint: string,
    private readonly options: Required<CacheOptions>,
  ) {}

  keyOf(frame: RgbImage): string {
    const key = createHash("sha256").update(`${this.fingerprint} ${frame.width}x${frame.height} `).update(frame.data);
    return key.digest("hex");
  }

  async remember(key: string, { sources }: Recording, compute: () => Promise<Tensor>): Promise<Tensor> {
    const path = this.#pathOf(key);
    const note = (): Promise<void> => noteSources(this.options.directory, key, sources);
    this.#inUse.add(path);
    const cached = await this.recall(key);
    if (cached) {
      // It may have come from a copy of this footage. A read-only cache takes no note.
      await note().catch(() => undefined);
      return cached;
    }
    using features = await compute();
    await note()
      .then(() => this.#write(path, features))
      .catch((cause: unknown) => {
        const error = fileError(cause, "write", path);
        if (!(error instanceof SurgkitError)) throw error;
        const remedy = "To do without the feature cache, use --no-cache, or `cache: false`.";
        throw new SurgkitError(error.code, `${error.message} ${remedy}`, { cause });
      });
    return features.alias();
  }

  /** An entry that is damaged, or that another process has just removed, is a miss, and is made again. */
  async recall(key: string): Promise<Tensor | undefined> {
    const path = this.#pathOf(key);
    try {
      const [[name, entry] = []] = await readSafetensors(path);
      if (!entry) return undefined;
      // A cache that is shared read-only still serves.
      await utimes(path, new Date(), new Date()).catch(() => undefined);
      using features = loadTensor(this.engine, entry);
      if (!this.#verified.has(path) && checksum(features) !== name) return undefined;
      this.#verified.add(path);
      this.hits++;
      return features.alias();
    } catch (error) {
      if (error instanceof SurgkitError) return undefined;
      throw error;
    }
  }

  #pathOf(key: string): string {
    return entryPath(this.options.directory, key);
  }

  async #write(path: string, features: Tensor): Promise<void> {
    const bytes = HEADER_BYTES + features.size * (features.dtype === "bfloat16" ? 2 : 4);
    const entries = (this.#entries ??= await this.#list());
    for (const [oldest, size] of entries) {
      if (this.#usedBytes + bytes <= this.options.maxBytes) break;
      if (this.#inUse.has(oldest)) continue;
      await rm(oldest, { force: true });
      entries.delete(oldest);
      this.#usedBytes -= size;
    }
    if (this.#usedBytes + bytes > this.options.maxBytes) {
      this.overflow++;
      return;
    }
    await writeSafetensors(path, { [checksum(features)]: features });
    this.#usedBytes += bytes - (entries.get(path) ?? 0);
    entries.set(path, bytes);
  }

  async #list(): Promise<Map<string, number>> {
    const names = await readdir(this.options.directory).catch(() => []);
    const found = [];
    for (const name of names.filter((name) => OUR_FILE.test(name))) {
      const path = join(this.options.directory, name);
      const status = await stat(path).catch(() => undefined);
      if (status) found.push({ path, size: status.size, used: status.mtimeMs });
    }
    this.#usedBytes = found.reduce((total, { size }) => total + size, 0);
    return new Map(found.sort((a, b) => a.used - b.used).map(({ path, size }) => [path, size]));
  }
}
