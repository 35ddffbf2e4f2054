// Previews, thumbnails and timelines are kept in the store, where an exclusion purges them.
import { Store } from "@surgkit/features";
import type { FrameRef, Recording } from "@surgkit/video";
import { LRUCache } from "lru-cache";
import type { Config } from "../options.js";
import { inScratch } from "../state.js";

const HELD_BYTES = 64e6;

export interface ArtifactRequest {
  recording: Recording;
  frames: readonly FrameRef[];
  /** What decides its bytes, besides the frames. */
  about: unknown;
  ending: string;
  lasting?: boolean;
}

export class ArtifactCache {
  readonly #store: Store | undefined;
  readonly #held = new LRUCache<string, Uint8Array>({ maxSize: HELD_BYTES, sizeCalculation: ({ length }) => length });

  constructor(private readonly config: Config) {
    const store = new Store(typeof config.cache === "object" ? config.cache : {});
    // An earlier release's caches hold footage, whether or not this studio keeps any.
    void store.prepare();
    this.#store = config.cache === false ? undefined : store;
  }

  /** What is stored, or else what `create` writes. With the cache turned off, that file goes at once. */
  async make(
    { recording, frames, about, ending, lasting }: ArtifactRequest,
    create: (path: string) => Promise<unknown>,
  ): Promise<Uint8Array> {
    if (!this.#store) return inScratch(this.config.state, ending, create);
    return (await this.#store.entry(recording, frames, about)).make(create, ending, { lasting });
  }

  /** Holds it in memory too, for what is asked for again and again. `key` must change with the recording's version. */
  async hold(key: string, make: () => Promise<Uint8Array>): Promise<Uint8Array> {
    const bytes = this.#held.get(key) ?? (await make());
    this.#held.set(key, bytes);
    return bytes;
  }
}
