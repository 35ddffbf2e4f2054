import { Store, type StoreOptions } from "@surgkit/features";
import type { Recording } from "@surgkit/video";
import { footageAt } from "@surgkit/video/internal";

export type CacheOptions = StoreOptions;

export const storeFor = (cache: boolean | CacheOptions): Store | undefined =>
  cache === false ? undefined : new Store(cache === true ? {} : cache);

/** Removes all that is stored of a recording's footage, whichever model made it, and from whichever copy. */
export async function forgetFeatures(recording: Pick<Recording, "sources">, options: CacheOptions = {}): Promise<void> {
  const store = new Store(options);
  if ("id" in recording) await store.forget(recording as Recording);
  else {
    for (const source of recording.sources)
      for (const { id, pictures } of await footageAt(source, undefined, {})) await store.purge(id, pictures);
  }
}
