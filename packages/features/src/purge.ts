import { existsSync } from "node:fs";
import type { TaskOptions } from "@surgkit/base";
import { invalidArgument } from "@surgkit/base/internal";
import type { Span } from "@surgkit/video";
import { footageAt, ID, purgeAllWithdrawn, storeIndex } from "@surgkit/video/internal";
import { Store } from "./store.js";

/**
 * Reads every known manifest again, and removes what they hide from each store that this user has written to. It also
 * removes all that is stored of `footage`, which are paths of recordings or ids of files, or of their `span`.
 * Returns how many entries went.
 */
export async function purge(
  footage: readonly string[] = [],
  options: TaskOptions & { span?: Span } = {},
): Promise<number> {
  const { span } = options;
  if (span && !(span.from < span.to))
    throw invalidArgument(`The span must end after it starts, not ${span.from} to ${span.to}.`);
  const wanted: Awaited<ReturnType<typeof footageAt>> = [];
  for (const name of footage) {
    if (!ID.test(name) || existsSync(name)) wanted.push(...(await footageAt(name, span, options)));
    else if (span)
      throw invalidArgument(`${name} is an id, which has no clock. Name the recording to purge a span of it.`);
    else wanted.push({ id: name });
  }
  let removed = 0;
  for (const directory of await storeIndex.knownStores()) {
    const store = new Store({ directory });
    await store.prepare();
    for (const { id, pictures } of wanted) removed += await store.purge(id, pictures);
  }
  return removed + (await purgeAllWithdrawn(options));
}
